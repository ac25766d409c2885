# Instance metadata on plain OVN. Run the same file on every host that has guests.
#
# A guest is its logical port's external_ids: neutron:device_id and neutron:project_id.
version: 1

ovn:
  northbound: unix:/run/ovn/ovnnb_db.sock
  southbound: unix:/run/ovn/ovnsb_db.sock

metadata:
  enabled: true
  nova:
    url: http://127.0.0.1:8775
    shared_secret: replace this with metadata_proxy_shared_secret of nova.conf
  rate_limit:
    base_window_duration: 60s
    base_query_rate_limit: 6000
    burst_query_rate_limit: 2000
  networks:
    backup-net: {metadata_enabled: false}
