# Something of each kind that Plumbline marks.
version: 1
ovn: {northbound: "unix:/run/ovn/ovnnb_db.sock", southbound: "unix:/run/ovn/ovnsb_db.sock"}
bridges:
  wan: {ports: [eth2]}
  front: {}
namespaces:
  pc:
    ports: {eth0: {bridge: front, addresses: [10.5.0.11/24], gateway: 10.5.0.1}}
    iptables: {filter: {INPUT: ["-p tcp --dport 23 -j DROP"]}}
    files: {index.html: {content: hello}}
    processes: {web: {command: [busybox, httpd, -f, -p, "8080"], files: [index.html]}}
vpns:
  own:
    external: {bridge: wan, addresses: [203.0.113.1/24]}
    internal: {bridge: front, addresses: [10.5.0.1/24]}
    connections:
      to-b: {peer_address: 203.0.113.2, psk: only for this test and no other, local_cidrs: 10.5.0.0/24, peer_cidrs: 10.6.0.0/24}
  leased:
    namespace: host
    connections:
      to-b: {peer_address: 198.51.100.2, psk: only for this test and no other, local_cidrs: 10.7.0.0/24, peer_cidrs: 10.8.0.0/24}
  routed:
    router: lr0
    external: {switch: public, addresses: [192.0.2.1/24]}
    connections:
      to-b: {peer_address: 192.0.2.2, psk: only for this test and no other, local_cidrs: 10.1.0.0/24, peer_cidrs: 10.2.0.0/24}
metadata:
  enabled: true
  sync: repair
  nova: {url: "http://127.0.0.1:8775", shared_secret: only for this test}
loadbalancers:
  pair:
    topology: ACTIVE_STANDBY
    vip: {bridge: front, address: 10.5.0.100/24, base_addresses: [10.5.0.101/24, 10.5.0.102/24]}
    listeners:
      http: {protocol: HTTP, protocol_port: 80, default_pool: servers, allowed_cidrs: [10.5.0.0/24]}
    pools:
      servers: {protocol: HTTP, members: [{address: 10.5.0.11, protocol_port: 8080}]}
  rows:
    provider: ovn
    vip: {switch: lan, address: 10.1.0.100}
    listeners:
      http: {protocol: TCP, protocol_port: 80, default_pool: servers}
    pools:
      servers:
        protocol: TCP
        lb_algorithm: SOURCE_IP_PORT
        members: [{address: 10.1.0.11, protocol_port: 8080}]
        healthmonitor: {type: TCP}
