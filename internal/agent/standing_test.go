package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func TestOnlyAFaultyFileMakesASourceInvalid(t *testing.T) {
	_, faulty := file.Load(filepath.Join(t.TempDir(), "missing.yaml"), file.Options{})
	away := errors.New("connection refused")
	type types = []engine.ProblemType
	for name, c := range map[string]struct {
		reading model.Reading
		want    types
	}{
		"a faulty file":           {model.Reading{Err: faulty}, types{engine.Invalid}},
		"a complaint of the file": {model.Reading{Complaint: faulty}, types{engine.Invalid}},
		"an outage":               {model.Reading{Err: away}, types{engine.Unknown}},
		"one with two causes":     {model.Reading{Complaint: fmt.Errorf("%w, and %w", away, away)}, types{engine.Unknown}},
		"both at once":            {model.Reading{Err: errors.Join(faulty, away)}, types{engine.Invalid, engine.Unknown}},
	} {
		fault := c.reading.Fault()
		answer := statusAnswer{DaemonStatus{SourceError: fault.Error()}, fileFaults(fault)}
		if got := lists.Map(answer.sourceProblems(), func(p engine.Problem) engine.ProblemType { return p.Type }); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
