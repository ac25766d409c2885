package lab

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plumbline/plumbline/internal/rundir"
)

const (
	scriptSuffix = ".txtar"

	// envTranscript, when set, shows all of a script's run, not only the section that failed.
	envTranscript = "PLUMBLINE_LAB_TRANSCRIPT"
)

// Scripts runs each *.txtar of a directory, or only those named, as a parallel
// subtest in a lab of its own. The package comment lists their commands.
func Scripts(t *testing.T, dir string, names ...string) {
	t.Helper()
	Need(t, "ip", "ping", "iptables", charon)
	if len(names) == 0 {
		files, err := filepath.Glob(filepath.Join(dir, "*"+scriptSuffix))
		if err != nil || len(files) == 0 {
			t.Fatalf("no scripts in %s", dir)
		}
		for _, file := range files {
			names = append(names, filepath.Base(file))
		}
	}
	binary := Binary(t)
	for _, name := range names {
		name = strings.TrimSuffix(name, scriptSuffix)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if Isolate(t) {
				runScript(t, filepath.Join(dir, name+scriptSuffix), binary)
			}
		})
	}
}

func runScript(t *testing.T, file, binary string) {
	bin := t.TempDir()
	must(t, os.Symlink(binary, filepath.Join(bin, "plumbline")))
	t.Cleanup(func() {
		if t.Failed() {
			logDaemonTails(t)
		}
	})
	deadline, _ := t.Deadline()
	testscript.RunT(inline{t}, testscript.Params{
		Files:              []string{file},
		Deadline:           deadline,
		RequireUniqueNames: true,
		Cmds:               newSession(t).commands(),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
			env.Setenv("EXAMPLES", filepath.Join(repository(t), "examples"))
			return chooseBackend(env)
		},
		Condition: condition,
	})
}

func condition(name string) (bool, error) {
	switch name {
	case "kernel-esp":
		return KernelESP(), nil
	case "libreswan":
		return OnLibreswan(), nil
	case "libreswan4", "libreswan5":
		return OnLibreswan() && libreswanIs(strings.TrimPrefix(name, "libreswan")), nil
	}
	return false, errors.New("unknown condition")
}

func logDaemonTails(t *testing.T) {
	must(t, walk(rundir.Root, func(path string, info fs.FileInfo) {
		if info.Mode().IsRegular() && filepath.Ext(path) == ".log" {
			log, _ := os.ReadFile(path)
			logTail(t, path, string(log))
		}
	}))
}

// inline runs a script as the test that it is given, not as a subtest of it.
type inline struct{ *testing.T }

func (t inline) Run(_ string, run func(testscript.T)) { run(t) }

func (inline) Parallel() {}

func (inline) Verbose() bool { return os.Getenv(envTranscript) != "" }
