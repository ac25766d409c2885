package neutron

import (
	"context"
	"sync"
)

// flavour is what differs between a cloud on OVN and one with L3 agents: who
// this host is to the server, and what besides the server tells of its routers.
type flavour interface {
	// prepare precedes the fetch of a single run.
	prepare(ctx context.Context, onlyLook bool) error
	// follow posts hints from goroutines of running, until ctx ends.
	follow(ctx context.Context, in *inbox, running *sync.WaitGroup) error
	// look takes those hints in, and reports whether they call for a fetch.
	look(ctx context.Context, w *watch, m mail) bool

	// agent is whose routers the database is asked for. It fails while no
	// answer of the server could be trusted.
	agent() (string, error)
	// evidence weighs an empty answer by RPC, and remind may mend a false one.
	evidence() evidence
	remind()
	// departed lists the routers that are known to have left this host.
	departed() []string
	warnings() []string

	// audit adds what only this flavour can have wrong.
	audit(ctx context.Context, a *audit, c cloud) error
	close()
}
