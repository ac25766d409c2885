// Package promises holds each release to what the earlier ones offered and
// stored. See docs/promises.md.
package promises

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const repository = "../.."

// An isolated test is another process, and gets no flags of ours.
const envUpdate = "PLUMBLINE_PROMISE"

var update = flag.Bool("update", os.Getenv(envUpdate) != "", "add what is new to the lists in testdata")

func TestMain(m *testing.M) {
	if flag.Parse(); *update {
		os.Setenv(envUpdate, "1")
	}
	lab.Main(m)
}

// list is a file in testdata with one promise on each line. It only ever grows.
type list string

func (l list) path() string { return filepath.Join("testdata", string(l)+".txt") }

func (l list) read(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile(l.path())
	if !*update || !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return lines(string(text))
}

// kept says which of the promises are not among what is offered.
func (l list) kept(t *testing.T, offered []string) error {
	t.Helper()
	if broken := without(l.read(t), offered); len(broken) > 0 {
		return fmt.Errorf("%s promises what is gone or has changed:\n\t%s", l.path(), strings.Join(broken, "\n\t"))
	}
	return nil
}

// holds is for what depends on the kernel or on the moment, so more may be offered than is promised.
func (l list) holds(t *testing.T, offered func() []string) {
	t.Helper()
	lab.Eventually(t, "the promises of "+string(l), func() error { return l.kept(t, offered()) })
	if *update {
		l.add(t, offered())
	}
}

// equals also demands that nothing is offered by accident.
func (l list) equals(t *testing.T, offered []string) {
	t.Helper()
	must(t, l.kept(t, offered))
	if *update {
		l.add(t, offered)
	} else if added := without(offered, l.read(t)); len(added) > 0 {
		t.Errorf("to promise these too, run go test ./test/promises -update:\n\t%s", strings.Join(added, "\n\t"))
	}
}

func (l list) add(t *testing.T, offered []string) {
	t.Helper()
	all := slices.Compact(slices.Sorted(slices.Values(append(l.read(t), offered...))))
	must(t, os.MkdirAll(filepath.Dir(l.path()), 0o755))
	must(t, os.WriteFile(l.path(), []byte(strings.Join(all, "\n")+"\n"), 0o644))
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
