package engine

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOrphansAreCollectedAndOthersAreNot(t *testing.T) {
	w := newWorld()
	w.put("gone", box("a"), item("x", box("a")))
	w.put("", box("foreign"))
	hasProblems(t, w.converge(t, Options{}))
	w.wrote(t, "-x", "-a")
}

func TestAFailedSurveyIsReportedAndStopsNoScope(t *testing.T) {
	w := newWorld()
	w.failing("survey box")
	if _, err := w.engine().Converge(t.Context(), []Spec{specOf("s", box("a"))}, Options{}); err == nil {
		t.Error("the failure was hidden")
	}
	w.wrote(t, "+a")
}

func TestAScopeFailsAlone(t *testing.T) {
	w := newWorld()
	w.put("unsure", box("kept"))
	plan := w.converge(t, Options{},
		Spec{Name: "panics", Compile: func(context.Context) (*Desired, error) { panic("oops") }},
		Spec{Name: "unsure", Compile: func(context.Context) (*Desired, error) { return nil, errors.New("no facts") }},
		Spec{Name: "tends", Compile: func(context.Context) (*Desired, error) {
			d := &Desired{}
			d.TendWith(func(context.Context) time.Duration { panic("ouch") })
			return d, nil
		}},
		specOf("well", box("a")))
	hasProblems(t, plan, "failed: internal error: oops", "failed: internal error: ouch", "unknown: no facts")
	w.wrote(t, "+a")
}

func TestHungScopesDelayNoOtherForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := newWorld(), time.Now()
		var specs []Spec
		for i := range cap(newPool().working) * 2 {
			specs = append(specs, Spec{Name: fmt.Sprint("hung", i), Compile: func(ctx context.Context) (*Desired, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}})
		}
		plan := w.converge(t, Options{Progress: func(r Result, _, _ int) {
			if r.Scope == "well" && time.Since(began) > 2*stallAfter {
				t.Errorf("the healthy scope took %s", time.Since(began))
			}
		}}, append(specs, specOf("well", box("a")))...)
		if w.wrote(t, "+a"); len(plan.Problems) != len(specs) {
			t.Errorf("%d scopes timed out, want %d", len(plan.Problems), len(specs))
		}
	})
}

func tenant() Spec {
	spec := specOf("tenant", lamp("l").behind(box("shared")))
	spec.After = []string{"z-host"}
	return spec
}

func TestAScopeAwaitsWhatAnotherProvides(t *testing.T) {
	host := specOf("z-host", box("shared"))
	w := newWorld()
	hasProblems(t, w.converge(t, Options{DryRun: true}, host, tenant()))
	hasProblems(t, w.converge(t, Options{Only: []string{"tenant"}}, host, tenant()), "waiting: lamp l waits for box shared")

	w.failing("apply box shared")
	hasProblems(t, w.converge(t, Options{}, host, tenant()), "waiting: lamp l waits for box shared", "failed: create box shared")
	w.wrote(t)

	w.failing()
	hasProblems(t, w.converge(t, Options{}, host, tenant()))
	w.wrote(t, "+shared", "+l")
}

func TestAKeyPassesFromAnOrphanToItsSuccessorInOneRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld()
		w.put("old", box("a"))
		w.setHook(func(_ context.Context, scope, _ string) error {
			if scope == "old" {
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		hasProblems(t, w.converge(t, Options{}, specOf("new", box("a"))))
		w.wrote(t, "-a", "+a")
	})
}
