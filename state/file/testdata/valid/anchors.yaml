version: 1

x-spoke: &spoke
  psk: "one key for all"
  local_cidrs: [10.0.0.0/16]
  dpd: {action: restart}

vpns:
  hub:
    external: {bridge: wan, addresses: [192.0.2.1/24]}
    connections:
      north: {<<: *spoke, peer_address: 192.0.2.2, peer_cidrs: [10.2.0.0/24]}
      south: {<<: *spoke, peer_address: 192.0.2.3, peer_cidrs: [10.3.0.0/24], dpd: {action: clear}}
