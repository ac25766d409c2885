package promises

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// surround makes what the examples and testdata/host.yaml expect to find.
func surround(t *testing.T) {
	t.Helper()
	lab.StartOVN(t)
	lab.Sh(t, "sh -e testdata/world.sh "+lab.Binary(t))
}

// plan is a dry run's output, as a user's program reads it.
type plan struct {
	Version int `json:"version"`
	Changes []struct {
		Action string `json:"action"`
		Kind   string `json:"kind"`
		Name   string `json:"name"`
		Scope  string `json:"scope"`
		Fields []struct {
			Name string `json:"name"`
			New  string `json:"new"`
		} `json:"fields"`
	} `json:"changes"`
}

// unportable matches what depends on the kernel's ESP, on the versions and plugins of the daemons, or on the UUID of a row.
var unportable = regexp.MustCompile(`plumbline0|ipsec0| (iptables|nftables|file|process) .*: |ovn-shared-port .*: addresses`)

func TestPlansOfTheExamples(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl", "haproxy", "keepalived") {
		return
	}
	surround(t)
	examples, err := filepath.Glob(filepath.Join(repository, "examples", "*.yaml"))
	must(t, err)
	promised, err := filepath.Glob("testdata/plans/*.txt")
	must(t, err)
	var names []string
	for _, path := range append(examples, promised...) {
		names = append(names, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "api" { // It is for serve, which has no dry run.
			list("plans/"+name).holds(t, func() []string { return planOf(t, name) })
		}
	}
}

func planOf(t *testing.T, example string) (steps []string) {
	t.Helper()
	dryRun := exec.Command(lab.Binary(t), "reconcile", "--dry-run", "-o", "json", "-f", filepath.Join(repository, "examples", example+".yaml"))
	dryRun.Stderr = t.Output()
	out, _ := dryRun.Output()
	var p plan
	if err := json.Unmarshal(out, &p); err != nil || p.Version != 1 || dryRun.ProcessState.ExitCode() != 2 {
		t.Fatalf("%s has no plan (%v, %v):\n%s", example, dryRun.ProcessState, err, out)
	}
	for _, c := range p.Changes {
		step := fmt.Sprintf("%s %s %s %s", c.Scope, c.Action, c.Kind, c.Name)
		steps = append(steps, step)
		for _, field := range c.Fields {
			steps = append(steps, fmt.Sprintf("%s: %s = %s", step, field.Name, field.New))
		}
	}
	return slices.DeleteFunc(steps, unportable.MatchString)
}
