package file

import (
	"slices"
)

// Reader is a command that takes the input. One with subnets is the API's.
type Reader int

// The readers.
const (
	AgentReader Reader = iota
	APIReader
	HostReader // It may be given the API's own file, and has no use for the subnets.
	AnyReader
)

// checkReader refuses the sections that the reader would have to ignore.
func (l *loader) checkReader(roots []*value) {
	at := slices.IndexFunc(roots, func(root *value) bool { return root.get("subnets") != nil })
	switch {
	case at < 0 && l.options.Reader == APIReader && !l.unusable:
		roots[0].refuse("the input has no subnets, on which plumbline serve puts its load balancers")
	case l.options.Reader == HostReader:
		refuseServices(roots, "is not for a host of the API's load balancers")
	case at < 0:
	case l.options.Reader == AgentReader:
		roots[at].get("subnets").refuseKey("an input with subnets is for plumbline serve")
	default:
		refuseServices(roots, "cannot stand beside subnets")
	}
}

func refuseServices(roots []*value, why string) {
	for _, root := range roots {
		for _, key := range []string{"vpns", "loadbalancers", "metadata"} {
			if section := root.get(key); section != nil && len(section.children) > 0 {
				section.refuseKey("%s: give it a file of its own, for plumbline run", why)
			}
		}
	}
}
