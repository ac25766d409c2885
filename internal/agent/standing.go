package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// DaemonStatus is what only a running daemon knows.
type DaemonStatus struct {
	PID      int             `json:"pid"`
	Instance string          `json:"instance"`
	Services []model.Service `json:"services"`
	Source   string          `json:"source,omitempty"`
	// SourceError is why the source is not being followed in full, and since when.
	SourceError string    `json:"source_error,omitempty"`
	StaleSince  time.Time `json:"stale_since,omitzero"`
	Held        *Hold     `json:"held,omitempty"`
	// Down lists, as VPN/CONNECTION, what an operator has taken down.
	Down        []string                   `json:"down,omitempty"`
	Scopes      map[string]engine.Standing `json:"scopes,omitempty"`
	SurveyError string                     `json:"survey_error,omitempty"`
}

// statusAnswer is a daemon's answer on its control socket.
type statusAnswer struct {
	DaemonStatus
	// FileFaults are the lines of SourceError that blame the file. The others tell of what could not be asked.
	FileFaults []string `json:"file_faults,omitempty"`
}

// fileFaults picks the lines of a reading's fault that only an edit can mend.
func fileFaults(err error) (lines []string) {
	if joined, is := err.(interface{ Unwrap() []error }); is {
		for _, part := range joined.Unwrap() {
			lines = append(lines, fileFaults(part)...)
		}
	} else if _, is := errors.AsType[file.Fault](err); is {
		lines = strings.Split(err.Error(), "\n")
	}
	return lines
}

func (s statusAnswer) sourceProblems() (problems []engine.Problem) {
	for line := range strings.Lines(s.SourceError) {
		problem := engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: "the last good state is kept: " + strings.TrimSpace(line)}
		if slices.Contains(s.FileFaults, strings.TrimSuffix(line, "\n")) {
			problem.Type = engine.Invalid
		}
		problems = append(problems, problem)
	}
	return problems
}

func (h Hold) message() string {
	return fmt.Sprintf("a change that removes %d scopes is held until %s: undo it, or run plumbline confirm",
		len(h.Scopes), h.Until.Format(time.TimeOnly))
}

// joined lasts until the earlier of two holds ends. Either may be nil.
func (h *Hold) joined(other *Hold) *Hold {
	if h == nil || other == nil {
		return cmp.Or(h, other)
	}
	return &Hold{Scopes: slices.Concat(h.Scopes, other.Scopes), Until: slices.MinFunc([]time.Time{h.Until, other.Until}, time.Time.Compare)}
}

func (d *daemon) status() statusAnswer {
	d.mu.Lock()
	defer d.mu.Unlock()
	faults, _ := d.feeds.complaints()
	s := statusAnswer{DaemonStatus: DaemonStatus{Source: d.feeds.String(), SourceError: strings.Join(faults, "\n"), Scopes: d.loop.Standings()}}
	for _, f := range d.feeds {
		s.FileFaults = append(s.FileFaults, fileFaults(f.latest.Fault())...)
		if s.StaleSince.IsZero() || !f.staleSince.IsZero() && f.staleSince.Before(s.StaleSince) {
			s.StaleSince = f.staleSince
		}
		s.Held = s.Held.joined(f.hold)
	}
	if err := d.loop.SurveyError(); err != nil {
		s.SurveyError = err.Error()
	}
	for id := range d.downed {
		s.Down = append(s.Down, id.vpn+"/"+id.connection)
	}
	slices.Sort(s.Down)
	return s
}

// ready holds from the first time that every declared scope has had a pass. A
// later edit or a tunnel that is down does not undo it.
func (d *daemon) ready() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	pending := func(s engine.Standing) bool { return s.Phase == engine.Pending }
	switch {
	case d.wasReady:
	case slices.ContainsFunc(d.feeds, func(f *feed) bool { return f.acting == nil }):
		return errors.New("no valid intent has been read")
	case slices.ContainsFunc(slices.Collect(maps.Values(d.loop.Standings())), pending):
		return errors.New("not every scope has had its first pass")
	}
	d.wasReady = true
	return nil
}

// addDaemonStatus asks one of the instance's daemons, and does not wait long.
func addDaemonStatus(ctx context.Context, instance string, holder Holder, status *Status) {
	problem := func(t engine.ProblemType, scope, message string) {
		status.Problems = append(status.Problems, engine.Problem{Type: t, Scope: scope, Message: message})
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var s statusAnswer
	if err := request(ctx, controlPath(instance, holder.Services), "status", Order{}, &s); err != nil {
		problem(engine.Unknown, model.HostScope, fmt.Sprintf("the daemon, %s, does not answer", holder))
	}
	s.PID, s.Instance, s.Services = holder.PID, instance, holder.Services
	if _, taken := status.Daemons[instance]; taken {
		instance += "/" + string(holder.Services[0])
	}
	status.Daemons[instance] = s.DaemonStatus

	status.Problems = append(status.Problems, s.sourceProblems()...)
	if s.Held != nil {
		problem(engine.Waiting, model.HostScope, s.Held.message())
	}
	if s.SurveyError != "" {
		problem(engine.Unknown, model.HostScope, s.SurveyError)
	}
	for _, scope := range slices.Sorted(maps.Keys(s.Scopes)) {
		if standing := s.Scopes[scope]; standing.Phase == engine.Paused {
			problem(engine.Waiting, scope, "paused: nothing is repaired until plumbline resume "+scope)
		} else if standing.Slowed != "" {
			problem(engine.Conflict, scope, slowedMessage+": "+standing.Slowed)
		}
	}
}
