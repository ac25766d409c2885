# Uses every key of the format at least once.
version: 1

ovn:
  ovs: ssl:127.0.0.1:6640
  northbound: ssl:192.0.2.11:6641, ssl:192.0.2.12:6641
  southbound: tcp:[2001:db8::11]:6642
  failover: {dead_after: 10, restart_grace: 2m, when_cut_off: withdraw}
  tls: {certificate: /etc/ovn/cert.pem, key: /etc/ovn/key.pem, ca: /etc/ovn/ca.pem}

metadata:
  enabled: true
  sync: repair
  nova:
    url: https://nova.example.com:8775
    shared_secret_file: site-b.psk
    tls: {certificate: /etc/nova/cert.pem, key: /etc/nova/key.pem, ca: /etc/nova/ca.pem}
    insecure: false
  rate_limit: {ip_versions: [4, 6], base_window_duration: 1m, base_query_rate_limit: 60, burst_window_duration: 2, burst_query_rate_limit: 20}
  networks:
    backup-net: {metadata_enabled: false, addresses: [10.9.0.2]}

bridges:
  wan:
    ports: [eth1]
  lan:

ikepolicies:
  legacy:
    description: For the old firewall
    ike_version: v1
    phase1_negotiation_mode: aggressive
    encryption_algorithm: [aes-256, 3des]
    auth_algorithm: sha1
    pfs: group5
    lifetime: {units: seconds, value: 28800}

ipsecpolicies:
  legacy:
    description: For the old firewall
    transform_protocol: esp
    encapsulation_mode: tunnel
    encryption_algorithm: aes-128-ctr
    auth_algorithm: [sha256, aes-xcbc]
    pfs: [group14, none]
    lifetime: {units: seconds, value: 1800}

vpns:
  hub:
    description: Head office
    backend: strongswan
    admin_state_up: true
    external:
      macvlan: eth0
      addresses: [192.0.2.1/24, "2001:db8::1/64"]
      gateway: [192.0.2.254, "fe80::1"]
      mac: "02:00:00:00:00:01"
      mtu: 1500
    internal:
      - {bridge: lan, addresses: [10.1.0.1/24]}
      - {bridge: lan, addresses: ["fd00:1::1/64"]}
    routes:
      - {to: 10.1.8.0/24, via: 10.1.0.254}
    masquerade: true
    connections:
      branch:
        description: Has a changing address
        peer_address: branch.example.com
        peer_id: admin@example.com
        local_id: hub.example.com
        auth_mode: psk
        route_mode: static
        psk: "p@ss #1"
        local_cidrs: [10.1.0.0/24, "fd00:1::/64"]
        peer_cidrs: [10.2.0.0/24, "fd00:2::/64"]
        ikepolicy: legacy
        ipsecpolicy: legacy
        dpd: {action: restart, interval: 10, timeout: 1m}
        initiator: response-only
        mtu: 1400
        admin_state_up: false
        child_per_pair: true
  machine:
    namespace: host
    connections:
      roamer:
        peer_address: any
        peer_id: C=CH, O=Example, CN=roamer
        psk_file: site-b.psk
        local_cidrs: 10.3.0.1
        peer_cidrs: 0.0.0.0/0
        ikepolicy: {ike_version: v1}
        ipsecpolicy: {lifetime: 20m}
  tenant:
    router: lr0
    chassis: [gw2, gw1]
    availability_zones: east
    external: {switch: public, addresses: 198.51.100.1/24}

namespaces:
  pc:
    ports:
      eth0: {bridge: lan, addresses: [10.1.0.10/24, "fd00:1::10/64"]}
      eth1: {ovn_port: pc-on-ovn}
    routes:
      - {to: default, via: "fd00:1::1"}
    sysctls:
      net.ipv4.ip_forward: 0
      net.ipv4.ping_group_range: 0 1000
    iptables:
      filter: {INPUT: ["-p tcp --dport 23 -j DROP"], FORWARD: [], OUTPUT: []}
      nat: {POSTROUTING: -j MASQUERADE}
      mangle: {}
      raw: {}
      security: {}
    ip6tables:
      filter:
        OUTPUT: ['! -o lo -m comment --comment "no -t here" -j ACCEPT']
    files:
      run.sh: {content: "sleep infinity\n", mode: "0755"}
    processes:
      idle: {command: [sh, run.sh, 8080], files: [run.sh]}
