package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	commands := readPage(t, "docs/commands.md").spans()
	var documented, actual []string
	for _, path := range []string{"docs/commands.md", "docs/serve.md", "docs/hosts.md"} {
		documented = append(documented, flagsIn(readPage(t, path))...)
	}
	visitCommands(wholeProgram(), func(cmd *cobra.Command) {
		actual = append(actual, spellings(cmd)...)
		name := strings.TrimPrefix(cmd.CommandPath(), "plumbline ")
		if !cmd.HasParent() || strings.HasPrefix(name, "completion ") {
			return
		}
		if !slices.ContainsFunc(commands, func(span string) bool { return strings.HasPrefix(span+" ", name+" ") }) {
			t.Errorf("docs/commands.md lacks the command %s", name)
		}
		for _, flag := range spellings(cmd) {
			if !slices.Contains(documented, flag) {
				t.Errorf("the manual lacks %s of %s", flag, name)
			}
		}
	})
	for _, flag := range documented {
		if !slices.Contains(actual, flag) {
			t.Errorf("the manual has %s, and no command does", flag)
		}
	}
}

// flagsIn lists the flags that a page names by themselves, as its tables do.
func flagsIn(p page) (flags []string) {
	for _, span := range p.spans() {
		flags = append(flags, captures(`^(--?[a-z][a-z-]*)(?: |$)`, span)...)
	}
	return flags
}

// No one daemon has all metrics, so they are read from the code, where each name is followed by its help.
func TestManualHasEveryMetric(t *testing.T) {
	var metrics []string
	for path, text := range sources(t, ".go") {
		if strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "internal/lab/") {
			continue
		}
		metrics = append(metrics, captures(`"(plumbline_\w+)",`, text)...)
		for _, prefix := range captures(`"(plumbline_\w*)" ?\+`, text) {
			t.Errorf("%s: spell out the metrics that begin with %s, so that they can be found", path, prefix)
		}
	}
	sameNames(t, "docs/commands.md", captures("`(plumbline_\\w+)`", readPage(t, "docs/commands.md").prose), metrics)
}

func TestManualHasEveryCause(t *testing.T) {
	_, table, _ := strings.Cut(readPage(t, "docs/troubleshooting.md").prose, "\n| `cause` |")
	table, _, _ = strings.Cut(table, "\n\n")
	documented := captures("`(\\w+)`", strings.Join(captures(`\n\|([^|]+)`, table), ""))
	sameNames(t, "docs/troubleshooting.md", documented, captures(`Cause = "(\w+)"`, readFromRepository(t, "state/model/status.go")))
}

func sameNames(t *testing.T, path string, documented, actual []string) {
	t.Helper()
	if len(actual) == 0 {
		t.Errorf("the code has none of what %s lists", path)
	}
	for _, name := range actual {
		if !slices.Contains(documented, name) {
			t.Errorf("%s lacks %s", path, name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(actual, name) {
			t.Errorf("%s has %s, and the program does not", path, name)
		}
	}
}
