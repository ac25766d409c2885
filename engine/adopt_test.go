package engine

import (
	"strings"
	"testing"
)

func TestAdoption(t *testing.T) {
	a, light := box("a"), lamp("l")
	x, y := item("x", a), item("y", a)
	for name, c := range map[string]struct {
		stock, foreign, want []toy
		options              Options
		adopts               bool
		failing              []string
		steps, writes        string
		problems             []string
	}{
		"without it, one conflict says how": {
			stock: []toy{a, x}, want: []toy{a, x}, problems: []string{"conflict: box a exists and is not ours; it is the stock agent's, and --adopt"},
		},
		"it marks, updates and completes": {
			adopts: true, stock: []toy{a, x}, want: []toy{a, x.sized(2), y}, steps: "adopt a, adopt x, create y", writes: "~a ~x +y",
		},
		"a dry run shows the same, also when it would audit": {
			adopts: true, options: Options{DryRun: true, Audit: true},
			stock: []toy{a, x}, want: []toy{a, x.sized(2), y}, steps: "adopt a, adopt x, create y",
		},
		"what is not wanted is not adopted": {adopts: true, stock: []toy{a}, want: []toy{light}, steps: "create l", writes: "+l"},
		"nothing is adopted while anything is blocked": {
			adopts: true, stock: []toy{a, x}, foreign: []toy{y}, want: []toy{a, x, y},
			problems: []string{"conflict: item y exists and is not ours", "waiting: what the stock agent runs"},
		},
		"nor after a failure": {
			adopts: true, stock: []toy{a, y}, want: []toy{a, x, y}, failing: []string{"apply item x"},
			steps: "adopt a", writes: "~a", problems: []string{"failed: create item x"},
		},
		"an audit is silent on what only we do": {options: Options{DryRun: true, Audit: true}, stock: []toy{a, x}, want: []toy{a, x, light}},
		"and names drift": {
			options: Options{DryRun: true, Audit: true}, stock: []toy{a, x}, want: []toy{a, x.sized(2), y, light}, steps: "update x, create y",
		},
		"but judges no other scope so": {options: Options{DryRun: true, Audit: true}, want: []toy{a, light}, steps: "create a, create l"},
		"and never adopts":             {options: Options{Audit: true}, stock: []toy{a}, want: []toy{a}, problems: []string{"conflict: box a"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.put("", c.foreign...)
			for _, theirs := range c.stock {
				w.things[theirs.Key()] = thing{toy: theirs, stock: true}
			}
			w.failing(c.failing...)
			spec := specOf("s", c.want...)
			spec.Adopts = c.adopts
			plan := w.converge(t, c.options, spec)

			var steps []string
			for _, step := range plan.Changes {
				steps = append(steps, string(step.Action)+" "+step.Name)
			}
			if got := strings.Join(steps, ", "); got != c.steps {
				t.Errorf("the steps are %q, want %q", got, c.steps)
			}
			w.wrote(t, strings.Fields(c.writes)...)
			hasProblems(t, plan, c.problems...)
		})
	}
}
