package host

import (
	"context"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/wait"
)

const (
	// A leader that is this late with its answer may hang, so the others are asked too.
	lateAfter = hostapi.Hold + 500*time.Millisecond
	// A controller that has failed is asked again soon at first, and then at this pace.
	retryEvery   = 250 * time.Millisecond
	farewellTime = time.Second
)

// answer is the outcome of one call.
type answer struct {
	link       int
	assignment *hostapi.Assignment
	err        error
}

// converse keeps one exchange going after another.
func (s *Source) converse(ctx context.Context) {
	leader := 0
	for ctx.Err() == nil {
		if got, ok := s.exchange(ctx, leader); ok {
			leader = got.link
			s.accept(got)
			s.awaitDelivery(ctx, got.assignment)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTime)
	defer cancel()
	report := s.currentReport()
	report.Stopping = true
	_, _ = s.o.Links[leader].Sync(ctx, report) // A leader that misses it takes the silence for a failure.
}

// awaitDelivery spares the leader a report that would only bring the same assignment
// again. It gives up in time for a busy host not to look dead.
func (s *Source) awaitDelivery(ctx context.Context, a *hostapi.Assignment) {
	for limit := time.After(hostapi.Hold); a != nil && s.currentReport().Version != a.Version; {
		select {
		case <-s.news:
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Source) currentReport() hostapi.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.report
	report.Run, report.Machine = s.beats.RunID(), s.machine
	return report
}

func (s *Source) accept(got answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if got.assignment != nil || time.Since(s.heard) >= outageAfter {
		wait.Nudge(s.poke)
	}
	if s.heard = time.Now(); got.assignment != nil {
		s.assigned = got.assignment
	}
	if clear(s.failures); s.assigned != nil {
		s.beats.Obey(s.assigned.Heartbeat, s.o.Links[got.link].Route())
	}
}

func (s *Source) noteFailure(got answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[got.link] = got.err
}

// exchange asks until a leader answers or ctx ends. It begins with a long poll of
// the last leader. Once that fails or is late, it asks every controller at a pace
// of its own, so that one which hangs keeps nobody from finding the next leader.
func (s *Source) exchange(ctx context.Context, leader int) (_ answer, ok bool) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, pauses := make(chan answer), make([]time.Duration, len(s.o.Links))
	call := func(callCtx context.Context, link int, long bool) {
		pause := pauses[link]
		calls.Go(func() {
			if pause > 0 && !wait.For(ctx, pause) {
				return
			}
			got, report := answer{link: link}, s.currentReport()
			report.Wait = long
			got.assignment, got.err = s.o.Links[link].Sync(callCtx, report)
			select {
			case answers <- got:
			case <-ctx.Done():
			}
		})
	}
	askOthers := sync.OnceFunc(func() {
		for link := range s.o.Links {
			if link != leader {
				call(ctx, link, false)
			}
		}
	})

	// Only the long poll is cut short for news, so that a stream of them cannot keep an assignment out.
	poll, cut := context.WithCancel(ctx)
	defer cut()
	call(poll, leader, true)
	for news, late, polling := s.news, time.After(lateAfter), true; ; {
		select {
		case <-ctx.Done():
			return answer{}, false
		case <-news:
			news = nil
			cut()
		case <-late:
			askOthers()
		case got := <-answers:
			wasCut := polling && got.link == leader && poll.Err() != nil
			if got.link == leader {
				news, polling = nil, false
			}
			if got.err == nil && (got.assignment != nil || !wasCut) {
				return got, true
			} else if !wasCut {
				s.noteFailure(got)
				pauses[got.link] = min(max(2*pauses[got.link], 5*time.Millisecond), retryEvery)
				askOthers()
			}
			call(ctx, got.link, false)
		}
	}
}
