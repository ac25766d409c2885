package engine

import (
	"context"
	"fmt"
	"time"
)

// Phase is where a scope stands in a [Loop].
type Phase string

// The phases.
const (
	Pending  Phase = "pending" // its intent has had no pass yet
	Ready    Phase = "ready"   // a fresh observation left nothing to do
	Awaiting Phase = "waiting"
	Failing  Phase = "failed"
	Deleting Phase = "deleting"
	Kept     Phase = "kept" // not declared, and not to be removed for now
	Paused   Phase = "paused"
)

// Phases lists them all.
func Phases() []Phase { return []Phase{Pending, Ready, Awaiting, Failing, Deleting, Kept, Paused} }

// Standing is how a loop is getting on with one scope.
type Standing struct {
	Phase   Phase     `json:"phase"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Slowed names the drift that keeps coming back, if repairs are held back.
	Slowed string `json:"slowed,omitempty"`
}

// Standings reports on every scope, by name.
func (l *Loop) Standings() map[string]Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	standings := make(map[string]Standing, len(l.entries))
	for name, e := range l.entries {
		standings[name] = Standing{Phase: l.phase(e), RetryAt: e.pace.retryAt, Slowed: e.pace.slowed(time.Now())}
	}
	return standings
}

func (l *Loop) phase(e *entry) Phase {
	switch {
	case e.paused:
		return Paused
	case l.keeps(e):
		return Kept
	case e.spec.Compile == nil:
		return Deleting
	case e.settling():
		return Pending
	case e.last.has(Failed, Invalid, Conflict, Unknown):
		return Failing
	case e.last.has(Waiting), len(e.last.withheld) > 0:
		return Awaiting
	}
	return Ready
}

// Stuck returns an error if a pass has long outlived its timeout, which only
// a restart can cure.
func (l *Loop) Stuck() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, e := range l.entries {
		if e.running != nil && time.Since(e.running.began) > 2*passTimeout {
			return fmt.Errorf("a pass over %s has not ended since %s", name, e.running.began.Format(time.RFC3339))
		}
	}
	return nil
}

// SurveyError is that of the last survey, after which orphans may go unnoticed.
func (l *Loop) SurveyError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.survey
}

// Pause leaves a scope alone until [Loop.Resume]. It returns once a pass that
// is under way has ended.
func (l *Loop) Pause(ctx context.Context, scope string) error {
	var running *runningPass
	if err := l.changeScope(scope, func(e *entry) { e.paused, running = true, e.running }); err != nil || running == nil {
		return err
	}
	select {
	case <-running.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Resume ends a pause and any back-off, and asks for a pass.
func (l *Loop) Resume(scope string) error {
	return l.changeScope(scope, func(e *entry) {
		e.paused, e.pace = false, pace{}
		e.touch(time.Now())
	})
}

func (l *Loop) changeScope(scope string, fn func(*entry)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.entries[scope]
	if e == nil {
		return fmt.Errorf("there is no scope %q", scope)
	}
	fn(e)
	l.signal()
	return nil
}
