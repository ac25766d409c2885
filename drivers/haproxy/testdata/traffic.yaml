# One load balancer for all of TestTraffic. server_test.go lists the members' ports.
version: 1
loadbalancers:
  web:
    vip: {bridge: lan, address: 10.1.0.100/24}
    additional_vips: ["fd00::100/64"]
    listeners:
      # Protocols
      http: {protocol: HTTP, protocol_port: 80, default_pool: ab}
      tcp: {protocol: TCP, protocol_port: 100, default_pool: echo}
      tcp-to-http: {protocol: TCP, protocol_port: 101, default_pool: cookie}
      https: {protocol: HTTPS, protocol_port: 102, default_pool: passed}
      proxy: {protocol: HTTP, protocol_port: 103, default_pool: proxy}
      proxy2: {protocol: TCP, protocol_port: 104, default_pool: proxy2}
      to-ipv6: {protocol: HTTP, protocol_port: 105, default_pool: ipv6}
      no-pool: {protocol: HTTP, protocol_port: 106}
      disabled: {protocol: HTTP, protocol_port: 107, default_pool: ab, admin_state_up: false}
      pool-disabled: {protocol: HTTP, protocol_port: 108, default_pool: disabled}

      # Choice of a member
      weighted: {protocol: HTTP, protocol_port: 200, default_pool: weighted}
      least: {protocol: TCP, protocol_port: 201, default_pool: least}
      source: {protocol: HTTP, protocol_port: 202, default_pool: source}
      sticky: {protocol: HTTP, protocol_port: 203, default_pool: sticky}
      cookie:
        protocol: HTTP
        protocol_port: 204
        default_pool: cookie
        l7policies: [{action: REDIRECT_TO_POOL, redirect_pool: cookie2, rules: [{type: PATH, compare_type: EQUAL_TO, value: /other}]}]
      app-cookie: {protocol: HTTP, protocol_port: 205, default_pool: app-cookie}
      backed: {protocol: HTTP, protocol_port: 206, default_pool: backed}
      source-port: {protocol: TCP, protocol_port: 207, default_pool: source-port}

      # Monitors
      by-http: {protocol: HTTP, protocol_port: 300, default_pool: by-http}
      by-https: {protocol: HTTP, protocol_port: 301, default_pool: by-https}
      by-tcp: {protocol: HTTP, protocol_port: 302, default_pool: by-tcp}
      by-hello: {protocol: HTTP, protocol_port: 303, default_pool: by-hello}
      by-ping: {protocol: HTTP, protocol_port: 304, default_pool: by-ping}
      by-proxy: {protocol: HTTP, protocol_port: 305, default_pool: by-proxy}
      by-h2: {protocol: HTTP, protocol_port: 306, default_pool: by-h2}
      by-code: {protocol: HTTP, protocol_port: 307, default_pool: by-code}
      by-hang: {protocol: HTTP, protocol_port: 308, default_pool: by-hang}
      unchecked: {protocol: HTTP, protocol_port: 309, default_pool: unchecked}

      # Limits
      allowed4: {protocol: HTTP, protocol_port: 400, default_pool: ab, allowed_cidrs: [10.1.0.2/31]}
      allowed6: {protocol: HTTP, protocol_port: 401, default_pool: ab, allowed_cidrs: ["::/0"]}
      limited: {protocol: TCP, protocol_port: 402, default_pool: echo, connection_limit: 2}
      hasty-client: {protocol: TCP, protocol_port: 403, default_pool: echo, timeout_client_data: 100ms, timeout_member_data: 1h}
      hasty-member: {protocol: HTTP, protocol_port: 404, default_pool: ab, timeout_member_data: 100ms}
      hasty-connect: {protocol: HTTP, protocol_port: 405, default_pool: silent, timeout_member_connect: 50ms}
      counted: {protocol: HTTP, protocol_port: 406, default_pool: ab}

      # L7
      headers: {protocol: HTTP, protocol_port: 500, default_pool: ab, insert_headers: {X-Forwarded-For: true, X-Forwarded-Port: true, X-Forwarded-Proto: true}}
      policies:
        protocol: HTTP
        protocol_port: 501
        default_pool: a
        l7policies:
          - {action: REDIRECT_TO_POOL, redirect_pool: disabled, rules: [{type: PATH, compare_type: CONTAINS, value: /pool}]}
          - {action: REDIRECT_TO_POOL, redirect_pool: ipv6, rules: [{type: PATH, compare_type: CONTAINS, value: /pool}]}
          - {action: REDIRECT_PREFIX, redirect_prefix: "https://b.example/%41", rules: [{type: PATH, compare_type: CONTAINS, value: /prefix}]}
          - {action: REDIRECT_TO_URL, redirect_url: "https://c.example/a%20b?c=$HOME&d='%5Bsrc%5D'#e", redirect_http_code: 308, rules: [{type: PATH, compare_type: CONTAINS, value: /url}]}
          - {action: REJECT, rules: [{type: FILE_TYPE, compare_type: EQUAL_TO, value: jpg}]}
          - {action: REJECT, rules: [{type: PATH, compare_type: CONTAINS, value: /both}, {type: PATH, compare_type: ENDS_WITH, value: /public, invert: true}]}
          - {action: REJECT, rules: [{type: PATH, compare_type: CONTAINS, value: /one}, {type: PATH, compare_type: EQUAL_TO, value: /never, admin_state_up: false}]}
          - {action: REJECT, admin_state_up: false, rules: [{type: PATH, compare_type: STARTS_WITH, value: /}]}
          - {action: REJECT, rules: [{type: PATH, compare_type: STARTS_WITH, value: /, admin_state_up: false}]}
      rules:
        protocol: TERMINATED_HTTPS
        protocol_port: 502
        default_pool: a
        default_tls_container: a.pem
        client_authentication: OPTIONAL
        client_ca_tls_container: ca.pem
        l7policies: RULES

      # TLS
      terminated:
        protocol: TERMINATED_HTTPS
        protocol_port: 443
        default_pool: ab
        default_tls_container: a.pem
        sni_containers: [b.pem, wild.pem]
        hsts_max_age: 600
        hsts_include_subdomains: true
        hsts_preload: true
        l7policies: [{action: REJECT, rules: [{type: PATH, compare_type: EQUAL_TO, value: /private}]}]
      optional:
        protocol: TERMINATED_HTTPS
        protocol_port: 600
        default_pool: ab
        default_tls_container: a.pem
        client_authentication: OPTIONAL
        client_ca_tls_container: ca.pem
        insert_headers:
          X-Forwarded-Proto: true
          X-SSL-Client-Verify: true
          X-SSL-Client-Has-Cert: true
          X-SSL-Client-DN: true
          X-SSL-Client-CN: true
          X-SSL-Issuer: true
          X-SSL-Client-SHA1: true
          X-SSL-Client-Not-Before: true
          X-SSL-Client-Not-After: true
      mandatory:
        protocol: TERMINATED_HTTPS
        protocol_port: 601
        default_pool: proxy2
        default_tls_container: a.pem
        client_authentication: MANDATORY
        client_ca_tls_container: ca.pem
        client_crl_container: crl.pem
      narrow: {protocol: TERMINATED_HTTPS, protocol_port: 602, default_pool: a, default_tls_container: a.pem, tls_versions: [TLSv1.2], tls_ciphers: ECDHE-ECDSA-CHACHA20-POLY1305, alpn_protocols: [http/1.1]}
      modern: {protocol: TERMINATED_HTTPS, protocol_port: 603, default_pool: a, default_tls_container: a.pem, tls_ciphers: TLS_CHACHA20_POLY1305_SHA256}
      ancient: {protocol: TERMINATED_HTTPS, protocol_port: 604, default_pool: a, default_tls_container: a.pem, tls_versions: [TLSv1, TLSv1.1], tls_ciphers: ECDHE-ECDSA-AES128-SHA}
      unverified: {protocol: HTTP, protocol_port: 605, default_pool: unverified}
      verified: {protocol: TERMINATED_HTTPS, protocol_port: 606, default_pool: verified, default_tls_container: a.pem}
      distrusted: {protocol: HTTP, protocol_port: 607, default_pool: distrusted, timeout_member_connect: 100ms}
      revoked: {protocol: HTTP, protocol_port: 608, default_pool: revoked, timeout_member_connect: 100ms}
      tcp-to-tls: {protocol: TCP, protocol_port: 609, default_pool: tcp-to-tls}

    pools:
      a: &http
        protocol: HTTP
        lb_algorithm: ROUND_ROBIN
        members: [&a {name: a, address: 10.1.0.11, protocol_port: 8080}]
      ab: &ab {<<: *http, members: [*a, &b {name: b, address: 10.1.0.12, protocol_port: 8080}]}
      echo: &echo {<<: *http, protocol: TCP, members: [{<<: *a, protocol_port: 7000}, {<<: *b, protocol_port: 7000}]}
      passed: {<<: *http, protocol: HTTPS, members: [&a-tls {<<: *a, protocol_port: 8443}]}
      proxy: &proxy {<<: *http, protocol: PROXY, members: [{<<: *a, protocol_port: 8081}]}
      proxy2: {<<: *proxy, protocol: PROXYV2}
      ipv6: {<<: *http, members: [{name: c, address: "fd00::13", protocol_port: 8080}]}
      disabled: {<<: *http, admin_state_up: false}
      silent: {<<: *http, members: [{<<: *a, address: 10.1.0.99}]}

      weighted: {<<: *http, members: [{<<: *a, weight: 3}, *b, &c {name: c, address: 10.1.0.13, protocol_port: 8080, weight: 0}]}
      least: {<<: *echo, lb_algorithm: LEAST_CONNECTIONS}
      source: {<<: *ab, lb_algorithm: SOURCE_IP}
      source-port: {<<: *echo, lb_algorithm: SOURCE_IP_PORT}
      sticky: {<<: *ab, session_persistence: {type: SOURCE_IP}}
      cookie: {<<: *ab, session_persistence: {type: HTTP_COOKIE}}
      cookie2: {<<: *ab, session_persistence: {type: HTTP_COOKIE}}
      app-cookie: {<<: *ab, session_persistence: {type: APP_COOKIE, cookie_name: session}}
      backed:
        <<: *http
        members: [*a, {<<: *b, backup: true}, {<<: *c, weight: 1, backup: true}]
        healthmonitor: {<<: &quick {delay: 1, timeout: 1, max_retries: 1, max_retries_down: 1}, type: HTTP, url_path: /health}

      by-http:
        <<: *http
        members: [*a, {<<: *b, monitor_port: 7000}, *c, {name: d, address: 10.1.0.14, protocol_port: 8080, admin_state_up: false}]
        healthmonitor: {<<: *quick, type: HTTP, http_method: HEAD, url_path: "/check?a=%20&b='$c'", http_version: 1.1, domain_name: a.example}
      by-https:
        <<: *http
        members: [{<<: *a, monitor_port: 8443}, *b]
        healthmonitor: {<<: *quick, type: HTTPS, url_path: /secure, http_version: 1.1, domain_name: "a.example:8443"}
      by-tcp: {<<: *http, members: [*a, {<<: *b, monitor_port: 1}], healthmonitor: {<<: *quick, type: TCP}}
      by-hello: {<<: *http, members: [{<<: *a, monitor_port: 8443}, *b], healthmonitor: {<<: *quick, type: TLS-HELLO}}
      by-ping:
        <<: *http
        members: [{<<: *a, monitor_address: "fd00::11"}, {<<: *b, monitor_address: 10.1.0.99}, *c]
        healthmonitor: {<<: *quick, type: PING}
      by-proxy:
        <<: *proxy
        members: [{<<: *a, protocol_port: 8081}, {<<: *b, protocol_port: 8081, monitor_address: 10.1.0.13}]
        healthmonitor: {<<: *quick, type: HTTP, http_version: 1.1}
      by-h2:
        <<: *http
        tls_enabled: true
        tls_container: client.pem
        ca_tls_container: ca.pem
        crl_container: crl.pem
        members: [{<<: *a, protocol_port: 8444}, {<<: *b, protocol_port: 8444}]
        healthmonitor: {<<: *quick, type: HTTP, url_path: /h2}
      by-code: {<<: *http, healthmonitor: {<<: *quick, type: HTTP, url_path: /status/202, expected_codes: 201-204}}
      by-hang: {<<: *http, healthmonitor: {<<: *quick, type: HTTP, url_path: /hang}}
      unchecked: {<<: *http, healthmonitor: {<<: *quick, type: HTTP, url_path: /status/500, admin_state_up: false}}

      unverified: &tls {<<: *http, members: [*a-tls], tls_enabled: true}
      verified:
        <<: *tls
        tls_container: client.pem
        ca_tls_container: ca.pem
        tls_versions: [TLSv1.2]
        tls_ciphers: ECDHE-ECDSA-AES256-GCM-SHA384
        members: [{<<: *a, protocol_port: 8444}]
      distrusted: {<<: *tls, ca_tls_container: other-ca.pem}
      revoked: {<<: *tls, ca_tls_container: ca.pem, crl_container: crl.pem, members: [{<<: *b, protocol_port: 8443}]}
      tcp-to-tls: {<<: *tls, protocol: TCP}
