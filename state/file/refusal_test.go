package file_test

import (
	"fmt"
	"strings"
	"testing"
)

// misshapen lists files whose structure is wrong, which the schema refuses too.
func misshapen() []refusal {
	return []refusal{
		{"vpns: {}\n", "1:1: version: is required"},
		{"version: 2\nvpns: {}\n", `version "2" is not supported`},
		{"version: 1\n", "nothing but a version"},
		{"- version: 1\n", "expected a mapping"},
		{top("vpns:"), `2:1: vpns: has no value: if it is meant to be empty, write "vpns: {}"`},
		{top("vpns: []"), "vpns: expected a mapping of keys to values, found a list"},
		{top("vpn: {}"), `unknown key "vpn"; did you mean "vpns"?`},
		{top("vpns: {}\novn: {northbound: 'tcp:127.0.0.1:6641'}"), "ovn.northbound: needs ovn.southbound too"},
		{top("vpns: {}\novn: {failover: {dead_after: 9}}"), "needs ovn.northbound and ovn.southbound"},
		{top("vpns: {}\novn: {northbound: 'tcp:a:1,b:2', southbound: 'tcp:a:2'}"), `"b:2" is not unix:PATH`},
		{top("vpns: {}\novn: {northbound: 'tcp:a:1', southbound: 'tcp:a:2,ssl:b:2'}"), "needs ovn.tls"},
		{top("vpns: {}\novn: {northbound: 'tcp:a:1', southbound: 'tcp:a:2', failover: {dead_after: 1}}"), "1s is out of range: give 2s to 1h"},
		{onRouters(routed("a", "internal: {bridge: lan}")), "internal: cannot be used with router"},
		{onRouters(routed("a", "chassis: []")), "would allow no host"},
		{onRouters("a: {router: lr0, external: {bridge: wan, addresses: 192.0.2.1/24}}"), "a VPN with a router attaches by switch"},
		{vpn("namespace: host, chassis: gw1"), "chassis: is only for a VPN with a router"},
		{top("vpns: {}\novn: {ovs: 'ssl:127.0.0.1:6640'}"), "needs ovn.tls"},
		{top("vpns: {}\novn: {tls: {certificate: c, key: k, ca: a}}"), "is only for an ssl: endpoint"},
		{top("vpns: {}\novn: {ovs: 'ssl:127.0.0.1:6640', tls: {certificate: c, key: k}}"), "ca"},
		{namespace("ports: {eth0: {bridge: br0, ovn_port: p}}"), "by bridge or by ovn_port, not both"},
		{namespace("ports: {eth0: {macvlan: eth0, ovn_port: p}}"), "by ovn_port or by macvlan, not both"},
		{top("vpns: {}\novn: {ovs: /run/db.sock}"), "is not unix:PATH, tcp:HOST:PORT or ssl:HOST:PORT"},
		{top("namespaces: {my pc: }"), `2:14: namespaces."my pc": "my pc" is not a valid name`},
		{top("vpns: {}\nikepolicies: {_p: }"), `"_p" is not a valid name`},
		{top("bridges: {a-very-long-bridge: }"), "has 18 characters; at most 15"},
		{vpn("namespace: host, backend: openswan"), `"openswan"`},
		{vpn(""), "vpns.a.external: a VPN needs an external port"},
		{vpn("namespace: ''"), "the name is empty"},
		{vpn("external: {bridge: wan}"), "external.addresses: the external port needs an address"},
		{vpn("namespace: host, external: {bridge: wan, addresses: 192.0.2.1/24}"), "external: cannot be used with namespace"},
		{vpn("namespace: host, internal: {bridge: lan}"), "internal: cannot be used with namespace"},
		{namespace("ports: {eth0: }"), "needs a bridge, a macvlan or an ovn_port"},
		{port("macvlan: eth1"), "by bridge or by macvlan, not both"},
		{port("addresses: 10.1.0.1, gateway: 10.1.0.2"), `eth0.addresses: "10.1.0.1" is not an address with its prefix length`},
		{port("addresses: [10.1.0.1/24, null]"), `addresses[1]: "null" means no value`},
		{port("adresses: 10.1.0.1/24, gateway: 10.1.0.2"), `did you mean "addresses"?`},
		{port("mtu: 67"), "67 is too small"},
		{port("mtu: 65536"), "65536 is too large"},
		{port("mtu: 0"), `"0" is not an MTU`},
		{port("mtu: 1.9"), `"1.9" is not an MTU`},
		{port("mtu: "), "mtu: has no value"},
		{routes("{to: default}"), "routes[0].via: is required"},
		{namespace("sysctls: {kernel.panic: 1}"), "is not under net."},
		{namespace("sysctls: {net.ipv4./etc/passwd: 1}"), "is not a sysctl name"},
		{namespace("iptables: {fitler: }"), `did you mean "filter"?`},
		{namespace("iptables: {raw: {INPUT: []}}"), `raw.INPUT: unknown key "INPUT"`},
		{namespace("files: {../x: {content: ''}}"), `"../x" is not a valid name`},
		{namespace("files: {f: {mode: '0600'}}"), "content: is required"},
		{namespace("files: {f: {content: x, mode: rw}}"), `"rw" is not octal`},
		{namespace("processes: {p: {command: sleep 5}}"), "no shell splits it"},
		{namespace("processes: {p: {command: []}}"), "needs a program"},
		{connection("peer_address"), "6:7: vpns.a.connections.c.peer_address: is required"},
		{connection("peer_cidrs", "peer_cidr: 10.2.0.0/24"), `did you mean "peer_cidrs"?`},
		{connection("peer_cidrs: []"), "needs at least one prefix"},
		{connection("psk"), "needs psk or psk_file"},
		{connection("psk: ''"), "psk: the key is empty"},
		{connection("psk_file: k"), "psk or psk_file, not both"},
		{connection("admin_state_up: maybe"), `"maybe" is not true or false`},
		{connection("auth_mode: cert"), "expected one of: psk"},
		{connection("dpd: hold"), `expected a mapping of keys to values, found "hold"`},
		{connection("dpd: {action: restrat}"), `did you mean "restart"?`},
		{connection("ikepolicy: {ike_version: ikev1, phase1_negotiation_mode: aggressive}"), `unknown value "ikev1"`},
		{connection("ikepolicy: {encryption_algorithm: aes256}"), `did you mean "aes-256"?`},
		{connection("ikepolicy: {pfs: []}"), "names no algorithm"},
		{connection("ikepolicy: {pfs: [group14, none]}"), `pfs[1]: "none" is only for an IPsec policy`},
		{connection("ikepolicy: {lifetime: 59}"), "59 seconds is too short"},
		{connection("ikepolicy: {lifetime: 1d}"), `"1d" is not a usable duration`},
		{connection("ipsecpolicy: {lifetime: {units: kilobytes, value: 5}}"), `unknown value "kilobytes"`},
		{connection("ipsecpolicy: {transform_protocol: ah-esp}"), `"ah-esp" is not supported`},
	}
}

func TestMisshapenFiles(t *testing.T) { wantRefusals(t, misshapen()) }

func TestYAMLThatCannotBeUsed(t *testing.T) {
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 30; level++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 9))
	}
	wantRefusals(t, []refusal{
		{"", "the file is empty"},
		{"---\n# nothing\n", "the file is empty"},
		{top("ikepolicies: {p: }"), "has none of bridges, namespaces, vpns, loadbalancers, metadata, subnets:"},
		{top("vpns: {}\n---\nvpns: {}"), "4:1: a second YAML document"},
		{top("vpns: {}\nvpns: {}"), `3:1: vpns: "vpns" is defined twice: here and at <stdin>:2:1`},
		{port("<<: {mtu: 1400, mtu: 1500}"), `"mtu" is defined twice`},
		{port("<<: text"), `"<<" takes a mapping`},
		{top("bridges: {[a]: }"), "a key must be text"},
		{top("vpns: !include other.yaml"), "begins a YAML tag"},
		{rule("! -s 10.0.0.0/8 -j DROP"), "begins a YAML tag"},
		{top(bomb + "vpns: {}"), "with its aliases expanded"},
		{top("vpns: &loop {a: *loop}"), "refers to a value that contains it"},
		{top("x-deep: " + strings.Repeat("[", 40) + strings.Repeat("]", 40)), "more than 32 levels"},
		{top("bridges:\n\tb: {}"), "3:2: not valid YAML: found character that cannot start any token; indent with spaces"},
		{connection() + "       mtu: 1400\n" + sibling("d"), "11:8: not valid YAML: did not find expected key"},
		{"```yaml\n" + connection() + "```\n", "remove the Markdown fence"},
		{"version:\u00a01\nvpns: {}\n", "no-break space"},
		{connection("description: caf\xe9"), "11:9: the text is not UTF-8"},
	})
}

func TestRulesOfNamespaces(t *testing.T) {
	wantRefusals(t, []refusal{
		{top("namespaces: {" + strings.Repeat("n", 65) + ": }"), "at most 64"},
		{top("bridges: {lo: }"), "reserved by the kernel"},
		{top("bridges: {a: {ports: eth1}, b: {ports: eth1}}"), `b.ports: "eth1" is already a port of bridge "a"`},
		{top("bridges: {a: {ports: b}, b: }"), "cannot be a port of one"},
		{namespace("ports: {eth0: {macvlan: eth1}}") + "bridges: {b: {ports: eth1}}", "cannot be shared too"},
		{connection() + "namespaces: {qvpn-a: }", `is the namespace of VPN "a"`},
		{connection() + "  b: {namespace: qvpn-a}", `also holds VPN "a"`},
		{vpn("namespace: host") + "namespaces: {host: }", "means the machine itself"},
		{vpn("namespace: host, masquerade: true"), "masquerade: cannot be used with namespace"},
		{port("addresses: [10.1.0.1/24, 10.1.0.1/16]"), "assigned twice"},
		{port("addresses: 224.0.0.1/24"), "not a unicast address"},
		{port("mac: '01:00:5e:00:00:01'"), "not a unicast Ethernet address"},
		{port("mac: '00:00:00:00:00:00'"), "not all zero"},
		{port("mac: 02-00"), "is not a MAC address"},
		{port("addresses: 'fd00::1/64', mtu: 1200"), "IPv6 needs at least 1280"},
		{port("addresses: 10.1.0.1/24, gateway: 10.2.0.1"), "not on a subnet of this port"},
		{port("addresses: 10.1.0.1/24, gateway: 10.1.0.1"), "own address"},
		{port("addresses: 10.1.0.1/24, gateway: [10.1.0.2, 10.1.0.3]"), "second IPv4 default route"},
		{routes("{to: 10.2.0.5/24, via: 10.1.0.2}"), `"10.2.0.5/24" has host bits set: the network is 10.2.0.0/24`},
		{routes("{to: 0.0.0.0, via: 10.1.0.2}"), "all addresses are 0.0.0.0/0"},
		{routes("{to: 10.1.0.0/24, via: 10.1.0.2}"), "reached directly"},
		{routes("{to: default, via: 10.1.0.2}, {to: 0.0.0.0/0, via: 10.1.0.3}"), "already has a route"},
		{routes("{to: default, via: 10.9.0.2}"), "not on the subnet of any port"},
		{routes("{to: default, via: 'fe80::1'}"), "only a port's gateway may be link-local"},
		{routes("{to: 10.2.0.0/24, via: 'fd00::2'}"), "is IPv6, but the route leads to"},
		{namespace(`sysctls: {net.ipv4.ip_forward: "1\n2"}`), "needs one line"},
		{rule(`"-j DROP\nCOMMIT"`), "not one line"},
		{rule(`'-m comment --comment "open'`), "not closed"},
		{rule("-A INPUT -j DROP"), "begins with -A"},
		{rule("--flush"), "begins with --flush"},
		{rule("iptables -F"), "begins with iptables"},
		{rule("-j DROP --tab=nat"), "names a table"},
		{rule("''"), "the rule is empty"},
		{namespace("files: {f: {content: x, mode: '4755'}}"), "4755 has more than permission bits"},
		{namespace("files: {f: {content: x, mode: 420}}"), "may be decimal"},
		{namespace("processes: {p: {command: sh, files: f}}"), "not among this namespace's files"},
	})
}

func TestRulesOfConnections(t *testing.T) {
	const v1, other, anywhere = "ikepolicy: {ike_version: v1}", "peer_cidrs: 10.3.0.0/24", "peer_address: any"
	many := func(second int) string {
		var list []string
		for third := range 17 {
			list = append(list, fmt.Sprintf("10.%d.%d.0/24", second, third))
		}
		return "[" + strings.Join(list, ", ") + "]"
	}
	wantRefusals(t, []refusal{
		{connection("peer_address: 192.0.2.300"), "not an IP address, a DNS name or any"},
		{connection("peer_address: 0.0.0.0"), "write any"},
		{connection("peer_address: 192.0.2.1"), "this gateway's own address"},
		{connection("peer_address: 2001:db8::2"), "the external port has no IPv6 address"},
		{connection(anywhere), "peer_id: is needed"},
		{connection(anywhere, "peer_id: x", "initiator: bi-directional"), "needs an address to call"},
		{connection(`peer_id: "a\nb"`), "control character"},
		{connection("peer_id: '%any'"), `"%any" is a wildcard`},
		{connection("peer_id: 10.0.0.0/8"), `"10.0.0.0/8" is a wildcard`},
		{connection("local_id: '*.example.com'"), `"*.example.com" is a wildcard`},
		{connection("peer_cidrs: [10.2.0.0/24, 'fd00::/64']"), "local_cidrs has no IPv6 prefix"},
		{connection("peer_cidrs: 10.2.0.1/24"), "has host bits set"},
		{connection("peer_cidrs: 10.1.0.0/24"), "also in local_cidrs"},
		{connection("peer_cidrs: [10.2.0.0/24, 10.2.0.0/24]"), "listed twice"},
		{connection("local_cidrs: "+many(1), "peer_cidrs: "+many(2)), "289 pairs"},
		{connection("local_cidrs: fd00:1::/64", "peer_cidrs: fd00:2::/64", "mtu: 1279"), "IPv6 needs at least 1280"},
		{connection("dpd: {interval: 120}"), "dpd.timeout: 120 seconds must be longer than the interval"},
		{connection("dpd: {interval: 0}"), "0 seconds is too short"},
		{connection("ikepolicy: {lifetime: 90500ms}"), "not a whole number of seconds"},
		{connection("ikepolicy: {lifetime: 9000h}"), "too long"},
		{connection("ikepolicy: {phase1_negotiation_mode: aggressive}"), "only in IKEv1"},
		{connection("ikepolicy: {ike_version: v1, encryption_algorithm: aes-128-gcm-16}"), `"aes-128-gcm-16" needs IKEv2`},
		{connection("ikepolicy: {ike_version: v1, auth_algorithm: aes-xcbc}"), `"aes-xcbc" needs IKEv2`},
		{connection(v1, "ipsecpolicy: p") + "ipsecpolicies: {p: {auth_algorithm: aes-cmac}}", `c.ipsecpolicy: "aes-cmac" needs IKEv2`},
		{connection("ikepolicy: {ike_version: v1, encryption_algorithm: [3des, aes-128, aes-192, aes-256], " +
			"auth_algorithm: [sha1, sha256, sha384, sha512], pfs: [group2, group5, group14, group15, group16, group17, " +
			"group18, group19, group20, group21, group22, group23, group24]}"), "208 combinations"},
		{connection("ikepolicy: classik") + "ikepolicies: {classic: }", `did you mean "classic"?`},
		{connection("ipsecpolicy: p"), `"p" is not defined under ipsecpolicies`},
		{connection("ipsecpolicy: {encapsulation_mode: transport}", "local_cidrs: 192.0.2.1"), "protects single addresses"},
		{
			connection("ipsecpolicy: {encapsulation_mode: transport}", "local_cidrs: 192.0.2.1", "peer_cidrs: 192.0.2.2", "mtu: 1400"),
			"cannot be enforced in transport mode",
		},
		{connection() + sibling("d", "peer_address: 192.0.2.3"), `connection "c" already carries 10.1.0.0/24 to 10.2.0.0/24`},
		{connection() + sibling("d", other, "ikepolicy: {pfs: group14}"), `d.ikepolicy: differs from that of connection "c"`},
		{connection() + sibling("d", other, "dpd: {action: disabled}"), `d.dpd: differs from that of connection "c"`},
		{connection() + sibling("d", other, "psk: new"), "d.psk: the key differs"},
		{connection() + sibling("d", other, "psk: new", "peer_address: 192.0.2.3", "peer_id: 192.0.2.2", "local_id: 192.0.2.1"), "by the ids"},
		{connection(v1, anywhere, "peer_id: x") + sibling("d", v1, other, anywhere, "peer_id: y", "psk: new"), "IKEv1 main mode"},
	})
}
