//go:build bench

package hosts_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestBenchLostHost times how long a killed host's load balancers are away, with the default settings.
func TestBenchLostHost(t *testing.T) {
	for _, b := range []struct {
		name    string
		options options
		singles int
		runs    int
	}{
		{"one", options{}, 1, 5},
		{"twenty", options{}, 20, 3},
		{"one on OVN", options{ovn: true}, 1, 3},
		{"one with the leader", options{converged: true}, 1, 5},
	} {
		t.Run(b.name, func(t *testing.T) {
			c := newCluster(t, b.options)
			if c == nil {
				return
			}
			var times []time.Duration
			for range b.runs {
				times = append(times, c.timeLoss(b.singles))
			}
			if lab.Figure("lost host, "+b.name, "%s", lab.Spread(times)); slices.Max(times) > 10*time.Second {
				t.Error("the target is 10 s")
			}
		})
	}
}

// timeLoss gives a host that many singles, kills it, and returns when the last of them answered again.
func (c *cluster) timeLoss(singles int) time.Duration {
	lost := c.hosts[0]
	if c.converged {
		leader := c.leader()
		lost, c.api = c.hosts[slices.Index(c.controllers, leader)], c.other(leader)
		c.api.HTTP.CloseIdleConnections() // They lead to the machine as it was before it was killed.
	}
	var all []*balancer
	for _, h := range c.without(lost) {
		c.operate("drain", h.Name)
	}
	for range singles {
		all = append(all, c.single())
	}
	for _, h := range c.without(lost) {
		c.operate("undrain", h.Name)
	}
	c.settle([]*host{lost}, all...)
	time.Sleep(timeout + rand.N(time.Second)) // anywhere between two beats

	began := time.Now()
	lost.kill()
	var asking errgroup.Group
	for _, lb := range all {
		asking.Go(func() error { return c.UntilServing(lb.URL(), 50*time.Millisecond) })
	}
	c.Must(asking.Wait())
	took := time.Since(began)

	c.settle(c.without(lost), all...)
	c.reboot(lost)
	c.awaitHosts("hv1 alive, hv2 alive, hv3 alive")
	c.deleteAll(c.hosts, all...)
	return took
}
