package file_test

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/file"
)

func TestMain(m *testing.M) { lab.Main(m) }

func kinds() []engine.Kind { return []engine.Kind{file.DirectoryKind(), file.Kind()} }

func directory() file.Directory { return file.DirectoryOf(conformance.Instance, conformance.Scope) }

func inDirectory(t *testing.T, script string) string {
	t.Helper()
	return lab.Sh(t, "cd "+file.Dir(conformance.Instance, conformance.Scope)+"; "+script)
}

func TestDirectoryConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Run(t, conformance.Case{Kinds: kinds(), Resource: directory()})
	lab.Sh(t, "test ! -e /run/plumbline/"+conformance.Instance+"/scopes")
}

func TestFileConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Run(t, conformance.Case{
		Kinds: kinds(), Base: []engine.Resource{directory()},
		Resource: file.File{Name: "page", Content: "one", Mode: 0o666},
		Changed:  file.File{Name: "page", Mode: 0o400},
	})
}

func TestDriftIsRepairedAndNotShown(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	page := file.File{Name: "page", Content: "private", Mode: 0o644}
	conformance.Apply(t, kinds(), directory(), page)
	inDirectory(t, "echo theirs >other")
	for _, drift := range []string{"echo private >>page", "chmod 600 page", "chmod u+s page", "rm page", "rm page; mkdir -p page/sub", "ln -sf other page"} {
		inDirectory(t, drift)
		plan := conformance.Apply(t, kinds(), directory(), page)
		if text := plan.Text(engine.Style{}); len(plan.Changes) != 1 || strings.Contains(text, page.Content) {
			t.Errorf("after %s:\n%s", drift, text)
		}
		if got := inDirectory(t, "stat -c %A page; cat page other"); got != "-rw-r--r--\nprivatetheirs\n" {
			t.Errorf("after %s: %q", drift, got)
		}
	}

	conformance.Apply(t, kinds(), directory())
	if got := inDirectory(t, "ls"); got != "other\n" {
		t.Errorf("want only the file that was never declared, got %q", got)
	}
}

func TestNoPlanShowsTheSizeOfASecret(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	key := func(content string) file.File {
		return file.File{Name: "key", Content: content, Mode: 0o600, Secret: true}
	}
	for _, want := range [][]engine.Resource{{directory(), key("one")}, {directory(), key("another")}, {directory()}} {
		if text := conformance.Apply(t, kinds(), want...).Text(engine.Style{}); strings.Contains(text, "bytes") || !strings.Contains(text, "file key") {
			t.Errorf("the plan is:\n%s", text)
		}
	}
}
