# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# Two branches that reach the head office, and each other, through one hub.
#
#   pc-north -- north ====== hub ====== south -- pc-south
#   10.1.0.0/24               |            10.2.0.0/24
#                          pc-hub  10.0.0.0/24
#
#   sudo plumbline reconcile -f examples/hub-and-spokes.yaml --wait 30s
#   sudo ip netns exec pc-north ping 10.2.0.10
#   sudo plumbline destroy
version: 1

bridges: {wan: {}, lan-hub: {}, lan-north: {}, lan-south: {}}

# The hub knows a branch by its id, so a branch may call from any address.
x-branch: &branch
  peer_address: any
  local_cidrs: [10.0.0.0/8]
# One prefix covers every site, so a new branch changes no other. Local traffic stays local.
x-to-hub: &to-hub
  peer_address: 192.0.2.1
  peer_cidrs: [10.0.0.0/8]

vpns:
  hub:
    external: {bridge: wan, addresses: [192.0.2.1/24]}
    internal: {bridge: lan-hub, addresses: [10.0.0.1/24]}
    connections:
      north: {<<: *branch, peer_id: north.example.com, psk: "north's example key", peer_cidrs: [10.1.0.0/24]}
      south: {<<: *branch, peer_id: south.example.com, psk: "south's example key", peer_cidrs: [10.2.0.0/24]}
  north:
    external: {bridge: wan, addresses: [192.0.2.11/24]}
    internal: {bridge: lan-north, addresses: [10.1.0.1/24]}
    connections:
      hub: {<<: *to-hub, local_id: north.example.com, psk: "north's example key", local_cidrs: [10.1.0.0/24]}
  south:
    external: {bridge: wan, addresses: [192.0.2.12/24]}
    internal: {bridge: lan-south, addresses: [10.2.0.1/24]}
    connections:
      hub: {<<: *to-hub, local_id: south.example.com, psk: "south's example key", local_cidrs: [10.2.0.0/24]}

namespaces:
  pc-hub:
    ports:
      eth0: {bridge: lan-hub, addresses: [10.0.0.10/24], gateway: 10.0.0.1}
  pc-north:
    ports:
      eth0: {bridge: lan-north, addresses: [10.1.0.10/24], gateway: 10.1.0.1}
  pc-south:
    ports:
      eth0: {bridge: lan-south, addresses: [10.2.0.10/24], gateway: 10.2.0.1}
