package iptables

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
)

func TestMain(m *testing.M) { lab.Main(m) }

// The names and marks of a lessee, spelled out since they must never change.
const (
	chainIn   = "PL-0c633a4003-in"
	signature = `-m comment --comment "plumbline:test/lessee"`
	firstJump = `-m comment --comment "plumbline:test/lessee first" -j ` + chainIn
)

const (
	dropTelnet = "-p tcp -m tcp --dport 23 -j DROP"
	dropClear  = "-s 10.1.0.0/24 -d 10.2.0.0/24 ! -o ipsec0 -j DROP"
)

// bench is a lab whose iptables programs are those of one back end, and log
// their runs.
type bench struct {
	*testing.T
	kinds []engine.Kind
	log   string
}

func onBothBackEnds(t *testing.T, test func(b bench)) {
	for _, backEnd := range []string{"nft", "legacy"} {
		t.Run(backEnd, func(t *testing.T) { on(t, backEnd, test) })
	}
}

func on(t *testing.T, backEnd string, test func(b bench)) {
	if !lab.Isolate(t, "ip", "xtables-"+backEnd+"-multi") {
		return
	}
	dir := t.TempDir()
	b := bench{t, []engine.Kind{namespace.Kind(), namespace.LeaseKind(), Kind()}, filepath.Join(dir, "log")}
	for _, family := range []string{"iptables", "ip6tables"} {
		for _, name := range []string{family, family + "-save", family + "-restore"} {
			wrapper := fmt.Sprintf("#!/bin/sh\necho %s >>%s\nexec xtables-%s-multi %[1]s \"$@\"\n", name, b.log, backEnd)
			if err := os.WriteFile(filepath.Join(dir, name), []byte(wrapper), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	test(b)
}

func filter(rules ...string) Table {
	return Table{Name: "filter", Chains: []Chain{{Name: "in", From: []string{"INPUT"}, First: true, Rules: rules}}}
}

// leased adds the lease by which a scope finds its chains on the host.
func leased(want []engine.Resource) []engine.Resource { return append(want, namespace.Lease{}) }

func (b bench) apply(want ...engine.Resource) engine.Plan {
	b.Helper()
	return conformance.Apply(b.T, b.kinds, leased(want)...)
}

func (b bench) try(want ...engine.Resource) engine.Plan {
	b.Helper()
	return conformance.Try(b.T, b.kinds, leased(want)...)
}

func (b bench) dryRun(want ...engine.Resource) engine.Plan {
	b.Helper()
	return conformance.DryRun(b.T, b.kinds, leased(want)...)
}

func (b bench) inSync(want ...engine.Resource) {
	b.Helper()
	conformance.InSync(b.T, b.kinds, leased(want)...)
}

// applyAs converges another scope and returns how many steps that took.
func (b bench) applyAs(scope string, want Table) int {
	b.Helper()
	spec := engine.Spec{Name: scope, Compile: func(context.Context) (*engine.Desired, error) {
		var d engine.Desired
		d.Add(want)
		return &d, nil
	}}
	results, err := engine.New(conformance.Instance, b.kinds...).Converge(b.Context(), []engine.Spec{spec}, engine.Options{Only: []string{scope}})
	plan := engine.PlanOf(results)
	if err != nil || len(plan.Problems) > 0 {
		b.Fatalf("%v\n%s", err, plan.Text(engine.Style{}))
	}
	return len(plan.Changes)
}

func (b bench) sh(script string) string {
	b.Helper()
	return strings.TrimSpace(lab.Sh(b, script))
}

// runs returns the programs that were run during do.
func (b bench) runs(do func()) string {
	b.sh(": >" + b.log)
	do()
	return b.sh("xargs <" + b.log)
}

func (b bench) equal(what, got, want string) {
	b.Helper()
	if got != want {
		b.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func (b bench) oneProblem(plan engine.Plan, problemType engine.ProblemType, phrases ...string) {
	b.Helper()
	text := plan.Text(engine.Style{})
	if len(plan.Problems) != 1 || plan.Problems[0].Type != problemType {
		b.Fatalf("want one problem of type %s:\n%s", problemType, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}
