package file_test

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func loadBalancer(fields string) string { return top("loadbalancers: {a: {" + fields + "}}") }

func balancer(fields string) string {
	return loadBalancer("vip: {bridge: lan, address: 10.1.0.100/24}, " + fields)
}

func pair(vip, fields string) string {
	return loadBalancer("topology: ACTIVE_STANDBY, vip: {address: 10.1.0.100/24, " + vip + "}, " + fields)
}

func listener(fields string) string {
	return balancer("listeners: {l: {protocol: HTTP, protocol_port: 80, " + fields + "}}, pools: {tcp: {protocol: TCP}}")
}

func policy(fields string) string { return listener("l7policies: [{" + fields + "}]") }

func l7rule(fields string) string { return policy("action: REJECT, rules: [{" + fields + "}]") }

func pool(fields string) string { return balancer("pools: {p: {protocol: HTTP, " + fields + "}}") }

func udpPool(fields string) string { return balancer("pools: {p: {protocol: UDP, " + fields + "}}") }

func member(fields string) string {
	return pool("members: [{address: 10.1.0.11, protocol_port: 80, " + fields + "}]")
}

func onOVN(fields string) string {
	return loadBalancer("provider: ovn, vip: {switch: lan, address: 10.1.0.100}, "+fields) + "ovn: {northbound: 'tcp:a:1', southbound: 'tcp:a:2'}\n"
}

func ovnPool(fields string) string { return onOVN("pools: {p: {protocol: TCP, " + fields + "}}") }

func ovnListener(fields string) string {
	return onOVN("listeners: {l: {protocol: TCP, protocol_port: 80, " + fields + "}}")
}

func TestLoadBalancerDefaults(t *testing.T) {
	got := mustLoad(t, balancer(`listeners: {l: {protocol: http, protocol_port: 80, default_pool: p}},
    pools: {p: {protocol: HTTP, members: [{address: 10.1.0.11, protocol_port: 8080}], healthmonitor: {type: HTTP}}}`))
	want := []model.LoadBalancer{{
		ID: "a", Provider: model.ProviderAmphora, Topology: model.Single, AdminStateUp: true,
		VIP:      model.VIP{Address: netip.MustParsePrefix("10.1.0.100/24")},
		Amphorae: []model.Amphora{{ID: "a-1", Role: model.RoleStandalone, Port: model.Port{Name: "vip", Bridge: "lan"}}},
		Listeners: []model.Listener{{
			ID: "l", AdminStateUp: true, Protocol: model.ProtocolHTTP, ProtocolPort: 80, ConnectionLimit: -1, DefaultPool: "p",
			Timeouts: model.Timeouts{ClientData: 50 * time.Second, MemberConnect: 5 * time.Second, MemberData: 50 * time.Second},
		}},
		Pools: []model.Pool{{
			ID: "p", AdminStateUp: true, Protocol: model.ProtocolHTTP, LBAlgorithm: model.RoundRobin,
			Members: []model.Member{{ID: "10.1.0.11-8080", AdminStateUp: true, Address: netip.MustParseAddr("10.1.0.11"), ProtocolPort: 8080, Weight: 1}},
			HealthMonitor: &model.HealthMonitor{
				ID: "p", AdminStateUp: true, Type: model.MonitorHTTP, Delay: 5 * time.Second, Timeout: 5 * time.Second, MaxRetries: 2, MaxRetriesDown: 3,
				HTTPMethod: "GET", URLPath: "/", ExpectedCodes: []model.CodeRange{{First: 200, Last: 200}}, HTTPVersion: "1.0",
			},
		}},
	}}
	if d := diff(want, got.LoadBalancers); d != "" {
		t.Error(d)
	}
}

func TestEveryKeyOfALoadBalancer(t *testing.T) {
	text := readText(t, "testdata/loadbalancers.yaml")
	ca, site := enterCertificates(t)
	got := mustLoad(t, text).LoadBalancers
	lb, addr, prefix := got[0], netip.MustParseAddr, netip.MustParsePrefix
	certificate := model.Certificate{Chain: site.pem() + ca.pem(), Key: secret.New(site.keyPEM(t))}
	same := func(want, got any) {
		t.Helper()
		if d := diff(want, got); d != "" {
			t.Error(d)
		}
	}
	same(model.VIP{Address: prefix("10.1.0.100/24"), Additional: []netip.Prefix{prefix("fd00:1::100/64")}}, lb.VIP)
	same(int64(256<<20), lb.MemoryLimit)
	same(model.Amphora{
		ID: "pair-2", Role: model.RoleBackup,
		Port: model.Port{
			Name: "vip", OVNPort: "second", Addresses: []netip.Prefix{prefix("10.1.0.102/24")},
			MAC: net.HardwareAddr{2, 0, 0, 0, 0, 2}, MTU: 1400, Gateways: []netip.Addr{addr("10.1.0.1")},
		},
		MemberPorts: []model.Port{{Name: "back", Bridge: "lan-b", Addresses: []netip.Prefix{prefix("10.2.0.6/24"), prefix("fd00:2::6/64")}}},
		Routes:      []model.Route{{To: prefix("10.3.0.0/16"), Via: addr("10.2.0.1")}},
	}, lb.Amphorae[1])
	same([]netip.Prefix{prefix("10.1.0.101/24")}, lb.Amphorae[0].Port.Addresses)
	same(model.Listener{
		ID: "https", AdminStateUp: true, Protocol: model.ProtocolTerminatedHTTPS, ProtocolPort: 443, ConnectionLimit: 500, DefaultPool: "servers",
		InsertHeaders: []model.Header{model.HeaderForwardedFor, model.HeaderSSLClientCN},
		AllowedCIDRs:  []netip.Prefix{prefix("10.0.0.0/8"), prefix("fd00::/8")},
		Timeouts:      model.Timeouts{ClientData: 1500 * time.Millisecond, MemberConnect: 2 * time.Second, MemberData: 50 * time.Second, TCPInspect: 100 * time.Millisecond},
		TLS: &model.ListenerTLS{
			TLSOptions: model.TLSOptions{Ciphers: "ECDHE+AESGCM:!aNULL", Versions: []model.TLSVersion{model.TLS12}, ALPN: []string{"http/1.1"}},
			Default:    &certificate, SNI: []model.Certificate{certificate, certificate},
			ClientAuthentication: model.ClientAuthMandatory, ClientCA: ca.pem(), ClientCRL: readText(t, "ca.crl"),
			HSTS: &model.HSTS{MaxAge: 600, IncludeSubdomains: true},
		},
		L7Policies: []model.L7Policy{{
			ID: "1", AdminStateUp: true, Action: model.ActionRedirectToURL, RedirectURL: "https://example.org/a%20b?c=d#e", RedirectHTTPCode: 302,
			Rules: []model.L7Rule{{ID: "1", AdminStateUp: true, Type: model.RuleHeader, CompareType: model.CompareContains, Key: "X-Test", Value: "a 'b' #c", Invert: true}},
		}, {
			ID: "api", Action: model.ActionRedirectToPool, RedirectPool: "servers",
			Rules: []model.L7Rule{{ID: "1", Type: model.RuleSSLConnHasCert, CompareType: model.CompareEqualTo, Value: "True"}},
		}},
	}, lb.Listeners[1])
	same(model.SessionPersistence{Type: model.PersistSourceIP, Timeout: time.Minute, Granularity: 24}, lb.Pools[0].SessionPersistence)
	same(model.Pool{
		ID: "servers", AdminStateUp: true, Protocol: model.ProtocolHTTP, LBAlgorithm: model.LeastConnections,
		SessionPersistence: model.SessionPersistence{Type: model.PersistAppCookie, CookieName: "session"},
		TLS:                &model.PoolTLS{TLSOptions: model.DefaultTLSOptions(), Certificate: &certificate, CA: ca.pem(), CRL: readText(t, "ca.crl")},
		Members: []model.Member{
			{ID: "a", AdminStateUp: true, Address: addr("10.2.0.11"), ProtocolPort: 8443, Weight: 1, Backup: true, MonitorAddress: addr("10.2.0.12"), MonitorPort: 81},
			{ID: "fd00.2..11-8443", Address: addr("fd00:2::11"), ProtocolPort: 8443},
		},
		HealthMonitor: &model.HealthMonitor{
			ID: "servers", AdminStateUp: true, Type: model.MonitorHTTPS, Delay: 2 * time.Second, Timeout: time.Second, MaxRetries: 1, MaxRetriesDown: 4,
			HTTPMethod: "HEAD", URLPath: "/health?full=1", ExpectedCodes: []model.CodeRange{{First: 200, Last: 204}, {First: 301, Last: 301}},
			HTTPVersion: "1.1", DomainName: "a.example",
		},
	}, lb.Pools[1])
	same(model.VIP{Address: prefix("10.1.0.100/32"), Switch: "lan"}, got[1].VIP)
	same([]netip.Addr{addr("10.1.0.250")}, got[1].MonitorSources)
	same(model.SourceIPPort, got[1].Pools[0].LBAlgorithm)
}

func TestSchemaHasTheKeysAndValuesOfALoadBalancer(t *testing.T) {
	schema, text := compileSchema(t), readText(t, "testdata/loadbalancers.yaml")
	must(t, validateWithSchema(t, schema, text))
	var document yaml.Node
	must(t, yaml.Unmarshal([]byte(text), &document))
	enterCertificates(t)
	comparison{t, document.Content[0]}.walk("", document.Content[0], forms(schema))
}

func TestFaultyLoadBalancerLeavesTheOthersUsable(t *testing.T) {
	result, err := load(top("loadbalancers:\n  a: {vip: {bridge: lan, address: 10.1.0.1/24}}\n  b:\n    vip: {bridge: lan, address: 10.1.0.1/24}"))
	wantOneFault(t, err, `<stdin>:5:33: loadbalancers.b.vip.address: "10.1.0.1" is an address of load balancer "a"`)
	if len(result.Intent.LoadBalancers) != 1 || diff([]string{"loadbalancer/b"}, result.Invalid) != "" {
		t.Errorf("got %+v", result)
	}
}

func TestLoadBalancerRefusals(t *testing.T) {
	const bases = "base_addresses: [10.1.0.101, 10.1.0.102]"
	var listeners []string
	for port := range 101 {
		listeners = append(listeners, fmt.Sprintf("l%d: {protocol: TCP, protocol_port: %[1]d}", port+1))
	}
	members := func(count int) string {
		var all []string
		for port := range count {
			all = append(all, fmt.Sprintf("{address: 10.1.0.11, protocol_port: %d}", port+1))
		}
		return "members: [" + strings.Join(all, ", ") + "]"
	}
	sharing := strings.ReplaceAll(strings.Join(listeners[:100], ", "), "}", ", default_pool: p}")
	wantRefusals(t, []refusal{
		{balancer("listeners: {" + sharing + "}, pools: {p: {protocol: TCP, " + members(201) + "}}"), "have 20100 members, counted once for each listener"},
		{pool("healthmonitor: {type: PING}, " + members(501)), "have 501 members with a PING monitor"},
		{balancer("") + "namespaces: {amphora-a-1: {}}\n", `needs the namespace "amphora-a-1"`},
		{
			balancer("}, b: {vip: {bridge: wan, address: 10.2.0.1/24}, member_ports: {back: {bridge: lan, addresses: 10.1.0.100/24}}"),
			`b.member_ports.back.addresses: "10.1.0.100" is an address of load balancer "a"`,
		},
		{pair("bridge: lan, "+bases, "pools: {p: {protocol: TCP, members: {address: 10.1.0.102, protocol_port: 1025}}}"), "is an address of this load balancer's amphorae"},
		{udpPool("healthmonitor: {type: HTTP, url_path: /$a}"), "url_path: for a UDP pool"},
		{loadBalancer(""), "a.vip: is required"},
		{loadBalancer("vip: {bridge: lan}"), "vip.address: is required"},
		{loadBalancer("vip: {address: 10.1.0.1/24}"), "needs a bridge, a macvlan or an ovn_port"},
		{loadBalancer("vip: {bridge: lan, address: 10.1.0.1}"), "is not an address with its prefix length"},
		{loadBalancer("vip: {bridge: lan, address: 10.1.0.255/24}"), "first or last address"},
		{loadBalancer("vip: {bridge: lan, address: 10.1.0.1/24, gateway: 10.2.0.1}"), "vip.gateway: \"10.2.0.1\" is not on a subnet"},
		{loadBalancer("vip: {switch: lan, address: 10.1.0.1/24}"), "vip.switch: is not supported by the amphora provider"},
		{balancer("provider: f5"), `unknown value "f5"`},
		{balancer("topology: ACTIVE_ACTIVE"), `unknown value "ACTIVE_ACTIVE"`},
		{balancer("additional_vips: 10.1.0.100/24"), "used twice"},
		{balancer("memory_limit: 256"), "256 bytes are too few"},
		{balancer("memory_limit: lots"), "is not a size"},
		{balancer("member_ports: {vip: {bridge: b, addresses: 10.2.0.1/24}}"), "the name of the VIP's port"},
		{balancer("member_ports: {back: {bridge: b}}"), "a member port needs an address"},
		{balancer("listeners: {" + strings.Join(listeners, ", ") + "}"), "has 101 entries; at most 100"},
		{pair("bridge: lan", ""), "vip.base_addresses: ACTIVE_STANDBY needs two"},
		{pair("bridge: lan, base_addresses: 10.1.0.101", ""), "has 1, and needs one for each amphora"},
		{pair("bridge: lan, base_addresses: [10.1.0.101, 10.2.0.1]", ""), "base_addresses[1]: \"10.2.0.1/32\" is not on the VIP's subnet"},
		{pair("ovn_port: p, "+bases, ""), "ovn_port: has 1"},
		{pair("bridge: lan, mtu: 5, "+bases, ""), "5 is too small"},
		{pair("bridge: lan, "+bases, "member_ports: {back: {bridge: b, addresses: 10.2.0.1/24}}"), "needs two on the subnet 10.2.0.0/24"},

		{balancer("listeners: {l: {protocol: HTTP}}"), "protocol_port: is required"},
		{balancer("listeners: {l: {protocol: HTTP, protocol_port: 65536}}"), "65536 is out of range"},
		{balancer("listeners: {l: {protocol: HTTP, protocol_port: 80}, m: {protocol: TCP, protocol_port: 80}}"), `TCP port 80 is taken by listener "l"`},
		{balancer("listeners: {l: {protocol: TCP, protocol_port: 80, insert_headers: {X-Forwarded-For: true}}}"), "insert_headers: is only for an HTTP"},
		{balancer("listeners: {l: {protocol: UDP, protocol_port: 80, timeout_client_data: 5}}"), "is not for a UDP listener"},
		{listener("default_pool: other"), `"other" is not a pool`},
		{listener("default_pool: tcp"), "the listener needs one of: HTTP, PROXY, PROXYV2"},
		{listener("connection_limit: 0"), "or -1 for no limit"},
		{listener("allowed_cidrs: []"), "allowed_cidrs: is empty"},
		{listener("allowed_cidrs: 'fd00::/8'"), "is IPv6, and no VIP is"},
		{listener("timeout_member_data: -1"), "-1s is out of range"},
		{listener("timeout_member_data: 50000"), "timeout_member_data: a number is seconds here, and milliseconds in Octavia's API: write 50000s or 50000ms"},
		{listener("insert_headers: {X-SSL-Issuer: true}"), "X-SSL-Issuer: is only for a TERMINATED_HTTPS listener"},

		{policy("action: REDIRECT_TO_URL"), "redirect_url: is required by the action"},
		{policy("action: REJECT, redirect_pool: tcp"), "is only for the action REDIRECT_TO_POOL"},
		{policy("action: REDIRECT_TO_URL, redirect_url: /here"), "is not a URL"},
		{policy("action: REDIRECT_TO_URL, redirect_url: 'http://a', redirect_http_code: 304"), "is not one of: 301"},
		// Octavia's bug 2162103 let these become directives.
		{policy(`action: REDIRECT_TO_URL, redirect_url: "http://a/\n  program x"`), "redirect_url: \"http://a/\\n  program x\" holds a control character"},
		{policy(`action: REDIRECT_TO_URL, redirect_url: "http://a/ if TRUE"`), "redirect_url: \"http://a/ if TRUE\" holds a space"},
		{policy(`action: REDIRECT_PREFIX, redirect_prefix: "http://a\nb"`), "redirect_prefix: \"http://a\\nb\" holds a control character"},
		{policy(`action: REDIRECT_PREFIX, redirect_prefix: "http://a b"`), "redirect_prefix: \"http://a b\" holds a space"},
		{l7rule(`type: PATH, compare_type: REGEX, value: "a\rb"`), "rules[0].value: \"a\\rb\" holds a control character"},
		{l7rule("type: PATH, compare_type: REGEX, value: " + strings.Repeat("x", 256)), "has 256 characters"},
		{l7rule("type: HEADER, compare_type: EQUAL_TO, value: a"), "rules[0].key: is required"},
		{l7rule("type: COOKIE, compare_type: EQUAL_TO, key: 'a) b', value: a"), "is not a name that HTTP allows"},
		{l7rule("type: PATH, compare_type: EQUAL_TO, key: a, value: a"), "is not for a PATH rule"},
		{l7rule("type: FILE_TYPE, compare_type: CONTAINS, value: a"), "is not one of: EQUAL_TO, REGEX"},
		{l7rule("type: SSL_VERIFY_RESULT, compare_type: EQUAL_TO, value: 0"), "SSL_VERIFY_RESULT is only for a TERMINATED_HTTPS"},

		{pool("session_persistence: {type: APP_COOKIE}"), "cookie_name: is required"},
		{pool("session_persistence: {type: SOURCE_IP, cookie_name: a}"), "is only for APP_COOKIE"},
		{pool("session_persistence: {type: SOURCE_IP, persistence_timeout: 5}"), "is only for a UDP pool"},
		{udpPool("session_persistence: {type: HTTP_COOKIE}"), "HTTP_COOKIE needs a pool whose HTTP is read"},
		{udpPool("session_persistence: {type: SOURCE_IP, persistence_granularity: 255.0.255.0}"), "is not a prefix length, or a netmask"},
		{udpPool("members: {address: 'fd00::1', protocol_port: 53}"), `members.address: "fd00::1" is IPv6`},
		{udpPool("members: {address: 10.1.0.1, protocol_port: 53, backup: true}"), "backup: is not for a UDP pool"},
		{udpPool("healthmonitor: {type: PING}"), "PING cannot check a UDP pool"},
		{udpPool("healthmonitor: {type: UDP-CONNECT, delay: 2}"), "2s is out of range: give 3s"},
		{pool("members: [{address: 169.254.169.254, protocol_port: 80}]"), "link-local"},
		{pool("members: [{address: 127.0.0.1, protocol_port: 80}]"), "loopback"},
		{pool("members: [{address: 10.1.0.100, protocol_port: 80}]"), "is a VIP of this load balancer"},
		{pool("members: [{address: www, protocol_port: 80}]"), "is not an IP address"},
		{member("}, {address: 10.1.0.11, protocol_port: 80"), "members[1].address: 10.1.0.11:80 is in this pool twice"},
		{member("name: a}, {name: a, address: 10.1.0.12, protocol_port: 80"), "names two members"},
		{member("name: a b"), "is not a valid name"},
		{member("weight: 257"), "give 0 to 256"},
		{member("monitor_address: 169.254.169.254"), "monitor_address: \"169.254.169.254\" is not"},
		{pool("healthmonitor: {type: HTTP, delay: 0}"), "0s is out of range"},
		{pool("healthmonitor: {type: HTTP, delay: 1500ms}"), "is not a multiple of 1s"},
		{pool("healthmonitor: {type: HTTP, max_retries: 11}"), "give 1 to 10"},
		{pool("healthmonitor: {type: HTTP, url_path: health}"), "does not begin with a slash"},
		{pool("healthmonitor: {type: HTTP, url_path: / HTTP/1.1}"), "url_path: \"/ HTTP/1.1\" holds a space"},
		{pool("healthmonitor: {type: HTTP, expected_codes: 2xx}"), "is not status codes"},
		{pool("healthmonitor: {type: HTTP, expected_codes: 204-200}"), "200 is out of range"},
		{pool("healthmonitor: {type: HTTP, http_version: 1.0, domain_name: a}"), "needs http_version 1.1"},
		{pool("healthmonitor: {type: TCP, url_path: /}"), "is only for an HTTP or HTTPS monitor"},
	})
}

func TestOVNProviderRefusesByName(t *testing.T) {
	const refused = "is not supported by the ovn provider"
	const at = "members: {address: 10.1.0.11, protocol_port: 80, "
	wantRefusals(t, []refusal{
		{loadBalancer("provider: ovn, vip: {switch: lan, address: 10.1.0.1}"), "needs ovn.northbound"},
		{strings.Replace(onOVN(""), "switch: lan,", "", 1), "needs the logical switch"},
		{strings.Replace(onOVN(""), "switch: lan,", "switch: lan, bridge: lan,", 1), "vip.bridge: " + refused},
		{onOVN("topology: ACTIVE_STANDBY"), "ACTIVE_STANDBY " + refused + ", which has: SINGLE"},
		{onOVN("memory_limit: 1GiB"), "memory_limit: " + refused},
		{onOVN("member_ports: {}"), "member_ports: " + refused},
		{onOVN("listeners: {l: {protocol: HTTP, protocol_port: 80}}"), "HTTP " + refused + ", which has: TCP, UDP"},
		{ovnListener("allowed_cidrs: 10.0.0.0/8"), "allowed_cidrs: " + refused},
		{ovnListener("connection_limit: 5"), "connection_limit: " + refused},
		{ovnListener("timeout_client_data: 5"), "timeout_client_data: " + refused},
		{ovnListener("l7policies: {action: REJECT}"), "l7policies: is only for an HTTP"},
		{ovnPool("lb_algorithm: ROUND_ROBIN"), "ROUND_ROBIN " + refused + ", which has: SOURCE_IP, SOURCE_IP_PORT"},
		{ovnPool("session_persistence: {type: HTTP_COOKIE}"), "HTTP_COOKIE " + refused},
		{ovnPool("tls_enabled: true"), "tls_enabled: " + refused},
		{ovnPool("healthmonitor: {type: HTTP}"), "type: HTTP " + refused},
		{ovnPool("healthmonitor: {type: UDP-CONNECT}"), "UDP-CONNECT cannot check a TCP pool"},
		{ovnPool(at + "weight: 2}"), "weight: " + refused},
		{ovnPool(at + "backup: true}"), "backup: " + refused},
		{ovnPool(at + "monitor_port: 81}"), "monitor_port: " + refused},
		{ovnPool("members: {address: 'fd00::1', protocol_port: 80}"), "is IPv6, and no VIP is"},
		{ovnPool("}, q: {protocol: TCP, lb_algorithm: SOURCE_IP"), `q.lb_algorithm: differs from that of pool "p"`},
	})
}

func TestATimeoutThatMayMeanMillisecondsIsAWarning(t *testing.T) {
	for written, want := range map[string]struct {
		timeout  time.Duration
		warnings int
	}{"99": {99 * time.Second, 0}, "100": {100 * time.Second, 1}, "999": {999 * time.Second, 1}, "1000s": {1000 * time.Second, 0}, "500ms": {500 * time.Millisecond, 0}} {
		result, err := load(listener("timeout_member_connect: " + written))
		must(t, err)
		if got := result.Intent.LoadBalancers[0].Listeners[0].Timeouts.MemberConnect; got != want.timeout || len(result.Warnings) != want.warnings {
			t.Errorf("%s is %s, with the warnings %v", written, got, result.Warnings)
		}
	}
}
