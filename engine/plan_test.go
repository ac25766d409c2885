package engine

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestOnePass(t *testing.T) {
	a, b := box("a"), box("b")
	x, y := item("x", a), item("y", b)
	for name, c := range map[string]struct {
		ours, foreign, want []toy
		failing             []string
		writes              string
		problems            []string
	}{
		"containers come first, then keys in order": {want: []toy{y, x, b, a}, writes: "+a +b +x +y"},
		"a dependency outranks the order of kinds":  {want: []toy{a.behind(lamp("l")), lamp("l")}, writes: "+l +a"},
		"nothing to do":                     {ours: []toy{a, x}, want: []toy{a, x}},
		"an update in place":                {ours: []toy{a, x}, want: []toy{a.sized(2), x}, writes: "~a"},
		"the new comes before the old goes": {ours: []toy{a, x}, want: []toy{b, y}, writes: "+b +y -x -a"},
		"unless the kind is exclusive":      {ours: []toy{lamp("old")}, want: []toy{lamp("new")}, writes: "-old +new"},
		"a replacement takes along what lives on it, and nothing that only follows it": {
			ours: []toy{a, x, lamp("l").behind(a)}, want: []toy{a.shaped(2), x, lamp("l").behind(a)}, writes: "-x -a +a +x",
		},
		"the obsolete goes before what it lives on is replaced": {ours: []toy{a, x}, want: []toy{a.shaped(2)}, writes: "-x -a +a"},
		"what has outlived its container is made again":         {ours: []toy{x}, want: []toy{a, x}, writes: "-x +a +x"},
		"a foreign twin blocks only its dependents": {
			foreign: []toy{a}, want: []toy{a, b, x, y}, writes: "+b +y", problems: []string{"conflict: box a exists and is not ours"},
		},
		"a failure blocks only its dependents": {
			want: []toy{a, b, x, y}, failing: []string{"apply box a"}, writes: "+b +y", problems: []string{"failed: create box a: no apply"},
		},
		"the old stays if the new fails": {
			ours: []toy{a, x}, want: []toy{a, item("z", a)}, failing: []string{"apply item z"}, problems: []string{"failed: create item z"},
		},
		"the old stays if the new is blocked": {
			ours: []toy{a}, foreign: []toy{b}, want: []toy{b}, problems: []string{"conflict: box b"},
		},
		"a container stays if its contents do": {
			ours: []toy{a, b, x, y}, failing: []string{"delete item y"}, writes: "-x", problems: []string{"failed: delete item y"},
		},
		"a replacement that cannot delete does not create": {
			ours: []toy{a}, want: []toy{a.shaped(2)}, failing: []string{"delete box a"}, problems: []string{"failed: replace box a"},
		},
		"unknown is not absent, and keeps what may contain it": {
			ours: []toy{a, x, lamp("l")}, want: []toy{b, y}, failing: []string{"observe item"}, writes: "-l +b", problems: []string{"unknown: item: no observe"},
		},
		"a key wanted twice":    {want: []toy{b, a, a}, problems: []string{"invalid: box a is wanted twice"}},
		"a dangling dependency": {ours: []toy{b}, want: []toy{x}, problems: []string{"invalid: item x needs box a, which nothing makes"}},
		"a cycle":               {want: []toy{a.behind(x), x, b}, problems: []string{"invalid: box a depends on itself"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.put("s", c.ours...)
			w.put("", c.foreign...)
			w.failing(c.failing...)
			w.converge(t, Options{DryRun: true}, specOf("s", c.want...))
			w.wrote(t)

			hasProblems(t, w.converge(t, Options{}, specOf("s", c.want...)), c.problems...)
			w.wrote(t, strings.Fields(c.writes)...)
		})
	}
}

func TestAHeldKeyIsNeitherMadeNorRemoved(t *testing.T) {
	w := newWorld()
	w.put("s", box("there").sized(7))
	plan := w.converge(t, Options{}, Spec{Name: "s", Compile: func(context.Context) (*Desired, error) {
		d := &Desired{}
		d.Hold(box("there").Key(), errors.New("cannot tell"))
		d.Hold(box("absent").Key(), Waiting.Errorf("not yet"))
		d.Add(item("x", box("there")))
		d.Add(item("y", box("absent")))
		return d, nil
	}})
	hasProblems(t, plan, "unknown: box there: cannot tell", "waiting: box absent: not yet")
	w.wrote(t, "+x")
}

func TestAReportedProblemHindersNothing(t *testing.T) {
	w := newWorld()
	plan := w.converge(t, Options{}, Spec{Name: "s", Compile: func(context.Context) (*Desired, error) {
		d := &Desired{}
		d.Report(Invalid.Errorf("the earlier intent stays"))
		d.Add(box("a"))
		return d, nil
	}})
	hasProblems(t, plan, "invalid: the earlier intent stays")
	w.wrote(t, "+a")
}

func TestAPinnedResourceStays(t *testing.T) {
	w := newWorld()
	w.put("s", item("x", box("a")))
	w.things[box("a").Key()] = thing{toy: box("a"), owner: "s", pinned: "holds a cat"}
	hasProblems(t, w.converge(t, Options{}), "conflict: box a holds a cat")
	w.wrote(t, "-x")
}

func TestADiffThatSurvivesIsReportedByItsField(t *testing.T) {
	w := newWorld()
	w.setHook(func(_ context.Context, _, call string) error {
		if call == "observe box" {
			w.put("s", box("a").sized(1))
		}
		return nil
	})
	hasProblems(t, w.converge(t, Options{}, specOf("s", box("a").sized(2))), "failed: box a does not converge: after 3 rounds size is still 1")
	w.wrote(t, "~a", "~a", "~a")
}
