package host

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
)

// Controller is one in the host's own process.
type Controller interface {
	hostapi.Controller
	// Heartbeat takes a datagram.
	Heartbeat(datagram []byte)
}

// dialer returns a client for the controller at a HOST:PORT.
type dialer = func(ctx context.Context, address string) (*hostapi.Client, error)

// Own links a host to the controller of its own process and, while that is a standby, to the leader that it names.
func Own(host string, controller Controller, dial dialer) []Link {
	leader := &toLeader{dial: dial}
	return []Link{inProcess{host, controller, leader}, leader}
}

type inProcess struct {
	host       string
	controller Controller
	leader     *toLeader
}

func (inProcess) String() string { return "this controller" }

func (l inProcess) Route() heartbeat.Route { return heartbeat.Route{InProcess: l.controller.Heartbeat} }

func (l inProcess) Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	a, err := l.controller.Sync(ctx, l.host, report)
	// A controller that has lost its store does not know, and the last leader is the best guess.
	if standby, is := errors.AsType[hostapi.Standby](err); is && standby.Leader != "" || err == nil {
		l.leader.named.Store(standby.Leader)
	}
	return a, err
}

type toLeader struct {
	dial    dialer
	named   atomic.Value // its address, or nothing
	client  *hostapi.Client
	address string // of that client
}

// String is empty while no other controller is known to lead.
func (l *toLeader) String() string {
	address, _ := l.named.Load().(string)
	return address
}

func (l *toLeader) Route() heartbeat.Route { return heartbeat.Route{Address: l.address} }

func (l *toLeader) Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	address := l.String()
	if address == "" {
		return nil, errors.New("no other controller leads")
	} else if address != l.address {
		client, err := l.dial(ctx, address)
		if err != nil {
			return nil, err
		}
		l.client, l.address = client, address // The last one's connection ends for idleness.
	}
	a, _, err := l.client.Sync(ctx, report)
	return a, err
}
