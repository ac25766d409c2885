// Package conformance is the one suite that every kind of resource passes, on
// the real kernel or server. Call it inside a sealed lab.
package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
)

// The owner of what the suite makes.
const (
	Instance = "test"
	Scope    = "vpn/subject"
)

// Case describes a kind to the suite.
type Case struct {
	// Kinds holds the kind under test and those of Base, in order.
	Kinds []engine.Kind
	// Base is what the resource needs, such as its namespace.
	Base []engine.Resource
	// Resource is made first. Changed, if set, has its key and differs.
	Resource, Changed engine.Resource
	// Twin, if set, puts a foreign object on Resource's key, with Base in
	// place. It returns a function that describes that object as it is now.
	Twin func(t *testing.T) (describe func() string)
}

// Run shows that a resource reads back as it was made, that a second run and a
// dry run write nothing, that a change is applied, that deleting twice
// succeeds, that an orphan is collected and that a foreign twin survives.
func Run(t *testing.T, c Case) {
	t.Helper()
	key := c.Resource.Key()
	with := func(r engine.Resource) []engine.Resource { return append(slices.Clone(c.Base), r) }
	Apply(t, c.Kinds, c.Base...)

	for _, r := range []engine.Resource{c.Resource, c.Changed, c.Resource} {
		if r == nil {
			continue
		}
		planned := DryRun(t, c.Kinds, with(r)...)
		if again := DryRun(t, c.Kinds, with(r)...); again.Text(engine.Style{}) != planned.Text(engine.Style{}) {
			t.Fatalf("two dry runs differ:\n%s\n%s", planned.Text(engine.Style{}), again.Text(engine.Style{}))
		}
		applied := Apply(t, c.Kinds, with(r)...)
		if applied.Text(engine.Style{}) != planned.Text(engine.Style{}) {
			t.Fatalf("planned:\n%s\nbut applied:\n%s", planned.Text(engine.Style{}), applied.Text(engine.Style{}))
		}
		if c.Changed != nil && !slices.ContainsFunc(applied.Changes, func(s engine.Step) bool { return s.Key() == key }) {
			t.Fatalf("nothing was done for %+v", r)
		}
		InSync(t, c.Kinds, with(r)...)
	}

	twice := slices.Clone(c.Kinds)
	for i, kind := range twice {
		twice[i] = kind.Intercepted(func(op string, _ engine.Scope, _ engine.Key, call func() error) error {
			if err := call(); err != nil || op != "delete" {
				return err
			}
			return call()
		})
	}
	Apply(t, twice, c.Base...)
	InSync(t, c.Kinds, c.Base...)

	Apply(t, c.Kinds, with(c.Resource)...)
	Apply(t, twice)
	InSync(t, c.Kinds)

	if c.Twin != nil {
		twinSurvives(t, c)
	}
}

func twinSurvives(t *testing.T, c Case) {
	t.Helper()
	Apply(t, c.Kinds, c.Base...)
	describe := c.Twin(t)
	before := describe()
	plan := Try(t, c.Kinds, append(slices.Clone(c.Base), c.Resource)...)
	if len(plan.Problems) != 1 || plan.Problems[0].Type != engine.Conflict || len(plan.Changes) > 0 {
		t.Fatalf("a foreign twin must be one conflict, but:\n%s", plan.Text(engine.Style{}))
	}
	InSync(t, c.Kinds, c.Base...)
	Apply(t, c.Kinds, c.Base...)
	if after := describe(); after != before {
		t.Fatalf("the foreign twin was:\n%s\nand is:\n%s", before, after)
	}
}

// Try converges [Scope] to the resources with a new engine, and returns what
// was done. With no resources the scope is an orphan.
func Try(t *testing.T, kinds []engine.Kind, want ...engine.Resource) engine.Plan {
	t.Helper()
	return converge(t, kinds, want, engine.Options{})
}

// Apply is [Try], and fails the test at any problem.
func Apply(t *testing.T, kinds []engine.Kind, want ...engine.Resource) engine.Plan {
	t.Helper()
	plan := Try(t, kinds, want...)
	if len(plan.Problems) > 0 {
		t.Fatalf("converge:\n%s", plan.Text(engine.Style{Applied: true}))
	}
	return plan
}

// DryRun returns what [Try] would do.
func DryRun(t *testing.T, kinds []engine.Kind, want ...engine.Resource) engine.Plan {
	t.Helper()
	return converge(t, kinds, want, engine.Options{DryRun: true})
}

// InSync fails the test unless the plan is empty.
func InSync(t *testing.T, kinds []engine.Kind, want ...engine.Resource) {
	t.Helper()
	if plan := DryRun(t, kinds, want...); len(plan.Changes)+len(plan.Problems) > 0 {
		t.Fatalf("not in sync:\n%s", plan.Text(engine.Style{}))
	}
}

// Refused fails the test unless the plan has just one problem, of that type and
// with that text in it.
func Refused(t *testing.T, plan engine.Plan, as engine.ProblemType, text string) {
	t.Helper()
	if len(plan.Problems) != 1 || plan.Problems[0].Type != as || !strings.Contains(plan.Problems[0].Message, text) {
		t.Fatalf("want one %s problem with %q, but:\n%s", as, text, plan.Text(engine.Style{}))
	}
}

func converge(t *testing.T, kinds []engine.Kind, want []engine.Resource, o engine.Options) engine.Plan {
	t.Helper()
	var specs []engine.Spec
	if len(want) > 0 {
		specs = []engine.Spec{{Name: Scope, Compile: func(context.Context) (*engine.Desired, error) {
			var d engine.Desired
			for _, r := range want {
				d.Add(r)
			}
			return &d, nil
		}}}
	}
	results, err := engine.New(Instance, kinds...).Converge(t.Context(), specs, o)
	if err != nil {
		t.Fatal(err)
	}
	return engine.PlanOf(results)
}
