//go:build bench

package serve_test

import (
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// onEachStore gives measure a controller that has settled.
func onEachStore(t *testing.T, measure func(c *serve.Controller, store string)) {
	for _, store := range []string{"SQLite", "MariaDB"} {
		t.Run(store, func(t *testing.T) {
			if !lab.Isolate(t, "haproxy") {
				return
			}
			s := serve.NewBridgedSite(t)
			if store == "MariaDB" {
				s.OnMariaDB("127.0.0.1:3306")
			} else { // The lab's /var/lib is in memory, where a sync costs nothing.
				s.Flags = []string{"--store", s.Dir + "/store.db"}
			}
			c := s.Serve("9876")
			time.Sleep(3 * time.Second)
			measure(c, store)
		})
	}
}

func TestBenchPostToServing(t *testing.T) {
	onEachStore(t, func(c *serve.Controller, store string) {
		var times []time.Duration
		for range 15 {
			began := time.Now()
			lb := c.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.LANMember))
			c.Must(c.UntilServing(lb.URL(), 5*time.Millisecond))
			times = append(times, time.Since(began))
			c.Await(lb.Path(), "ACTIVE")
			time.Sleep(300 * time.Millisecond)
		}
		if lab.Figure("POST to first answer, "+store, "%s", lab.Spread(times)); lab.Median(times) > time.Second {
			c.Error("the target is 1 s")
		}
	})
}

func TestBenchManyAtOnce(t *testing.T) {
	onEachStore(t, func(c *serve.Controller, store string) {
		times := map[int][]time.Duration{}
		for range 3 {
			for _, count := range []int{20, 200} {
				times[count] = append(times[count], createAtOnce(c, count))
				time.Sleep(3 * time.Second) // The kernel is still freeing namespaces.
			}
		}
		lab.Figure("20 at once, "+store, "%s", lab.Spread(times[20]))
		lab.Figure("200 at once, "+store, "%s", lab.Spread(times[200]))
		ratio := float64(lab.Median(times[200])) / float64(lab.Median(times[20]))
		if lab.Figure("200 against 20, "+store, "%.1f times", ratio); ratio > 12 {
			c.Error("the target is 12 times")
		}
	})
}

// createAtOnce times them until all are ACTIVE and have answered, and then deletes them.
func createAtOnce(c *serve.Controller, count int) time.Duration {
	all, began := make([]serve.Object, count), time.Now()
	var posts errgroup.Group
	for n := range all {
		posts.Go(func() error {
			_, err := c.Call("POST", serve.Root+"loadbalancers", serve.Web(serve.LANMember), &all[n])
			return err
		})
	}
	c.Must(posts.Wait())
	for _, lb := range all {
		for c.Do("GET", lb.Path(), "").Provisioning == "PENDING_CREATE" {
			time.Sleep(20 * time.Millisecond)
		}
		_, err := c.Ask(lb.URL(), serve.Patience)
		c.Must(err)
	}
	took := time.Since(began)
	for _, lb := range all {
		c.Do("DELETE", lb.Path()+"?cascade=true", "")
	}
	for _, lb := range all {
		c.Await(lb.Path(), "DELETED")
	}
	return took
}
