# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# A highly available VPN for a logical router of plain OVN. Every host runs this same file.
#
#   10.1.0.0/24 -- lr0 -- transit -- gateway ====== switch "public" ====== 192.0.2.2 -- 10.2.0.0/24
#                                   192.0.2.1
#
# The router lr0 and the switch public exist already. Put in your databases, names and key, then on each host:
#
#   sudo plumbline run -f examples/ovn-cluster.yaml
#   sudo plumbline status
version: 1

ovn:
  # On several hosts: ssl:192.0.2.11:6641,ssl:192.0.2.12:6641,ssl:192.0.2.13:6641, with
  # tls: {certificate: ovn-cert.pem, key: ovn-privkey.pem, ca: cacert.pem}
  northbound: unix:/run/ovn/ovnnb_db.sock
  southbound: unix:/run/ovn/ovnsb_db.sock
  failover: {dead_after: 5s, when_cut_off: keep}    # the defaults

vpns:
  site-a:
    router: lr0
    # chassis: [gw1, gw2]                 # only hosts that reach the external network
    external: {switch: public, addresses: [192.0.2.1/24], gateway: 192.0.2.254}
    connections:
      to-b:
        peer_address: 192.0.2.2
        psk: replace this with a long random key
        local_cidrs: [10.1.0.0/24]
        peer_cidrs: [10.2.0.0/24]
