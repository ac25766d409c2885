# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# A load balancer that OVN itself carries out, on every chassis. Every host may run this same file.
#
#   clients -- switch "lan", 10.1.0.0/24, with the VIP .100 and the members .11 and .12 -- a router
#
# The switch, its router and the members' ports exist already.
#
#   sudo plumbline reconcile -f examples/ovn-loadbalancer.yaml --wait 30s
#   sudo plumbline status
version: 1

ovn:
  northbound: unix:/run/ovn/ovnnb_db.sock
  southbound: unix:/run/ovn/ovnsb_db.sock

loadbalancers:
  web:
    provider: ovn
    vip: {switch: lan, address: 10.1.0.100}
    listeners:
      http: {protocol: TCP, protocol_port: 80, default_pool: servers}
    pools:
      servers:
        protocol: TCP
        lb_algorithm: SOURCE_IP_PORT
        members:
          - {address: 10.1.0.11, protocol_port: 8080}
          - {address: 10.1.0.12, protocol_port: 8080}
        healthmonitor: {type: TCP, delay: 2, timeout: 2, max_retries: 1}
