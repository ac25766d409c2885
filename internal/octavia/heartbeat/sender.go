package heartbeat

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Sender beats for the amphorae of one host, from the start of its agent to the end.
type Sender struct {
	run     string
	log     *slog.Logger
	ordered chan struct{}

	mu     sync.Mutex
	orders Orders
	route  Route

	// sending keeps datagrams in the order of their numbers.
	sending  sync.Mutex
	seq      uint64
	socket   socket
	complain time.Time // when a failure may next be logged
}

// NewSender has no orders yet.
func NewSender(log *slog.Logger) *Sender {
	return &Sender{run: rand.Text(), log: log, ordered: make(chan struct{}, 1)}
}

// RunID tells this sender from earlier ones of its host. A leader gives each a key
// of its own, since each counts its datagrams from 1.
func (s *Sender) RunID() string { return s.run }

// Obey replaces the orders and the route, and does not block.
func (s *Sender) Obey(orders Orders, route Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders, s.route = orders, route
	wait.Nudge(s.ordered)
}

func (s *Sender) current() (Orders, Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.orders, s.route
}

// Ask queries the data plane of a load balancer. It may take its time.
type Ask func(ctx context.Context, loadBalancer string) model.LoadBalancerStatus

// Run sends beats until ctx ends.
func (s *Sender) Run(ctx context.Context, ask Ask) {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, a reboot only loses some counts.
	var running sync.WaitGroup
	defer s.socket.close()
	defer running.Wait()
	pulses := map[string]context.CancelFunc{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.ordered:
		}
		orders, _ := s.current()
		for id, stop := range pulses {
			if _, wanted := orders.Subjects[id]; !wanted {
				stop()
				delete(pulses, id)
			}
		}
		for id := range orders.Subjects {
			if pulses[id] == nil {
				ctx, stop := context.WithCancel(ctx)
				pulses[id] = stop
				p := &pulse{Sender: s, id: id, ask: ask, boot: strings.TrimSpace(string(boot)), running: &running}
				running.Go(func() { p.keep(ctx) })
			}
		}
	}
}

func (s *Sender) send(ctx context.Context, b Beat) {
	s.sending.Lock()
	defer s.sending.Unlock()
	orders, route := s.current()
	s.seq++
	b.Seq = s.seq
	datagram, err := orders.Key.Encode(b)
	if err == nil {
		err = s.socket.send(ctx, datagram, orders, route)
	}
	if err != nil && ctx.Err() == nil && time.Now().After(s.complain) {
		s.complain = time.Now().Add(time.Minute)
		s.log.Warn("heartbeats cannot be sent", "error", err)
	}
}
