# A pair of amphorae in front of two web servers. The servers and a client are stand-ins, in namespaces.
#   plumbline reconcile -f loadbalancer.yaml --wait 30s
#   ip netns exec client busybox wget -qO- http://10.1.0.100/
version: 1

bridges: {front: {}, back: {}}

loadbalancers:
  web:
    topology: ACTIVE_STANDBY
    vip: {bridge: front, address: 10.1.0.100/24, base_addresses: [10.1.0.101/24, 10.1.0.102/24]}
    member_ports:
      back: {bridge: back, addresses: [10.2.0.101/24, 10.2.0.102/24]}
    listeners:
      http: {protocol: HTTP, protocol_port: 80, default_pool: servers}
    pools:
      servers:
        protocol: HTTP
        members: [{address: 10.2.0.11, protocol_port: 8080}, {address: 10.2.0.12, protocol_port: 8080}]
        healthmonitor: {type: HTTP, delay: 1, timeout: 5}

namespaces:
  client:
    ports: {eth0: {bridge: front, addresses: [10.1.0.10/24]}}
  server-a:
    ports: {eth0: {bridge: back, addresses: [10.2.0.11/24]}}
    files: {index.html: {content: "hello from A\n"}}
    processes: {web: {command: [busybox, httpd, -f, -p, "8080"]}}
  server-b:
    ports: {eth0: {bridge: back, addresses: [10.2.0.12/24]}}
    files: {index.html: {content: "hello from B\n"}}
    processes: {web: {command: [busybox, httpd, -f, -p, "8080"]}}
