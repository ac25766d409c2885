package health

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// cloud is a manager and real senders, on synctest's clock. Only the data planes and the network are made up.
type cloud struct {
	t        *testing.T
	settings Settings
	metrics  *Metrics
	hosts    map[string]*machine
	records  map[string][]record.Amphora // by load balancer
	depose   func()

	mu       sync.Mutex // also for the machines
	leader   *Manager
	verdicts map[string][]Condition // all that each load balancer has been woken for
}

// machine is a host. Its amphorae are named LOADBALANCER@HOST.
type machine struct {
	kill func()

	cutOff, deaf bool // it reaches no controller; its datagrams do not
	lose         func() bool
	sent         [][]byte
	key          heartbeat.Key
	queries      int
	queryTime    time.Duration
	status       map[string]*model.LoadBalancerStatus
}

// simulate runs a test in a cloud that has been well for a while. Each of the
// load balancers is NAME:HOST or NAME:HOST,HOST, and :HOST is an idle host.
func simulate(t *testing.T, settings Settings, loadBalancers string, test func(*cloud)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{t: t, settings: settings, metrics: NewMetrics(), hosts: map[string]*machine{}, records: map[string][]record.Amphora{}, verdicts: map[string][]Condition{}}
		for text := range strings.FieldsSeq(loadBalancers) {
			lb, hosts, _ := strings.Cut(text, ":")
			for i, host := range strings.Split(hosts, ",") {
				c.place(lb, host, []model.State{model.Active, model.Standby}[i])
			}
		}
		c.elect()
		for _, host := range slices.Sorted(maps.Keys(c.hosts)) {
			c.start(host)
			time.Sleep(settings.Interval / time.Duration(len(c.hosts)))
		}
		time.Sleep(2 * settings.Timeout)
		test(c)
	})
}

func (c *cloud) place(lb, host string, state model.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hosts[host] == nil {
		c.hosts[host] = &machine{status: map[string]*model.LoadBalancerStatus{}}
	}
	if lb == "" {
		return
	}
	id := lb + "@" + host
	c.records[lb] = append(c.records[lb], record.Amphora{ID: id, Host: host, Status: record.AmphoraAllocated})
	c.hosts[host].status[lb] = &model.LoadBalancerStatus{
		Provider: model.ProviderAmphora, OperatingStatus: model.OperatingOnline,
		Amphorae:  map[string]model.AmphoraStatus{id: {Status: state, Stats: map[string]model.Statistics{"listener": {}}}},
		Listeners: map[string]model.ListenerStatus{"listener": {OperatingStatus: model.OperatingOnline}},
	}
}

// elect begins a term.
func (c *cloud) elect() {
	if c.depose != nil {
		c.depose()
	}
	var m *Manager
	m = newManager(Options{Settings: c.settings, Metrics: c.metrics, Log: slog.New(slog.DiscardHandler), Wake: func(lb string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, a := range c.records[lb] {
			c.verdicts[a.ID] = append(c.verdicts[a.ID], m.Verdict(a.ID).Condition)
		}
	}})
	m.takeKey(secret.New("root"))
	for lb, records := range c.records {
		m.Watch(lb, records)
	}
	c.with(func() { c.leader = m })
	var ctx context.Context
	ctx, c.depose = context.WithCancel(c.t.Context())
	go m.Run(ctx)
}

func (c *cloud) with(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// start runs a host's agent, which calls once a second.
func (c *cloud) start(name string) {
	h, sender := c.hosts[name], heartbeat.NewSender(slog.New(slog.DiscardHandler))
	ctx, kill := context.WithCancel(c.t.Context())
	h.kill = kill
	go sender.Run(ctx, func(ctx context.Context, lb string) (status model.LoadBalancerStatus) {
		var delay time.Duration
		c.with(func() {
			h.queries++
			status, delay = *h.status[lb], h.queryTime
			status.Amphorae, status.Listeners = maps.Clone(status.Amphorae), maps.Clone(status.Listeners)
		})
		wait.For(ctx, delay)
		return status
	})
	route := heartbeat.Route{InProcess: func(datagram []byte) {
		c.with(func() {
			if h.sent = append(h.sent, datagram); !h.cutOff && !h.deaf && (h.lose == nil || !h.lose()) {
				c.leader.Receive(datagram)
			}
		})
	}}
	go func() {
		for pause := time.Duration(0); wait.For(ctx, pause); pause = time.Second {
			c.with(func() {
				if !h.cutOff {
					c.leader.Called(name, sender.RunID())
					orders := c.leader.Orders(name)
					h.key = orders.Key
					sender.Obey(orders, route)
				}
			})
		}
	}()
}

func (c *cloud) cutOff(off bool, hosts string) {
	for host := range strings.FieldsSeq(hosts) {
		c.with(func() { c.hosts[host].cutOff = off })
	}
}

// edit changes what the data plane says of an amphora.
func (c *cloud) edit(amphora string, change func(*model.LoadBalancerStatus, *model.AmphoraStatus)) {
	lb, host, _ := strings.Cut(amphora, "@")
	c.with(func() {
		status := c.hosts[host].status[lb]
		own := status.Amphorae[amphora]
		change(status, &own)
		status.Amphorae[amphora] = own
	})
}

func (c *cloud) crash(amphora string) {
	c.edit(amphora, func(lb *model.LoadBalancerStatus, a *model.AmphoraStatus) {
		lb.OperatingStatus, a.Status, a.Reason = model.OperatingError, model.Down, "HAProxy is not running"
	})
}

func (c *cloud) repair(amphora string) {
	c.edit(amphora, func(lb *model.LoadBalancerStatus, a *model.AmphoraStatus) {
		lb.OperatingStatus, a.Status, a.Reason = model.OperatingOnline, model.Active, ""
	})
}

// expect lets time pass, and then checks which amphorae are in a condition.
func (c *cloud) expect(after time.Duration, condition Condition, want string) {
	c.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	c.check(fmt.Sprint("in condition ", condition), want, func(id string) bool { return c.leader.Verdict(id).Condition == condition })
}

// expectEver checks which have been in it at any time.
func (c *cloud) expectEver(after time.Duration, condition Condition, want string) {
	c.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	c.check(fmt.Sprint("ever in condition ", condition), want, func(id string) bool { return slices.Contains(c.verdicts[id], condition) })
}

func (c *cloud) check(what, want string, fits func(amphora string) bool) {
	c.t.Helper()
	var found []string
	c.with(func() {
		for _, a := range slices.Concat(slices.Collect(maps.Values(c.records))...) {
			if fits(a.ID) {
				found = append(found, a.ID)
			}
		}
	})
	if slices.Sort(found); strings.Join(found, " ") != want {
		c.t.Fatalf("%s: %q, want %q", what, found, want)
	}
}

func (c *cloud) expectUntroubled(after time.Duration) {
	c.t.Helper()
	c.expectEver(after, Failed, "")
	c.expectEver(0, Stopped, "")
}

func (c *cloud) expectReason(amphora, want string) {
	c.t.Helper()
	if got := c.leader.Verdict(amphora).Reason; got != want {
		c.t.Errorf("the reason is %q, want %q", got, want)
	}
}

// captured returns all that a host has sent, and its present key.
func (c *cloud) captured(host string) (sent [][]byte, key heartbeat.Key) {
	c.with(func() { sent, key = slices.Clone(c.hosts[host].sent), c.hosts[host].key })
	return sent, key
}
