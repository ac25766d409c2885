# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# This machine as the gateway of its LAN, with the interfaces and addresses that
# it already has. Plumbline adds a daemon, routes and firewall rules, and turns
# forwarding on. No other IKE daemon may run here.
#
#   10.1.0.0/24 ---- this machine ====== 198.51.100.2 ---- 10.2.0.0/24
#
# Put in your own addresses and key, then:
#
#   sudo plumbline reconcile -f examples/this-host.yaml --dry-run
#   sudo plumbline reconcile -f examples/this-host.yaml --wait 30s
#   sudo plumbline destroy
version: 1

vpns:
  office:
    namespace: host
    connections:
      branch:
        peer_address: 198.51.100.2
        psk: "only for this example"      # a real key belongs in a psk_file
        local_cidrs: [10.1.0.0/24]
        peer_cidrs: [10.2.0.0/24]
