package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestThePlanReadsFieldByField(t *testing.T) {
	w := newWorld()
	w.put("s", box("a").sized(1), box("b").shaped(1), item("x", box("b")), lamp("old").sized(4))
	w.put("", lamp("taken\x1b[2J"))
	plan := w.converge(t, Options{DryRun: true},
		specOf("s", box("a").sized(2), box("b").shaped(2), item("x", box("b")), box("c").sized(3)), specOf("t", lamp("taken\x1b[2J")))

	const want = `s
  - lamp old  # no longer declared
        size = 4
  ~ box a
        size = 1 -> 2
-/+ box b  # its shape is 1
        shape = 1 -> 2  # forces replacement
  + box c
        size = 3
-/+ item x  # it lives on box b

! conflict t: "lamp taken\x1b[2J exists and is not ours"

Plan: 1 to create, 1 to update, 2 to replace, 1 to delete. 1 problem.
`
	if diff := cmp.Diff(want, plan.Text(Style{})); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(plan.Text(Style{Colour: true}), "\x1b[32m  +\x1b[0m box c") {
		t.Error("a creation is not green")
	}
}

func TestJSONListsAreNeverNull(t *testing.T) {
	for want, specs := range map[string][]Spec{
		`{"changes":[],"problems":[]}`: nil,
		`{"changes":[{"action":"create","kind":"box","name":"a","scope":"s","fields":[]}],"problems":[]}`: {specOf("s", box("a"))},
	} {
		if got, err := json.Marshal(newWorld().converge(t, Options{DryRun: true}, specs...)); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
