package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/plumbline/plumbline/state/octavia/heartbeat"
	"github.com/plumbline/plumbline/state/octavia/hostapi"
)

// Link is a host's way to one controller.
type Link interface {
	fmt.Stringer
	// Sync is that of [hostapi.Controller]. It gives up soon on a controller that hangs.
	Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error)
	// Route is how heartbeats reach it.
	Route() heartbeat.Route
}

// Controller is one in the host's own process.
type Controller interface {
	hostapi.Controller
	// Heartbeat takes a datagram.
	Heartbeat(datagram []byte)
}

// errUnused is the error of a link that leads nowhere for now, which is no fault.
var errUnused = errors.New("not in use")

// InProcess links a host to the controller of its own process.
func InProcess(host string, controller Controller) Link { return inProcess{host, controller} }

type inProcess struct {
	host       string
	controller Controller
}

func (inProcess) String() string { return "this controller" }

func (l inProcess) Route() heartbeat.Route { return heartbeat.Route{InProcess: l.controller.Heartbeat} }

func (l inProcess) Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	return l.controller.Sync(ctx, l.host, report)
}
