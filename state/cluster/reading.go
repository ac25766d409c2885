package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// emit delivers this host's share of the latest reading. The caller holds s.mu.
func (s *Source) emit() {
	switch {
	case s.settings.none():
		r := s.latest
		r.Intent = standing{}.share(r.Intent, model.Cluster{}, nil)
		s.deliver(r)
	case s.standing != nil:
		r := s.reading()
		if err := (note{s.settings, s.ran}).write(s.instance); err != nil {
			r.Warnings = append(r.Warnings, "status will not show the cluster: "+err.Error())
		}
		s.deliver(r)
	}
}

func (s *Source) reading() model.Reading {
	r, st := s.latest, *s.standing
	withdrawn := s.overdue && s.settings.Withdraws
	if withdrawn {
		st.routers = nil
	}
	r.Intent = st.share(r.Intent, s.settings.Cluster, s.gateways)
	if s.cutOff != nil {
		r.Err, r.Usable = errors.Join(r.Err, s.cutOff), r.Usable || r.Err == nil
	}

	r.Invalid, r.Warnings = slices.Clone(r.Invalid), slices.Clone(r.Warnings)
	maps.DeleteFunc(s.reports, func(router string, _ report) bool { return !st.here(router) })
	// A gateway that the file has dropped may still run here, while its removal is held.
	maps.DeleteFunc(s.ran, func(name, router string) bool {
		_, placed := s.standing.routers[router]
		return !placed && s.standing.routers != nil || slices.ContainsFunc(r.Intent.VPNs, func(vpn model.VPN) bool { return vpn.Name == name })
	})
	routers, wanted := maps.Clone(s.ran), map[string]bool{}
	for _, g := range s.gateways {
		routers[g.Name], wanted[g.Router] = g.Router, true
		if chassis, known := st.routers[g.Router]; st.here(g.Router) {
			s.ran[g.Name] = g.Router
		} else if known && chassis == "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("no live host may take router %s", g.Router))
		} else if st.routers == nil {
			r.Invalid = append(r.Invalid, model.VPNScope(g.Name))
		}
	}
	for name, router := range routers {
		if withdrawn || st.elsewhere(router) {
			r.Moved = append(r.Moved, model.VPNScope(name), model.RouterScope(router))
		}
	}
	slices.Sort(r.Moved)
	r.Elsewhere = map[string]bool{}
	for router := range st.routers {
		if st.elsewhere(router) {
			r.Elsewhere[model.RouterScope(router)] = wanted[router]
		}
	}
	return r
}
