package file_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func prefixes(texts ...string) []netip.Prefix {
	var all []netip.Prefix
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func TestEveryKeyReachesTheIntent(t *testing.T) {
	addr := netip.MustParseAddr
	roamerIPsec := model.DefaultIPsecPolicy(1)
	roamerIPsec.Lifetime = 20 * time.Minute
	want := model.Intent{
		OVS:    "ssl:127.0.0.1:6640",
		OVSTLS: model.TLS{Certificate: "/etc/ovn/cert.pem", Key: "/etc/ovn/key.pem", CA: "/etc/ovn/ca.pem"},
		Cluster: model.Cluster{
			Northbound: "ssl:192.0.2.11:6641,ssl:192.0.2.12:6641", Southbound: "tcp:[2001:db8::11]:6642",
			TLS:       model.TLS{Certificate: "/etc/ovn/cert.pem", Key: "/etc/ovn/key.pem", CA: "/etc/ovn/ca.pem"},
			DeadAfter: 10 * time.Second, RestartGrace: 2 * time.Minute, Withdraws: true,
		},
		Metadata: &model.Metadata{
			Enabled: true, Sync: model.SyncRepair,
			Networks: map[string]model.MetadataSetting{"backup-net": {Switch: model.SwitchOff, Addresses: []netip.Addr{netip.MustParseAddr("10.9.0.2")}}},
			Nova: model.Nova{
				URL: "https://nova.example.com:8775", SharedSecret: secret.New("key from a file"),
				TLS: model.TLS{Certificate: "/etc/nova/cert.pem", Key: "/etc/nova/key.pem", CA: "/etc/nova/ca.pem"},
			},
			RateLimit: &model.RateLimit{
				IPv4: true, IPv6: true,
				Base: model.RateWindow{Duration: time.Minute, Requests: 60}, Burst: model.RateWindow{Duration: 2 * time.Second, Requests: 20},
			},
		},
		Bridges: []model.Bridge{{Name: "lan"}, {Name: "wan", Ports: []string{"eth1"}}},
		Namespaces: []model.Namespace{{
			Name:    "pc",
			Ports:   []model.Port{{Name: "eth0", Bridge: "lan", Addresses: prefixes("10.1.0.10/24", "fd00:1::10/64")}, {Name: "eth1", OVNPort: "pc-on-ovn"}},
			Routes:  []model.Route{{To: netip.MustParsePrefix("::/0"), Via: addr("fd00:1::1")}},
			Sysctls: map[string]string{"net.ipv4.ip_forward": "0", "net.ipv4.ping_group_range": "0 1000"},
			IPTables: model.Tables{
				"filter": {"INPUT": {"-p tcp --dport 23 -j DROP"}, "FORWARD": nil, "OUTPUT": nil},
				"nat":    {"POSTROUTING": {"-j MASQUERADE"}}, "mangle": nil, "raw": nil, "security": nil,
			},
			IP6Tables: model.Tables{"filter": {"OUTPUT": {`! -o lo -m comment --comment "no -t here" -j ACCEPT`}}},
			Files:     []model.File{{Name: "run.sh", Content: "sleep infinity\n", Mode: 0o755}},
			Processes: []model.Process{{Name: "idle", Command: []string{"sh", "run.sh", "8080"}, Files: []string{"run.sh"}}},
		}},
		VPNs: []model.VPN{{
			Name: "hub", Backend: model.StrongSwan,
			External: model.Port{
				Name: "external", Macvlan: "eth0", Addresses: prefixes("192.0.2.1/24", "2001:db8::1/64"),
				Gateways: []netip.Addr{addr("192.0.2.254"), addr("fe80::1")}, MAC: net.HardwareAddr{2, 0, 0, 0, 0, 1}, MTU: 1500,
			},
			Internal: []model.Port{
				{Name: "internal", Bridge: "lan", Addresses: prefixes("10.1.0.1/24")},
				{Name: "internal1", Bridge: "lan", Addresses: prefixes("fd00:1::1/64")},
			},
			Routes:     []model.Route{{To: netip.MustParsePrefix("10.1.8.0/24"), Via: addr("10.1.0.254")}},
			Masquerade: true,
			Connections: []model.Connection{{
				Name: "branch", Peer: model.Peer{Name: "branch.example.com"},
				PeerID: "admin@example.com", LocalID: "hub.example.com", PSK: secret.New("p@ss #1"),
				LocalCIDRs: prefixes("10.1.0.0/24", "fd00:1::/64"), PeerCIDRs: prefixes("10.2.0.0/24", "fd00:2::/64"),
				IKE: model.IKEPolicy{
					Version: 1, Aggressive: true, Ciphers: []model.Cipher{"aes-256", "3des"},
					Hashes: []model.Hash{"sha1"}, Groups: []model.Group{"group5"}, Lifetime: 8 * time.Hour,
				},
				IPsec: model.IPsecPolicy{
					Ciphers: []model.Cipher{"aes-128-ctr"}, Hashes: []model.Hash{"sha256", "aes-xcbc"},
					Groups: []model.Group{"group14", model.NoPFS}, Lifetime: 30 * time.Minute,
				},
				DPD:          model.DPD{Action: model.DPDRestart, Interval: 10 * time.Second, Timeout: time.Minute},
				ResponseOnly: true, MTU: 1400, ChildPerPair: true,
			}},
		}, {
			Name: "machine", Namespace: model.HostNamespace,
			Connections: []model.Connection{{
				Name: "roamer", PeerID: "C=CH, O=Example, CN=roamer", PSK: secret.New("key from a file"),
				LocalCIDRs: prefixes("10.3.0.1/32"), PeerCIDRs: prefixes("0.0.0.0/0"),
				IKE: model.DefaultIKEPolicy(1), IPsec: roamerIPsec, DPD: model.DefaultDPD(),
				ResponseOnly: true, AdminStateUp: true,
			}},
		}, {
			Name: "tenant", Router: "lr0", Hosts: model.Eligibility{Chassis: []string{"gw1", "gw2"}, Zones: []string{"east"}},
			External: model.Port{Name: "external", Switch: "public", Addresses: prefixes("198.51.100.1/24")},
		}},
	}
	result, err := file.Load("testdata/valid/every-key.yaml", file.Options{})
	must(t, err)
	inputs := []string{"testdata/valid/every-key.yaml", "testdata/valid/site-b.psk"}
	if d := diff(file.Result{Intent: want, Usable: true, Inputs: inputs}, result); d != "" {
		t.Error(d)
	}
}

func TestDefaults(t *testing.T) {
	intent := mustLoad(t, connection())
	want := model.Connection{
		Name: "c", Peer: model.Peer{Addr: netip.MustParseAddr("192.0.2.2")}, PeerID: "192.0.2.2", PSK: secret.New("key"),
		LocalCIDRs: prefixes("10.1.0.0/24"), PeerCIDRs: prefixes("10.2.0.0/24"),
		IKE: model.DefaultIKEPolicy(2), IPsec: model.DefaultIPsecPolicy(2), DPD: model.DefaultDPD(), AdminStateUp: true,
	}
	if d := diff(want, intent.VPNs[0].Connections[0]); d != "" {
		t.Error(d)
	}
	if intent.OVS != model.DefaultOVS {
		t.Errorf("OVS is %q", intent.OVS)
	}
}

func TestAHAndTransportMode(t *testing.T) {
	result, err := load(connection("local_cidrs: 192.0.2.1", "peer_cidrs: 192.0.2.2",
		"ipsecpolicy: {transform_protocol: ah, encapsulation_mode: transport, encryption_algorithm: aes-128}"))
	must(t, err)
	if policy := result.Intent.VPNs[0].Connections[0].IPsec; !policy.AH || !policy.Transport {
		t.Errorf("got %+v", policy)
	}
	if len(result.Warnings) != 1 || !strings.HasSuffix(result.Warnings[0].Field, "encryption_algorithm") {
		t.Errorf("warnings are %v, want one about the cipher", result.Warnings)
	}
}

func TestSpellingsMeanTheSame(t *testing.T) {
	plain := connection("psk: pässwörd")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	mode := func(text string) string { return namespace("files: {f: {content: x" + text + "}}") }
	for name, pair := range map[string][2]string{
		"document marks":   {plain, "---\n" + plain + "---\n# the end\n"},
		"byte-order mark":  {plain, "\ufeff" + plain},
		"CRLF":             {plain, strings.ReplaceAll(plain, "\n", "\r\n")},
		"UTF-16":           {plain, utf16},
		"x- keys":          {plain, plain + "x-notes: {any: [thing]}\n"},
		"quoted version":   {top("vpns: {}"), `{"version": "1", "vpns": {}}`},
		"quoted number":    {connection("mtu: 1400"), connection("mtu: '1400'")},
		"whole float":      {connection("mtu: 1400"), connection("mtu: 1400.0")},
		"leading zero":     {connection("dpd: {interval: 10}"), connection("dpd: {interval: 010}")},
		"enum case":        {connection("ikepolicy: {ike_version: v1, pfs: group14}"), connection("ikepolicy: {ike_version: V1, pfs: Group14}")},
		"boolean word":     {connection("admin_state_up: false"), connection("admin_state_up: 'Off'")},
		"list of one":      {connection("peer_cidrs: [10.2.0.0/24]"), connection()},
		"duration":         {connection("ikepolicy: {lifetime: 5400}"), connection("ikepolicy: {lifetime: 1h30m}")},
		"Neutron lifetime": {connection("ikepolicy: {lifetime: 60}"), connection("ikepolicy: {lifetime: {units: Seconds, value: '60'}}")},
		"address as id":    {connection("peer_id: 2001:db8::1"), connection("peer_id: 2001:DB8:0::1")},
		"disabled VPN":     {connection("admin_state_up: no"), connection() + "    admin_state_up: no\n"},
		"null entry":       {top("bridges: {b: {}}"), top("bridges:\n  b:")},
		"default mode":     {mode(", mode: '0644'"), mode("")},
		"unquoted mode":    {mode(", mode: '0640'"), mode(", mode: 0640")},
		"short mode":       {mode(", mode: 0o640"), mode(", mode: 640")},
		"boolean sysctl":   {namespace("sysctls: {net.ipv4.ip_forward: 1}"), namespace("sysctls: {net.ipv4.ip_forward: true}")},
		"merge order": {
			port("mtu: 1400, mac: '02:00:00:00:00:01'"),
			port("<<: [{mtu: 1400, bridge: other}, {mtu: 9000, mac: '02:00:00:00:00:01'}]"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if d := diff(mustLoad(t, pair[0]), mustLoad(t, pair[1])); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestRulesLeaveRoomForOrdinaryDesigns(t *testing.T) {
	other := "peer_cidrs: 10.3.0.0/24"
	for name, text := range map[string]string{
		"peer prefix covers ours":  connection("peer_cidrs: 0.0.0.0/0"),
		"IPv6 inside IPv4":         connection("local_cidrs: fd00:1::/64", "peer_cidrs: fd00:2::/64"),
		"a disabled standby":       connection() + sibling("d", "peer_address: 192.0.2.3", "admin_state_up: false"),
		"one peer, two children":   connection() + sibling("d", other, "dpd: {action: clear}", "ipsecpolicy: {pfs: none}"),
		"any peers under IKEv2":    connection("peer_address: any", "peer_id: x") + sibling("d", other, "peer_address: any", "peer_id: y", "psk: z"),
		"AEAD for ESP under IKEv1": connection("ikepolicy: {ike_version: v1}", "ipsecpolicy: {encryption_algorithm: aes-128-gcm-16}"),
		"VPN in a plain namespace": top("namespaces: {n: }\nvpns: {a: {namespace: n, routes: {to: 10.9.0.0/16, via: 10.1.0.1}}}"),
		"a dot in an interface":    namespace("sysctls: {net.ipv4.conf.eth0/100.rp_filter: 2}"),
		"an escaped quote":         rule(`'-m comment --comment "a \" b" -j DROP'`),
	} {
		if _, err := load(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
