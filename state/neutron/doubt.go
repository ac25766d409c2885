package neutron

import (
	"cmp"
	"slices"
	"time"
)

const (
	// noticedWithin is how long a server that keeps up with OVN takes to hear of an agent.
	noticedWithin = 2 * time.Second
	// doubtFor allows for a server that does not.
	doubtFor = time.Minute
)

// doubt decides when an empty answer by RPC may remove gateways. Each process
// of the server answers so from its start until the agent's keys in OVN next
// change. It is pure: the caller brings the time, and reminds the server of
// the agent for as long as the doubt stands.
type doubt struct {
	standing bool
	since    time.Time
	believed bool     // there has been an answer beyond doubt
	hosted   []string // its routers
	named    []string // those that the server's notices have named since

	gaveIn time.Time // when only the passing of time ended a doubt
}

// evidence is what OVN says of an empty answer; see [l3Flavour.evidence] for a cloud without it.
type evidence int

const (
	agrees      evidence = iota // it wants no VPN port here
	contradicts                 // it wants some, as it also does for a service without connections
	silent                      // it cannot be asked, or does not show the agent
)

func (d *doubt) weigh(answer []string, ovn evidence, now time.Time) {
	unchanged := d.believed && len(d.hosted)+len(d.named) == 0
	patience := noticedWithin
	if !d.believed || slices.ContainsFunc(d.hosted, func(router string) bool { return !slices.Contains(d.named, router) }) {
		patience = doubtFor
	}
	switch {
	case len(answer) > 0, ovn == agrees:
		*d = doubt{believed: true, hosted: answer}
	case unchanged:
	case ovn == contradicts && now.Sub(cmp.Or(d.since, now)) >= patience:
		if *d = (doubt{believed: true}); patience == doubtFor {
			d.gaveIn = now
		}
	case ovn == silent:
		d.standing, d.since = true, time.Time{}
	default:
		d.standing, d.since = true, cmp.Or(d.since, now)
	}
}

// restart is for a server that did not answer: it may be a new process when it next does.
func (d *doubt) restart() { d.since = time.Time{} }

// overruled reports whether an empty answer was lately believed against all evidence.
func (d *doubt) overruled(now time.Time) bool { return now.Sub(d.gaveIn) < doubtFor }
