package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/wait"
)

// Outcome is what an operator's order has done.
type Outcome struct {
	Chassis string `json:"chassis"` // the host that the order was about
	// Moved names the routers that have another host now.
	Moved []string `json:"moved"`
	// Stranded names those of a drained host that no other may take.
	Stranded []string `json:"stranded"`
}

// Move places a router, named as such or by one of its VPNs, on a host. Without
// one it takes the best other host.
func (s *Source) Move(ctx context.Context, name, hostName string) (Outcome, error) {
	return s.order(ctx, func(sc *scheduler) (*host, error) {
		router := name
		if !sc.wish.has(router) {
			router = sc.wish.byVPN[name]
		}
		if router == "" {
			return nil, fmt.Errorf("the file has no router %q, and no VPN of that name on a router", name)
		}
		to, err := sc.destination(router, hostName)
		if err == nil && sc.ledger.Routers[router] != to.Chassis {
			sc.place(router, to, reasonMove)
		}
		return to, err
	})
}

func (s *scheduler) destination(router, hostName string) (*host, error) {
	if hostName == "" {
		others := slices.DeleteFunc(s.allowedAmong(s.candidates(), router), func(h *host) bool { return h.Chassis == s.ledger.Routers[router] })
		if len(others) == 0 {
			return nil, fmt.Errorf("no other live host may take router %s", router)
		}
		return leastLoaded(others), nil
	}
	to, err := s.hosts.named(hostName)
	switch {
	case err != nil:
		return nil, err
	case s.unfit(to) != "":
		return nil, fmt.Errorf("%s %s", hostName, s.unfit(to))
	case !s.allows(router, to):
		return nil, fmt.Errorf("%s is not among the chassis and availability_zones that the file allows for router %s", hostName, router)
	}
	return to, nil
}

// Drain moves every router off a host, by default this one, and keeps it empty
// until [Source.Undrain].
func (s *Source) Drain(ctx context.Context, hostName string) (Outcome, error) {
	return s.order(ctx, func(sc *scheduler) (*host, error) {
		h, err := sc.hosts.named(cmp.Or(hostName, s.resident.chassis))
		if err == nil && !h.drained {
			h.drained, sc.ledger.Drained[h.Chassis] = true, time.Now().UTC().Format(time.RFC3339)
		}
		sc.schedule(false)
		return h, err
	})
}

// Undrain lets a host take routers again. None moves back.
func (s *Source) Undrain(ctx context.Context, hostName string) (Outcome, error) {
	return s.order(ctx, func(sc *scheduler) (*host, error) {
		h, err := sc.hosts.named(cmp.Or(hostName, s.resident.chassis))
		if err == nil {
			h.drained = false
			delete(sc.ledger.Drained, h.Chassis)
		}
		return h, err
	})
}

// order has a scheduler edit the latest ledger, once this host knows the others.
// The edit returns the host that it was about.
func (s *Source) order(ctx context.Context, edit func(*scheduler) (*host, error)) (Outcome, error) {
	for {
		outcome, err := s.tryOrder(ctx, edit)
		if !errors.Is(err, errTooSoon) || !wait.For(ctx, 100*time.Millisecond) {
			return outcome, err
		}
	}
}

var errTooSoon = errors.New("the daemon has only just joined the cluster")

func (s *Source) tryOrder(ctx context.Context, edit func(*scheduler) (*host, error)) (Outcome, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	w, err := s.readyForOrders()
	if err != nil {
		return Outcome{}, err
	}
	members, err := s.resident.db.Members(ctx)
	if err != nil {
		return Outcome{}, err
	}
	s.resident.members = members
	var sc *scheduler
	var subject *host
	if err := s.resident.amend(ctx, func(ledger ovn.Ledger) (err error) {
		sc = s.resident.scheduler(ledger, w)
		subject, err = edit(sc)
		return err
	}); err != nil {
		return Outcome{}, err
	}
	s.journal.decided(sc)

	outcome := Outcome{Chassis: subject.Chassis}
	for _, p := range sc.placements {
		outcome.Moved = append(outcome.Moved, p.router)
	}
	for _, router := range slices.Sorted(maps.Keys(sc.ledger.Routers)) {
		if subject.drained && sc.ledger.Routers[router] == subject.Chassis {
			outcome.Stranded = append(outcome.Stranded, router)
		}
	}
	return outcome, nil
}

func (s *Source) readyForOrders() (*wish, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.settings.none():
		return nil, errors.New("this host is not part of a cluster: its file names no ovn.northbound")
	case s.cutOff != nil:
		return nil, s.cutOff
	case s.wish == nil && s.latest.Err != nil:
		return nil, errors.New("the daemon has read no valid file yet")
	case s.resident == nil || s.wish == nil || !s.resident.knowsOthers(s.resident.now()):
		return nil, errTooSoon
	}
	return s.wish, nil
}

// named finds a host by its chassis, or else by its host name.
func (r roster) named(name string) (*host, error) {
	if h := r[name]; h != nil {
		return h, nil
	}
	hosts := slices.DeleteFunc(slices.Collect(maps.Values(r)), func(h *host) bool { return h.Hostname != name })
	switch len(hosts) {
	case 0:
		return nil, fmt.Errorf("the cluster has no host %q; plumbline status lists them", name)
	case 1:
		return hosts[0], nil
	}
	return nil, fmt.Errorf("%d hosts are named %q: name the chassis", len(hosts), name)
}
