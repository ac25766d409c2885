package ike

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
)

const (
	// Of two ends that notice at the same moment that a tunnel is down, the one
	// with the higher address gives the other this long to initiate.
	courtesy = 150 * time.Millisecond
	// A peer that ends an SA may be about to make the next, as when it
	// reauthenticates. And a listing can miss a child that a rekey is moving.
	afterLoss = 2 * courtesy
	// A peer that has begun to negotiate gets this long for each next step.
	peersTurn = time.Second
	// How soon to look again at a negotiation of ours, while it is young.
	glance = 50 * time.Millisecond

	retryFirst = 250 * time.Millisecond
	retryLimit = 30 * time.Second
	// A tunnel that has stayed up this long has earned a fresh start.
	stableAfter = 10 * time.Second
	// How often a name is looked up again while its tunnel is down.
	resolveEvery = 5 * time.Second
)

// tender brings one gateway's tunnels up and keeps them single. A daemon's own
// start and close actions are not used: they give up after a refusal, and
// chase each other when both ends have them.
type tender struct {
	scope engine.Scope

	mu      sync.Mutex
	tunnels map[string]*tunnel
	handed  atomic.Pointer[view]
}

// view is what a daemon had at one moment.
type view struct {
	at       time.Time
	stamps   map[string]stamp
	sas      map[string][]SA // no entry if they could not be listed
	timedOut bool
}

func look(session Session, stamps map[string]stamp) *view {
	v := &view{stamps: stamps, sas: map[string][]SA{}}
	for name, st := range stamps {
		if sas, err := session.SAs(st.Connection); err == nil {
			v.sas[name] = sas
		} else if v.timedOut = errors.Is(err, context.DeadlineExceeded); v.timedOut {
			break
		}
	}
	v.at = time.Now()
	return v
}

// handOver spares the tending that follows a pass a look of its own.
func (dr *Driver) handOver(s engine.Scope, v *view) {
	dr.mu.Lock()
	defer dr.mu.Unlock()
	if t := dr.tenders[s.Name]; t != nil {
		t.handed.Store(v)
	}
}

// tunnel is the recent past of one connection. Losing it costs one early retry.
type tunnel struct {
	loaded string // tells one load of the connection from the next

	upSince     time.Time
	missing     int       // children without an SA, when last seen
	since       time.Time // when that number changed
	lost        bool      // it had all its SAs before
	attempts    int
	lastAttempt time.Time
	untried     []Child // what the last attempt has yet to get to

	twinsSince   time.Time
	twinsDropped time.Time // when we last ended any; zero if the tunnel has been down since
}

// soonest collects the shortest of several delays.
type soonest time.Duration

func (s *soonest) by(d time.Duration) {
	if d > 0 && (*s == 0 || d < time.Duration(*s)) {
		*s = soonest(d)
	}
}

// tend leaves a failure to the next pass, whose observation will report it.
func (t *tender) tend(ctx context.Context, b Backend, wanted []Connection) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = process.TrimLog(t.scope, b.Process())

	if len(wanted) == 0 {
		return 0
	}
	session := b.Session(ctx, t.scope)
	defer session.Close()
	seen := t.handed.Swap(nil)
	if seen == nil || time.Since(seen.at) > glance {
		stamps, err := readStamps(t.scope)
		if err != nil {
			return 0
		}
		seen = look(session, stamps)
	}

	tunnels := map[string]*tunnel{}
	for _, conn := range wanted {
		if st, known := seen.stamps[conn.Name], t.tunnels[conn.Name]; known != nil && known.loaded == st.Key.Salt && st.Listing != "" {
			tunnels[conn.Name] = known
		} else if st.Listing != "" {
			tunnels[conn.Name] = &tunnel{loaded: st.Key.Salt}
		}
	}
	t.tunnels = tunnels

	var again soonest
	for _, conn := range wanted {
		sas, listed := seen.sas[conn.Name]
		if tunnels[conn.Name] == nil || !listed && len(seen.sas) == 0 && !seen.timedOut {
			continue // With the daemon gone, the next pass has more to do than this.
		} else if !listed {
			again.by(peersTurn)
			continue
		}
		delay, err := tunnels[conn.Name].tend(session, conn, sas, time.Now())
		if again.by(delay); err != nil {
			again.by(peersTurn)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return time.Duration(again)
}

func (t *tunnel) tend(v Session, conn Connection, sas []SA, now time.Time) (time.Duration, error) {
	var again soonest
	delay, err := t.dropTwins(v, conn, sas, now)
	if again.by(delay); err != nil {
		return 0, err
	}

	installed := installedOf(sas)
	missing := slices.DeleteFunc(slices.Clone(conn.Children), func(ch Child) bool {
		return slices.ContainsFunc(installed, func(sa ChildSA) bool { return sa.Name == ch.Name })
	})
	t.note(len(missing), now)
	if conn.PeerName != "" && len(missing) > 0 {
		again.by(resolveEvery)
	}
	if missing = slices.DeleteFunc(missing, func(ch Child) bool { return !ch.Initiates }); len(missing) > 0 {
		delay, err = t.bringUp(v, conn, sas, missing, now)
		again.by(delay)
	}
	return time.Duration(again), err
}

func (t *tunnel) note(missing int, now time.Time) {
	if missing != t.missing || t.since.IsZero() {
		t.missing, t.since = missing, now
	}
	switch {
	case missing == 0 && t.upSince.IsZero():
		t.upSince, t.untried = now, nil
	case missing > 0 && !t.upSince.IsZero():
		if now.Sub(t.upSince) >= stableAfter {
			t.attempts = 0
		}
		t.upSince, t.twinsDropped, t.lost = time.Time{}, time.Time{}, true
	}
}

func (t *tunnel) bringUp(v Session, conn Connection, sas []SA, missing []Child, now time.Time) (time.Duration, error) {
	if slices.ContainsFunc(sas, func(sa SA) bool { return sa.Phase == Connecting && sa.Initiator || sa.established() && sa.Busy }) {
		// The daemon repeats its request by itself, and no event tells of a refusal.
		return min(max(now.Sub(t.lastAttempt), glance), retryLimit/6), nil
	}
	t.untried = slices.DeleteFunc(t.untried, func(ch Child) bool { return !slices.Contains(childNames(missing), ch.Name) })
	if len(t.untried) > 0 && slices.ContainsFunc(sas, SA.established) {
		return t.initiateNext(v, conn, now)
	}
	strangers, err := v.Strangers()
	if err != nil {
		return 0, err
	}

	wait := time.Duration(0)
	peerIsAtIt := func(sa SA) bool { return !sa.Initiator && sa.RemoteHost == conn.Remote.String() && sa.Age < 60 }
	if slices.ContainsFunc(slices.Concat(sas, strangers), peerIsAtIt) {
		wait = peersTurn
	} else if conn.yields() {
		wait = courtesy
	}
	due := t.since.Add(wait)
	if t.lost {
		due = due.Add(afterLoss)
	}
	if retry := t.lastAttempt.Add(min(retryFirst<<min(max(t.attempts-3, 0), 10), retryLimit) + wait); t.attempts > 0 && retry.After(due) {
		due = retry
	}
	if left := due.Sub(now); left > 0 {
		return left, nil
	}

	t.attempts, t.untried = t.attempts+1, missing
	return t.initiateNext(v, conn, now)
}

func (t *tunnel) initiateNext(v Session, conn Connection, now time.Time) (time.Duration, error) {
	n := min(cmp.Or(conn.AtOnce, len(t.untried)), len(t.untried))
	next := t.untried[:n]
	t.untried, t.lastAttempt = t.untried[n:], now
	for _, ch := range next {
		if err := v.Initiate(conn.Name, ch.Name); err != nil {
			return 0, err
		}
	}
	return glance, nil
}

// yields picks one of the two ends, by what both of them know.
func (c Connection) yields() bool {
	ours := c.Local
	if id, err := netip.ParseAddr(c.LocalID); err == nil {
		ours = id // Behind NAT, that is the address which the peer sees.
	}
	return !ours.IsValid() || ours.Compare(c.Remote) > 0
}
