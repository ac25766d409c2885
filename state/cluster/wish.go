package cluster

import (
	"crypto/sha256"
	"fmt"
	"net/netip"

	"github.com/plumbline/plumbline/state/model"
)

// wish is as much of a host's intent as decides where routers go.
type wish struct {
	routers map[string]model.Eligibility
	// byVPN has the router of each VPN.
	byVPN map[string]string
	// digest is the same on hosts with the same wish. Only of those is it known
	// that they could run a router.
	digest string
	// prefixes is a digest of the routes that the host would have in OVN.
	prefixes string
	// balancers is the host's entry in [model.Declarations].
	balancers map[string]string
	// partial means that it lacks the routers of invalid VPNs, so that no absence is meant.
	partial bool
}

func wishOf(intent model.Intent) *wish {
	w := &wish{routers: map[string]model.Eligibility{}, byVPN: map[string]string{}, balancers: intent.Declared()}
	for router, vpns := range intent.ByRouter() {
		w.routers[router] = vpns[0].Hosts
		for _, vpn := range vpns {
			w.byVPN[vpn.Name] = router
		}
	}
	w.digest, w.prefixes = digestOf(w.routers), prefixesOf(intent.RouterGateways())
	return w
}

// partialWishOf agrees with no whole wish, which could otherwise retire what it lacks.
func partialWishOf(intent model.Intent) *wish {
	w := wishOf(intent)
	w.digest, w.partial = "partial-"+w.digest, true
	return w
}

func prefixesOf(gateways []model.VPN) string {
	byRouter := map[string][]netip.Prefix{}
	for _, g := range gateways {
		byRouter[g.Router] = g.PeerPrefixes()
	}
	return digestOf(byRouter)
}

func digestOf[V any](byRouter map[string]V) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", any(byRouter))))
}

func (w *wish) drops(router string) bool { return !w.partial && !w.has(router) }

func (w *wish) has(router string) bool {
	_, wanted := w.routers[router]
	return wanted
}
