// Package octavia carries out what the load balancer API has stored. Of the
// controllers that share a store one leads: it places amphorae on hosts, tells each
// host what to have, hears how that went, and writes it back. It touches no host.
//
// Each step follows from what is stored and can be repeated, so there is no
// progress to save, and recovery from a crash is the ordinary start of a term.
package octavia

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
)

// Options is what a [Controller] works with.
type Options struct {
	Store    *store.Store
	Networks tenant.Networks
	Secrets  tenant.Secrets
	// Name tells people which controller this is.
	Name string
	// Host is the name of its own agent, if it has one, and Zone is that host's.
	Host, Zone string
	// Address is where other hosts can reach it, if they can. With neither this nor a host it never leads.
	Address      string
	Health       health.Settings
	Housekeeping Housekeeping
	Log          *slog.Logger
}

// Controller is a candidate for the lease, and implements [hostapi.Controller].
type Controller struct {
	o         Options
	started   time.Time
	beats     *health.Metrics
	failovers *prometheus.CounterVec
	// informed is closed once the store has been asked who leads.
	informed chan struct{}
	inform   func()

	mu      sync.Mutex
	leader  *leader // nil unless it leads
	refusal error   // what hosts are told otherwise
}

// NewController has read nothing yet.
func NewController(o Options) *Controller {
	c := &Controller{o: o, started: time.Now(), beats: health.NewMetrics(), failovers: newFailoverCounter(), informed: make(chan struct{})}
	c.inform = sync.OnceFunc(func() { close(c.informed) })
	return c
}

// Sync is answered by the leader, if this controller is that.
func (c *Controller) Sync(ctx context.Context, host string, report hostapi.Report) (*hostapi.Assignment, error) {
	select {
	case <-c.informed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	l, refusal := c.standing()
	if l == nil {
		return nil, refusal
	}
	return l.sync(ctx, host, report)
}

// Heartbeat takes a datagram. Only a leader can make anything of it.
func (c *Controller) Heartbeat(datagram []byte) {
	if l, _ := c.standing(); l != nil {
		l.health.Receive(datagram)
	}
}

// Reconsider is told that networks or secrets may have changed.
func (c *Controller) Reconsider() {
	if l, _ := c.standing(); l != nil {
		l.reconsider()
	}
}

func (c *Controller) standing() (_ *leader, refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leader, c.refusal
}

func (c *Controller) setStanding(l *leader, refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leader, c.refusal = l, refusal
	c.inform()
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
