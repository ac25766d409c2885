package engine

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

const testResync = time.Minute

// looping runs a loop over a new world, in fake time, for the length of test.
func looping(t *testing.T, test func(t *testing.T, w *world, l *Loop, stop func())) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld()
		l := w.engine().NewLoop(testResync, func(Report) {})
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			l.Run(ctx)
		}()
		stop := func() { cancel(); <-ended }
		defer stop()
		test(t, w, l, stop)
	})
}

func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func hasPhase(t *testing.T, l *Loop, scope string, want Phase) {
	t.Helper()
	if got := l.Standings()[scope].Phase; got != want {
		t.Errorf("%s is %q, want %q", scope, got, want)
	}
}

func TestAnEventRepairsAtOnceAndAResyncWithoutOne(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		l.Declare([]Spec{specOf("s", box("a"))}, collectAll)
		elapse(breath)
		w.wrote(t, "+a")
		hasPhase(t, l, "s", Ready)

		w.remove(box("a"))
		l.Wake("s")
		elapse(0)
		w.wrote(t, "+a")

		w.remove(box("a"))
		elapse(testResync)
		w.wrote(t, "+a")

		before := w.roundsOf("s")
		if elapse(10 * testResync); w.roundsOf("s")-before != 10 {
			t.Errorf("%d passes in ten idle periods", w.roundsOf("s")-before)
		}
	})
}

func TestAnEventDuringAPassEarnsExactlyOneMore(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.put("s", box("a"))
		w.setHook(func(context.Context, string, string) error { time.Sleep(10 * time.Millisecond); return nil })
		l.Declare([]Spec{specOf("s", box("a"))}, collectAll)
		for range 20 {
			elapse(time.Millisecond)
			l.Wake("s")
		}
		if elapse(time.Second); w.roundsOf("s") != 2 {
			t.Errorf("%d passes, want 2", w.roundsOf("s"))
		}
	})
}

func TestOnlyAChangedRevisionGetsAPass(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		l.Declare([]Spec{specOf("s", box("a")), specOf("t", box("b"))}, collectAll)
		elapse(0)
		before := w.roundsOf("t")
		edited := specOf("s", box("a").sized(2))
		edited.Revision++
		l.Declare([]Spec{edited, specOf("t", box("b"))}, collectAll)
		if elapse(time.Second); !w.has(box("a").sized(2)) || w.roundsOf("t") != before {
			t.Error("the edit was missed, or the other scope was disturbed")
		}
	})
}

func TestFailuresBackOffDespiteEventsUntilNewIntent(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		attempts := 0
		w.setHook(func(_ context.Context, _, call string) error {
			if call != "apply box a" {
				return nil
			}
			attempts++
			return errors.New("no")
		})
		l.Declare([]Spec{specOf("s", box("a"), lamp("l"))}, collectAll)
		for range 3000 {
			l.Wake("s")
			elapse(100 * time.Millisecond)
		}
		// Eight doublings reach the limit after a minute; then one or so a minute.
		if attempts < 11 || attempts > 16 {
			t.Errorf("%d attempts in five minutes", attempts)
		}
		hasPhase(t, l, "s", Failing)

		w.remove(lamp("l"))
		l.Wake("s")
		elapse(breath)
		w.wrote(t, "+l", "+l") // The scope's other resources are not held back.

		mended := specOf("s", box("b"), lamp("l"))
		mended.Revision++
		l.Declare([]Spec{mended}, collectAll)
		elapse(0)
		w.wrote(t, "+b")
	})
}

func TestWaitingHoldsUpNoRepair(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		l.Declare([]Spec{{Name: "s", Revision: 1, Compile: func(context.Context) (*Desired, error) {
			d := &Desired{}
			d.Add(box("a"))
			d.Hold(lamp("l").Key(), Waiting.Errorf("not yet"))
			return d, nil
		}}}, collectAll)
		elapse(10 * time.Minute)
		hasPhase(t, l, "s", Awaiting)
		w.remove(box("a"))
		l.Wake("s")
		elapse(breath)
		w.wrote(t, "+a", "+a")
	})
}

func TestFiveRepairsAreSparedAndAFightIsSlowed(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		l.Declare([]Spec{specOf("s", box("a"))}, collectAll)
		repairedAtOnce := func() bool {
			w.remove(box("a"))
			l.Wake("s")
			elapse(2 * breath)
			return w.has(box("a"))
		}
		elapse(breath)
		for i := range sparedRepairs {
			if !repairedAtOnce() || l.Standings()["s"].Slowed != "" {
				t.Fatalf("repair %d was not spared", i+1)
			}
		}

		repairs := 0
		for range 5 * time.Minute / (2 * breath) {
			if repairedAtOnce() {
				repairs++
			}
		}
		if slowed := l.Standings()["s"].Slowed; repairs < 10 || repairs > 16 || slowed != "create box a" {
			t.Errorf("%d repairs in a fight of five minutes, reported as %q", repairs, slowed)
		}

		if elapse(3 * time.Minute); l.Standings()["s"].Slowed != "" || !repairedAtOnce() || !repairedAtOnce() {
			t.Error("the fight is over, but still held against the scope")
		}
	})
}

func TestOrphansStayUntilTheyMayBeCollected(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.put("old", box("a"))
		elapse(2 * testResync)
		l.Declare([]Spec{specOf("new", box("a"))}, collectNone)
		elapse(2 * testResync)
		w.wrote(t)
		hasPhase(t, l, "old", Kept)

		l.Declare([]Spec{specOf("new", box("a"))}, collectAll)
		elapse(2 * breath)
		w.wrote(t, "-a", "+a")
		hasPhase(t, l, "old", "")
	})
}

func TestAnEvictedOrphanGoesWhileTheOthersAreKept(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.put("moved", box("a"))
		w.put("doubtful", box("b"))
		elapse(2 * testResync)
		l.Declare(nil, collectNone, "moved")
		elapse(2 * breath)
		w.wrote(t, "-a")
		hasPhase(t, l, "doubtful", Kept)
	})
}

func TestProvisionalIntentChangesNothingThatItWouldShrink(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.put("s", box("a"), lamp("l"))
		specs := []Spec{specOf("s", box("a").sized(2)), specOf("t", box("b"))}
		specs[0].Provisional, specs[1].Provisional = true, true
		l.Declare(specs, collectNone)
		elapse(time.Hour)
		w.wrote(t, "+b")

		specs[0].Provisional = false
		l.Declare(specs, collectAll)
		elapse(0)
		w.wrote(t, "-l", "~a")
	})
}

func TestADependentFollowsItsProvider(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.put("", box("shared"))
		l.Declare([]Spec{tenant(), specOf("z-host", box("shared"))}, collectAll)
		elapse(5 * time.Minute)
		hasPhase(t, l, "tenant", Awaiting)

		w.remove(box("shared"))
		l.Wake("z-host")
		elapse(3 * breath)
		w.wrote(t, "+shared", "+l")
	})
}

func TestAnEventOvertakesAResyncOfAll(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		var specs []Spec
		for i := range 1000 {
			specs = append(specs, specOf(fmt.Sprint(i)))
		}
		l.Declare(append(specs, specOf("s", box("a"))), collectAll)
		elapse(time.Second)
		w.setHook(func(context.Context, string, string) error { time.Sleep(10 * time.Millisecond); return nil })
		l.Resync()
		w.remove(box("a"))
		elapse(time.Millisecond)
		l.Wake("s")
		if elapse(150 * time.Millisecond); !w.has(box("a")) {
			t.Error("the repair queued behind the resync")
		}
	})
}

func TestAPausedScopeIsLeftAlone(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		w.setHook(func(context.Context, string, string) error { time.Sleep(time.Second); return nil })
		l.Declare([]Spec{specOf("s", box("a"))}, collectAll)
		elapse(0)
		if err := l.Pause(t.Context(), "s"); err != nil || !w.has(box("a")) {
			t.Fatalf("the pause did not wait for the pass: %v", err)
		}
		w.remove(box("a"))
		l.Wake("s")
		if elapse(time.Hour); w.has(box("a")) || l.Resume("s") != nil || l.Resume("other") == nil {
			t.Fatal("the paused scope was repaired, or the wrong one could be resumed")
		}
		elapse(10 * time.Second)
		w.wrote(t, "+a", "+a")
	})
}

func TestTendingGetsThePassThatItAsksFor(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, _ func()) {
		l.Declare([]Spec{{Name: "s", Revision: 1, Compile: func(context.Context) (*Desired, error) {
			d := &Desired{}
			d.TendWith(func(context.Context) time.Duration { return time.Duration(3-w.roundsOf("s")) * 100 * time.Millisecond })
			return d, nil
		}}}, collectAll)
		if elapse(time.Second); w.roundsOf("s") != 3 {
			t.Errorf("%d passes, want 3", w.roundsOf("s"))
		}
	})
}

func TestStoppingFinishesAReplacement(t *testing.T) {
	looping(t, func(t *testing.T, w *world, l *Loop, stop func()) {
		w.put("s", box("a"))
		w.setHook(func(ctx context.Context, _, _ string) error { time.Sleep(100 * time.Millisecond); return ctx.Err() })
		l.Declare([]Spec{specOf("s", box("a").shaped(2))}, collectAll)
		elapse(450 * time.Millisecond)
		w.wrote(t, "-a")
		stop()
		w.wrote(t, "+a")
	})
}

func collectAll(string) bool  { return true }
func collectNone(string) bool { return false }
