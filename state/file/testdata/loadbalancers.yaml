# Every key of a load balancer. The tests make the certificates.
version: 1

ovn: {northbound: "tcp:192.0.2.11:6641", southbound: "tcp:192.0.2.11:6642"}

loadbalancers:
  pair:
    description: all that an amphora does
    provider: amphora
    topology: ACTIVE_STANDBY
    admin_state_up: true
    vip:
      ovn_port: [first, second]
      address: 10.1.0.100/24
      base_addresses: [10.1.0.101, 10.1.0.102/24]
      gateway: 10.1.0.1
      mac: ["02:00:00:00:00:01", "02:00:00:00:00:02"]
      mtu: 1400
    additional_vips: ["fd00:1::100/64"]
    member_ports:
      back: {bridge: lan-b, addresses: [10.2.0.5/24, "fd00:2::5/64", 10.2.0.6/24, "fd00:2::6/64"]}
    routes: [{to: 10.3.0.0/16, via: 10.2.0.1}]
    memory_limit: 256MiB
    listeners:
      dns: {protocol: UDP, protocol_port: 443, default_pool: resolvers}
      https:
        protocol: TERMINATED_HTTPS
        protocol_port: 443
        default_pool: servers
        connection_limit: 500
        insert_headers: {X-SSL-Client-CN: "true", X-Forwarded-For: true, X-Forwarded-Port: "false"}
        allowed_cidrs: [10.0.0.0/8, "fd00::/8"]
        timeout_client_data: 1500ms
        timeout_member_connect: 2
        timeout_member_data: 0
        timeout_tcp_inspect: 100ms
        default_tls_container: site.p12
        sni_containers: [site.pem, {certificate: site.crt, key: site.key}]
        client_authentication: MANDATORY
        client_ca_tls_container: ca.pem
        client_crl_container: ca.crl
        tls_ciphers: ECDHE+AESGCM:!aNULL
        tls_versions: [TLSv1.2]
        alpn_protocols: [http/1.1]
        hsts_max_age: 600
        hsts_include_subdomains: true
        hsts_preload: false
        l7policies:
          - action: REDIRECT_TO_URL
            redirect_url: https://example.org/a%20b?c=d#e
            rules: [{type: HEADER, compare_type: CONTAINS, key: X-Test, value: "a 'b' #c", invert: true}]
          - name: api
            admin_state_up: false
            action: REDIRECT_TO_POOL
            redirect_pool: servers
            rules: [{type: SSL_CONN_HAS_CERT, compare_type: EQUAL_TO, value: True, admin_state_up: false}]
    pools:
      resolvers:
        protocol: UDP
        session_persistence: {type: SOURCE_IP, persistence_timeout: 1m, persistence_granularity: 255.255.255.0}
      servers:
        protocol: HTTP
        lb_algorithm: LEAST_CONNECTIONS
        session_persistence: {type: APP_COOKIE, cookie_name: session}
        tls_enabled: true
        tls_container: site.pem
        ca_tls_container: ca.pem
        crl_container: ca.crl
        members:
          - {address: "fd00:2::11", protocol_port: 8443, weight: 0, admin_state_up: false}
          - {name: a, address: 10.2.0.11, protocol_port: 8443, backup: true, monitor_address: 10.2.0.12, monitor_port: 81}
        healthmonitor:
          type: HTTPS
          delay: 2
          timeout: 1s
          max_retries: 1
          max_retries_down: 4
          http_method: HEAD
          url_path: /health?full=1
          expected_codes: 200-204, 301
          http_version: 1.1
          domain_name: a.example
  plain:
    provider: ovn
    vip: {switch: lan, address: 10.1.0.100}
    monitor_source_addresses: [10.1.0.250]
    listeners:
      tcp: {protocol: TCP, protocol_port: 80, default_pool: servers}
    pools:
      servers: {protocol: TCP, members: [{address: 10.1.0.11, protocol_port: 80}], healthmonitor: {type: TCP}}
