package lab_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// withoutProgram keeps the lab's own tests from depending on the program.
func withoutProgram(t *testing.T) { t.Setenv("PLUMBLINE_BINARY", "/bin/true") }

func TestScripts(t *testing.T) {
	withoutProgram(t)
	lab.Scripts(t, "testdata")
}
