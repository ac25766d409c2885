package ovnbalancer

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
)

// hints turns changes in the Northbound database into the scopes that they may concern.
type hints struct {
	wake       func(scope string)
	neighbours *neighbours

	mu sync.Mutex
	// addresses has, for each scope, those whose ports matter to it.
	addresses map[string][]netip.Addr
}

// Watch keeps the database monitored from its first use on, so call it before
// any. Wake must not block.
func (p *Provider) Watch(wake func(scope string)) {
	p.hints = &hints{wake: wake, neighbours: &p.neighbours, addresses: map[string][]netip.Addr{}}
	p.north.Watch = &ovsdb.Watch{Tables: northTables(), Changed: p.hints.changed, Interrupted: p.hints.wakeAll}
}

// Forget stops the hints for a scope that is gone.
func (p *Provider) Forget(scope string) {
	p.hints.mu.Lock()
	defer p.hints.mu.Unlock()
	delete(p.hints.addresses, scope)
}

// follow sets a scope's addresses, or adds to them.
func (h *hints) follow(scope string, addresses []netip.Addr, adding bool) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if adding {
		addresses = slices.Concat(addresses, h.addresses[scope])
	}
	h.addresses[scope] = slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare))
}

func (h *hints) wakeWhere(concerned func(addresses []netip.Addr) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for scope, addresses := range h.addresses {
		if concerned(addresses) {
			h.wake(scope)
		}
	}
}

func (h *hints) wakeAll() { h.wakeWhere(func([]netip.Addr) bool { return true }) }

func (h *hints) changed(was, is ovsdb.Row) {
	for _, row := range []ovsdb.Row{was, is} {
		switch row := row.(type) {
		case ovnrow.LoadBalancerRow:
			h.neighbours.rivals.changed(row.UUID)
			h.wakeOwner(row.ExternalIDs)
		case ovnrow.HealthCheck:
			h.wakeOwner(row.ExternalIDs)
		case routerPortRow:
			h.wakeAll()
		case portRow:
			h.neighbours.ports.changed(row.UUID)
			h.portChanged(row)
		}
	}
	if before, after := datapathOf(was), datapathOf(is); before.Name != after.Name ||
		slices.ContainsFunc(before.LoadBalancers, func(uuid string) bool { return !slices.Contains(after.LoadBalancers, uuid) }) {
		h.wakeAll()
	}
}

// datapathOf is zero for what is no switch and no router.
func datapathOf(row ovsdb.Row) switchRow {
	if router, is := row.(routerRow); is {
		return switchRow(router)
	}
	path, _ := row.(switchRow)
	return path
}

// wakeOwner may wake another instance's scope of the same name, at the cost of one pass.
func (h *hints) wakeOwner(externalIDs map[string]string) {
	if _, scope := ovnrow.OwnerOf(externalIDs); scope != "" {
		h.wake(scope)
	}
}

func (h *hints) portChanged(port portRow) {
	if port.Type == toRouter || port.Type == toPhysical {
		h.wakeAll()
		return
	}
	own := port.addresses()
	h.wakeWhere(func(followed []netip.Addr) bool {
		return slices.ContainsFunc(own, func(addr netip.Addr) bool {
			_, found := slices.BinarySearchFunc(followed, addr, netip.Addr.Compare)
			return found
		})
	})
}
