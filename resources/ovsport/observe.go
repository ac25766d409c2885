package ovsport

import (
	"context"
	"net"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

type handler struct{ *Switches }

func (h handler) Survey(ctx context.Context, instance string) ([]engine.Mark, error) {
	scopes, err := rundir.Scopes(instance)
	if err != nil {
		return nil, err
	}
	var marks []engine.Mark
	var endpoints []string
	for _, scope := range scopes {
		noted, err := h.recall(note{Instance: instance, Scope: scope})
		if err != nil {
			return nil, err
		}
		for _, e := range noted {
			marks = append(marks, engine.Mark{Scope: scope, Key: leftoverNote(e.Endpoints).Key()})
			endpoints = append(endpoints, e.Endpoints)
		}
	}
	slices.Sort(endpoints)
	endpoints = slices.Compact(endpoints)
	for _, endpoint := range endpoints {
		var ports []portRow
		ours := ovsdb.Includes("external_ids", map[string]string{mark.InstanceKey: instance})
		if h.at(endpoint).transact(ctx, ovsdb.Select(&ports, ours)) != nil {
			continue // The scopes that have noted it will report that.
		}
		for _, port := range ports {
			if scope := mark.InExternalIDs(port.ExternalIDs).Scope; scope != "" {
				// A scope that has lost its note learns from the first where to look.
				marks = append(marks,
					engine.Mark{Scope: scope, Key: leftoverNote(endpoint).Key()},
					engine.Mark{Scope: scope, Key: Port{Name: port.Name}.Key()})
			}
		}
	}
	return marks, nil
}

func (h handler) Observe(ctx context.Context, s engine.Scope, want []Port) ([]engine.Found[Port], error) {
	h.watcher.follow(s.Instance)
	noted, err := h.recall(note(mark.Of(s)))
	if err != nil {
		return nil, err
	}
	var all []engine.Found[Port]
	seen := map[string]bool{} // Port rows by UUID, since two endpoints may be one database
	for _, endpoint := range endpointsToAsk(s, want, noted) {
		db := h.at(endpoint)
		names, err := db.namesToRead(ctx, s, want)
		if err != nil {
			return nil, err
		}
		inUse := slices.ContainsFunc(want, func(p Port) bool { return p.Endpoint == endpoint })
		for _, name := range names {
			r, err := db.read(ctx, name)
			if err != nil {
				return nil, err
			}
			if !r.exist() || r.port.UUID != "" && seen[r.port.UUID] {
				continue
			}
			seen[r.port.UUID], inUse = true, true
			wanted := only(slices.DeleteFunc(slices.Clone(want), func(p Port) bool { return p.Name != name }))
			found, err := r.describe(s, Port{Name: name, Endpoint: endpoint}, wanted, slices.Contains(noted, db.entry()))
			if err != nil {
				return nil, err
			}
			all = append(all, found)
		}
		if !inUse && slices.ContainsFunc(noted, at(endpoint)) {
			all = append(all, engine.Found[Port]{Value: leftoverNote(endpoint)})
		}
	}
	return all, nil
}

// endpointsToAsk puts the wanted ones first.
func endpointsToAsk(s engine.Scope, want []Port, noted []entry) []string {
	var endpoints []string
	add := func(endpoint string) {
		if !slices.Contains(endpoints, endpoint) {
			endpoints = append(endpoints, endpoint)
		}
	}
	for _, p := range want {
		add(p.Endpoint)
	}
	for _, e := range noted {
		add(e.Endpoints)
	}
	for _, key := range s.Marked(kindName) {
		if endpoint, isNote := endpointIn(key); isNote {
			add(endpoint)
		}
	}
	return endpoints
}

func (db server) namesToRead(ctx context.Context, s engine.Scope, want []Port) ([]string, error) {
	own, err := db.portsOf(ctx, mark.Of(s))
	var names []string
	for _, port := range own {
		names = append(names, port.Name)
	}
	for _, p := range want {
		if p.Endpoint == db.endpoint {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// describe completes a port that has its name and endpoint. Want is zero if
// none of that name is wanted.
func (r rows) describe(s engine.Scope, p, want Port, noted bool) (engine.Found[Port], error) {
	foreign := r.foreignTo(s)
	p.Bridge, p.ids, p.adoptable = r.bridge.Name, r.iface.ExternalIDs, r.isStock(want.OVNPort)
	if foreign != "" && !p.adoptable {
		return engine.Found[Port]{Value: p, Foreign: foreign}, nil
	}
	if p.adoptable {
		p.OVNPort = want.OVNPort
	} else if p.ids[boundKey] != "" {
		p.OVNPort = p.ids[ifaceIDKey]
		p.MAC, _ = net.ParseMAC(p.ids[attachedMACKey]) // Diff reads the text.
	}
	p.Link = r.deviceOf(s)
	p.internal = p.Link != engine.Key{}
	ifindex, err := ifindexOf(p.Name)
	p.flaws = r.flaws(mark.Of(s), p, ifindex)
	if !noted && !p.adoptable {
		p.flaws = append(p.flaws, engine.Change{Field: "noted endpoint", New: p.Endpoint})
	}
	return engine.Found[Port]{Value: p, Foreign: foreign, Adoptable: p.adoptable, Pinned: r.pinned()}, err
}

func (handler) Diff(have, want Port) []engine.Change {
	var changes engine.Changes
	changes.Compare("bridge", have.Bridge, want.Bridge, engine.InPlace)
	changes.Compare("endpoint", have.Endpoint, want.Endpoint, engine.Recreate)
	return slices.Concat(changes, bindingChanges(have, want), have.flaws)
}
