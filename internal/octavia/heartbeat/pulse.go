package heartbeat

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// repairTime is how long an agent has to mend an amphora before its beats tell of a fault.
	repairTime = 10 * time.Second

	// A query costs far more than a beat, so many load balancers, or one with many
	// members, are asked less often than they beat.
	queryPace, memberPace = 25 * time.Millisecond, 2 * time.Millisecond
	// partPace keeps the parts of a large reading from filling the receiver's buffer.
	partPace = time.Millisecond

	shortestInterval = 100 * time.Millisecond
)

// pulse beats for the amphorae that one load balancer has here. A beat never waits
// long for the data plane: it repeats the last answer.
type pulse struct {
	*Sender
	id      string
	ask     Ask
	boot    string
	running *sync.WaitGroup

	query    chan answer // not nil while one is under way
	last     answer
	amphorae map[string]*vitals // as of the last answer
}

type answer struct {
	model.LoadBalancerStatus
	subject      Subject
	began, ended time.Time
}

// vitals is what there is to say of one amphora.
type vitals struct {
	parts []Beat // none if its status is not known
	sent  int    // how many datagrams have had a part of these
	down  time.Time
	fault string
}

func (p *pulse) keep(ctx context.Context) {
	orders, _ := p.current()
	// The first pause is by chance, so that a host's beats are spread over the interval.
	for pause := rand.N(max(orders.Interval, shortestInterval)); wait.For(ctx, pause); {
		orders, _ = p.current()
		began, interval, subject := time.Now(), max(orders.Interval, shortestInterval), orders.Subjects[p.id]
		if p.query == nil && p.due(subject, len(orders.Subjects)) {
			p.begin(ctx, subject)
		}
		p.await(ctx, interval/4)
		for _, id := range subject.Amphorae {
			p.beat(ctx, id)
		}
		pause = interval - time.Since(began)
	}
}

func (p *pulse) due(subject Subject, subjects int) bool {
	members := 0
	for _, pool := range p.last.Pools {
		members += len(pool.Members)
	}
	for _, id := range subject.Amphorae {
		if v := p.amphorae[id]; v == nil || !v.down.IsZero() {
			return true
		}
	}
	return subject.Revision != p.last.subject.Revision ||
		time.Since(p.last.began) >= max(queryPace*time.Duration(subjects), memberPace*time.Duration(members))
}

func (p *pulse) begin(ctx context.Context, subject Subject) {
	query, began := make(chan answer, 1), time.Now()
	p.query = query
	p.running.Go(func() {
		status := p.ask(ctx, p.id)
		query <- answer{status, subject, began, time.Now()}
	})
}

// await takes the answer of a query that is under way, if that comes in time.
func (p *pulse) await(ctx context.Context, patience time.Duration) {
	if p.query == nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(patience):
	case p.last = <-p.query:
		before := p.amphorae
		p.query, p.amphorae = nil, map[string]*vitals{}
		for _, id := range p.last.subject.Amphorae {
			p.amphorae[id] = p.examine(id, cmp.Or(before[id], &vitals{}).down)
		}
	}
}

// examine is given since when every answer has found the amphora down, if the last did.
func (p *pulse) examine(id string, down time.Time) *vitals {
	a := p.last
	amphora, built := a.Amphorae[id]
	if !a.Provider.Capabilities().Amphorae { // The ID is that of the duty to write its rows.
		amphora.Status, built = model.Active, true
	}
	if a.Unknown || !built {
		return &vitals{}
	}
	v := &vitals{}
	if ailment := a.ailmentOf(amphora); ailment != "" {
		// One slow answer is not enough, however long it took.
		if v.down = cmp.Or(down, a.ended); a.began.Sub(v.down) >= repairTime {
			v.fault = plainFault(ailment)
		}
		amphora.Stats = nil // What does not answer is missing from them, and would come back as new traffic.
	}
	reading := Reading{Revision: a.subject.Revision, Boot: p.boot, State: amphora.Status, OperatingStatus: a.OperatingStatus}
	v.parts = split(reading, a.LoadBalancerStatus, amphora.Stats)
	return v
}

// ailmentOf is empty for an amphora that serves all of its listeners, or is ready to.
func (a answer) ailmentOf(amphora model.AmphoraStatus) string {
	if amphora.Status == model.Down {
		return cmp.Or(amphora.Reason, "it is down")
	} else if len(a.Amphorae) == 0 || amphora.Status != model.Active || a.Revision != a.subject.Revision {
		return "" // A change that is under way has its own time to bring its listeners up.
	}
	for _, listener := range a.Listeners {
		if listener.OperatingStatus == model.OperatingError {
			return cmp.Or(a.Reason, "a listener is not being served")
		}
	}
	return ""
}

// beat sends all the parts of a new reading, and after that one at a time, in case any was lost.
func (p *pulse) beat(ctx context.Context, id string) {
	v := cmp.Or(p.amphorae[id], &vitals{})
	for {
		b := emptyBeat()
		if len(v.parts) > 0 {
			b = v.parts[v.sent%len(v.parts)]
		}
		b.ID, b.Fault = id, v.fault
		p.send(ctx, b)
		if v.sent++; v.sent >= len(v.parts) || !wait.For(ctx, partPace) {
			return
		}
	}
}
