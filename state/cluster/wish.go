package cluster

import (
	"crypto/sha256"
	"fmt"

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
}

func wishOf(intent model.Intent) *wish {
	w := &wish{routers: map[string]model.Eligibility{}, byVPN: map[string]string{}}
	for router, vpns := range intent.ByRouter() {
		w.routers[router] = vpns[0].Hosts
		for _, vpn := range vpns {
			w.byVPN[vpn.Name] = router
		}
	}
	w.digest = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", w.routers)))
	return w
}

func (w *wish) has(router string) bool {
	_, wanted := w.routers[router]
	return wanted
}
