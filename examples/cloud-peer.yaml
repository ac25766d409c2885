# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# An office behind a NAT router, connected to a cloud provider's VPN endpoint.
#
#   10.1.0.0/16 -- office ====== NAT router ====== provider -- 172.31.0.0/16
#              192.168.1.2    203.0.113.10     198.51.100.2
#
# Put in the provider's values, your interfaces, and the key in cloud-peer.psk, then:
#
#   sudo plumbline reconcile -f examples/cloud-peer.yaml --wait 30s
#   sudo plumbline destroy
version: 1

# A provider lists what it accepts, so name the algorithms.
ikepolicies:
  provider: {ike_version: v2, encryption_algorithm: aes-256, auth_algorithm: sha256, pfs: group14, lifetime: 8h}
ipsecpolicies:
  provider: {encryption_algorithm: aes-256, auth_algorithm: sha256, pfs: group14, lifetime: 1h}

vpns:
  office:
    external: {macvlan: eth0, addresses: [192.168.1.2/24], gateway: 192.168.1.1}
    internal: {macvlan: eth1, addresses: [10.1.0.1/24]}
    routes: [{to: 10.1.8.0/24, via: 10.1.0.254}]      # a further subnet of the office
    connections:
      cloud:
        peer_address: 198.51.100.2
        local_id: 203.0.113.10            # the provider knows us by the router's public address
        psk_file: cloud-peer.psk
        local_cidrs: [10.1.0.0/16]        # one summary prefix: many providers allow one pair per tunnel
        peer_cidrs: [172.31.0.0/16]
        ikepolicy: provider
        ipsecpolicy: provider
        dpd: {action: restart, interval: 10, timeout: 30}
