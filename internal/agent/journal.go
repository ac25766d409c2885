package agent

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plumbline/plumbline/engine"
)

// journal writes the daemon's log. It tells what changes, once, so that a host
// on which nothing happens is silent.
type journal struct {
	log              *slog.Logger
	faults, warnings []string // of the sources, as last told

	mu   sync.Mutex
	told map[string]troubles // by scope
}

type troubles struct {
	problems []engine.Problem
	slowed   bool
}

func newJournal(log *slog.Logger) *journal { return &journal{log: log, told: map[string]troubles{}} }

// sources is given all that the sources now complain of, one call at a time.
func (j *journal) sources(faults, warnings []string) {
	for _, fault := range faults {
		if !slices.Contains(j.faults, fault) {
			for line := range strings.SplitSeq(fault, "\n") {
				j.log.Error("the source is unusable: its last good state is kept, and nothing is removed", "error", line)
			}
		}
	}
	if len(faults) == 0 && len(j.faults) > 0 {
		j.log.Info("the source is usable again")
	}
	for i, warning := range warnings {
		if !slices.Contains(j.warnings, warning) && !slices.Contains(warnings[:i], warning) {
			j.log.Warn("the source needs attention", "warning", warning)
		}
	}
	j.faults, j.warnings = faults, warnings
}

// pass reports whether the scope has other problems than before.
func (j *journal) pass(r engine.Report) (changed bool) {
	log := j.log.With("scope", r.Scope)
	took := slog.Duration("took", r.Took.Round(time.Millisecond))
	switch {
	case r.Repair:
		log.Warn("repaired", "drift", summary(r.Steps), took)
	case len(r.Steps) > 0 && r.Orphan:
		log.Info("removed", "resources", len(r.Steps), took)
	case len(r.Steps) > 0:
		log.Info("applied", "changes", summary(r.Steps), took)
	default:
		log.Debug("nothing to do", took)
	}

	j.mu.Lock()
	before := j.told[r.Scope]
	if j.told[r.Scope] = (troubles{r.Problems, r.Slowed}); len(r.Problems) == 0 && !r.Slowed {
		delete(j.told, r.Scope)
	}
	j.mu.Unlock()

	for _, problem := range r.Problems {
		if !slices.Contains(before.problems, problem) {
			log.Error("not converged", "type", problem.Type, "problem", problem.Message)
		}
	}
	if len(before.problems) > 0 && len(r.Problems) == 0 {
		log.Info("converged again")
	}
	if r.Slowed && !before.slowed {
		log.Error(slowedMessage)
	}
	return !slices.Equal(before.problems, r.Problems)
}

const slowedMessage = "repairs are slowed, because a daemon keeps dying or another tool keeps undoing them"

func summary(steps []engine.Step) string {
	const most = 6
	var parts []string
	for _, step := range steps[:min(len(steps), most)] {
		parts = append(parts, step.Summary())
	}
	if len(steps) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(steps)-most))
	}
	return strings.Join(parts, "; ")
}
