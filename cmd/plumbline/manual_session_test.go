package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestManualSessionsWork types each page's console blocks into a lab, as a reader would in a checkout.
func TestManualSessionsWork(t *testing.T) {
	for _, p := range readManual(t) {
		steps := p.session()
		if len(steps) == 0 {
			continue
		}
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			if !lab.Isolate(t, "busybox", "curl", "haproxy", "keepalived", "swanctl") {
				return
			}
			if slices.ContainsFunc(steps, func(s step) bool { return strings.Contains(s.command, "ovn-nbctl") }) {
				lab.StartOVN(t)
			}
			dir := readersDirectory(t, p)
			for _, s := range steps {
				// What a reader sees after a moment can take a busy machine longer.
				lab.Eventually(t, s.command, func() error { return s.try(t, dir) })
			}
		})
	}
}

// readersDirectory has the program, the examples, and the files that the page names.
func readersDirectory(t *testing.T, p page) string {
	dir := t.TempDir()
	lab.Sh(t, fmt.Sprintf("cp -r %s/examples '%s'; ln -s '%s' '%[2]s/plumbline'", repository, dir, lab.Binary(t)))
	for _, text := range p.code("yaml") {
		for _, name := range captures(`\A# (\S+\.yaml)\n`, text) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func (s step) try(t *testing.T, dir string) error {
	printed := lab.Sh(t, fmt.Sprintf("cd '%s'; PATH=$PWD:$PATH; exec 2>&1; set +e; sudo() { \"$@\"; }\n%s\necho \"exit status $?\"", dir, s.command))
	status := cmp.Or(regexp.MustCompile(`exit status \d`).FindString(s.command), "exit status 0")
	if !strings.Contains(printed, status+"\n") || !s.pattern().MatchString(printed) {
		return fmt.Errorf("it printed:\n%s\nand the page has:\n%s\n%s", printed, s.output, status)
	}
	return nil
}

// pattern matches the page's lines in their order, with any others between them.
func (s step) pattern() *regexp.Regexp {
	pattern := "(?m)"
	for line := range strings.Lines(s.output) {
		if line = strings.TrimSuffix(line, "\n"); line != "..." {
			pattern += "^" + strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*") + "\n(?s:.*)"
		}
	}
	return regexp.MustCompile(pattern)
}
