package octavia

import (
	"cmp"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// instruct gives the hosts and the health manager what follows from the records and the plan.
// Failure, unless empty, is why the records cannot be read.
func (k *keeper) instruct(failure string) {
	tasks := map[string]task{}
	for _, a := range k.amphorae {
		if t := k.taskFor(a, failure); t.action > tasks[a.Host].action {
			tasks[a.Host] = t
		}
	}
	// A host may have what no record knows of: it was removed and has joined again, or the store was restored.
	if wanted := k.wanted(); len(wanted) > 0 && k.allBuilt(wanted) {
		for _, name := range k.roster.holders(k.id) {
			tasks[name] = cmp.Or(tasks[name], k.parting(wanted[0]))
		}
	}
	judged := k.amphorae
	if slices.ContainsFunc(k.wanted(), func(a record.Amphora) bool { return k.roster.condition(a.Host).Liveness == model.Silent }) {
		judged = nil
	}
	k.health.Watch(k.id, judged)
	k.roster.assign(k.id, tasks, k.LoadBalancer != nil && k.ProvisioningStatus.Pending() || !k.choosing.IsZero())
}

// taskFor takes a retired amphora off its host only once its successor can be built.
func (k *keeper) taskFor(a record.Amphora, failure string) task {
	switch {
	case k.plan != nil && k.plan.has(a.ID):
		return task{action: serve, plan: k.plan}
	case a.Unbuilt() && !k.roster.holds(a.Host, k.id):
		return task{}
	case a.Wanted() || k.plan == nil && k.lacksSuccessor(a):
		return task{action: leaveAlone, why: cmp.Or(failure, describe(k.prepared.err), "it is being read from the store")}
	case k.standsIn(a):
		return task{action: leaveAlone, why: "it is being built on another host"}
	}
	return k.parting(a)
}

// lacksSuccessor reports whether an amphora is yet to be built, which no earlier leader has got another host to begin.
func (k *keeper) lacksSuccessor(retired record.Amphora) bool {
	return slices.ContainsFunc(k.amphorae, func(a record.Amphora) bool {
		return a.Unbuilt() && (a.Host == retired.Host || !k.roster.holds(a.Host, k.id))
	})
}

// standsIn reports whether a retired amphora that worked is to go on until its successor is built. One
// of a pair cannot: its peer now speaks to the successor, so it would take the VIP.
func (k *keeper) standsIn(a record.Amphora) bool {
	successor := k.holding(a.Role)
	return a.Role == model.RoleStandalone && k.origins[a.Role] == a.Host && successor != nil && successor.Unbuilt() && !k.built(*successor)
}

// parting is the task of a host that is to have no amphora like this one.
func (k *keeper) parting(like record.Amphora) task {
	if like.IsAppliance() {
		return task{action: remove}
	} else if k.holding(record.RoleWriter) != nil {
		return task{action: leaveRows}
	}
	return task{action: clearRows}
}

func (k *keeper) sighting(a record.Amphora) sighting { return k.roster.sighting(a.Host, k.id) }

// built reports whether an amphora is as the plan has it.
func (k *keeper) built(a record.Amphora) bool {
	s := k.sighting(a)
	return k.plan != nil && k.plan.has(a.ID) && s.plan == k.plan && s.inPlace(k.plan.Revision) && s.absence() == ""
}

func (k *keeper) allBuilt(amphorae []record.Amphora) bool {
	return !slices.ContainsFunc(amphorae, func(a record.Amphora) bool { return !k.built(a) })
}

// gone reports whether a retired amphora is known to be, or its host is removed.
func (k *keeper) gone(a record.Amphora) bool {
	s := k.sighting(a)
	if s.action == serve { // The host has another of the same load balancer.
		return !s.plan.has(a.ID) && s.inPlace(s.plan.Revision)
	}
	return s.removed() || s.gone && s.action != leaveAlone
}
