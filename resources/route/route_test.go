package route_test

import (
	"net/netip"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/route"
)

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), route.Kind()}
}

const uplink = `ip link add eth0 up type veth peer name wire
ip link set wire up
ip addr add 192.0.2.1/24 dev eth0
ip addr add 2001:db8::1/64 dev eth0 nodad
`

func via(to, gateway string) route.Route {
	return route.Route{To: netip.MustParsePrefix(to), Via: netip.MustParseAddr(gateway)}
}

func TestRouteConforms(t *testing.T) {
	to4, to6 := netip.MustParsePrefix("10.2.0.0/24"), netip.MustParsePrefix("2001:db8:2::/64")
	for name, c := range map[string]struct {
		first, changed route.Route
		twin           string
	}{
		"default":      {via("0.0.0.0/0", "192.0.2.2"), via("0.0.0.0/0", "2001:db8::2"), "default via 192.0.2.9"},
		"default IPv6": {via("::/0", "2001:db8::2"), via("::/0", "2001:db8::3"), "::/0 via 2001:db8::9"},
		"table": {
			route.Route{To: to4, Table: 5220, Link: "eth0", Source: netip.MustParseAddr("192.0.2.1"), MTU: 1400},
			route.Route{To: to4, Table: 5220, Throw: true},
			"10.2.0.0/24 dev eth0 table 5220",
		},
		"table IPv6": {
			route.Route{To: to6, Table: 220, Link: "eth0", Source: netip.MustParseAddr("2001:db8::1"), MTU: 1400},
			route.Route{To: to6, Table: 220, Throw: true},
			"2001:db8:2::/64 dev eth0 table 220",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !lab.Isolate(t, "ip") {
				return
			}
			lab.Sh(t, uplink)
			base := []engine.Resource{namespace.Lease{}}
			conformance.Run(t, conformance.Case{Kinds: kinds(), Base: base, Resource: c.changed})
			conformance.Run(t, conformance.Case{
				Kinds: kinds(), Base: base, Resource: c.first, Changed: c.changed,
				Twin: func(t *testing.T) func() string {
					lab.Sh(t, "ip route add "+c.twin+" proto static")
					return func() string { return lab.Sh(t, "ip route show table all proto static") }
				},
			})
		})
	}
}

func TestForeignRouteBesideOursSurvives(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, uplink+"ip route add default via 192.0.2.8 metric 100")
	for _, c := range []struct{ to, first, second, add, foreign string }{
		{"0.0.0.0/0", "192.0.2.2", "192.0.2.3", "prepend", "192.0.2.9"},
		{"::/0", "2001:db8::2", "2001:db8::3", "append", "2001:db8::9"},
	} {
		conformance.Apply(t, kinds(), namespace.Lease{}, via(c.to, c.first))
		lab.Sh(t, "ip route "+c.add+" "+c.to+" via "+c.foreign)
		conformance.InSync(t, kinds(), namespace.Lease{}, via(c.to, c.first))
		conformance.Refused(t, conformance.Try(t, kinds(), namespace.Lease{}, via(c.to, c.second)), engine.Conflict, "not ours")
		conformance.Apply(t, kinds())
		lab.Shows(t, "ip route; ip -6 route", "default via "+c.foreign)
		lab.Shows(t, "echo [$(ip route show table all | grep 'via "+c.first+"')]", "[]")
	}
	lab.Shows(t, "ip route", "default via 192.0.2.8")
}

func TestOwnerLeavesTheLesseesRoutes(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	gateway := namespace.Namespace{Name: "gw"}
	conformance.Apply(t, kinds(), gateway)
	lab.Sh(t, "ip -n gw route add throw 10.1.0.0/24 proto 201; ip -n gw route add throw 10.2.0.0/24 proto 202")
	conformance.Apply(t, kinds(), gateway)
	lab.Shows(t, "echo [$(ip -n gw route)]", "[throw 10.2.0.0/24 proto 202 ]")
}

func TestUnlockedMTUIsDrift(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	r := via("10.2.0.0/24", "192.0.2.2")
	r.MTU = 1400
	lab.Sh(t, uplink)
	conformance.Apply(t, kinds(), namespace.Lease{}, r)
	lab.Sh(t, "ip route change 10.2.0.0/24 via 192.0.2.2 proto 202 mtu 1400")
	conformance.Apply(t, kinds(), namespace.Lease{}, r)
	lab.Shows(t, "ip route", "mtu lock 1400")
}

func TestRouteSaysWhatItLacks(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	r := route.Route{To: netip.MustParsePrefix("10.2.0.0/24"), Link: "ipsec0"}
	conformance.Refused(t, conformance.Try(t, kinds(), r), engine.Invalid, "neither owns nor leases")
	conformance.Refused(t, conformance.Try(t, kinds(), namespace.Lease{}, r), engine.Waiting, "no link ipsec0")
	lab.Sh(t, "ip link add ipsec0 type bridge")
	conformance.Refused(t, conformance.Try(t, kinds(), namespace.Lease{}, r), engine.Waiting, "ipsec0 is not up")
	conformance.Refused(t, conformance.Try(t, kinds(), namespace.Lease{}, via("::/0", "2001:db8::2")), engine.Waiting, "no connected subnet")
}
