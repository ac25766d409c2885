package health

import (
	"fmt"
	"slices"
	"time"
)

const (
	// RestartGrace is how long the amphorae of an agent that stopped in good order may be silent.
	RestartGrace = 30 * time.Second
	// searchTime is how long hosts take to find a new leader.
	searchTime = time.Second
)

// Condition is what is to be done about an amphora.
type Condition int

// The conditions.
const (
	// Well is also that of one which is not judged, or not yet.
	Well Condition = iota
	// Failed means that it is to be replaced.
	Failed
	// Stopped means that it seems to have failed, but that the fault may as well lie elsewhere.
	Stopped
)

// Verdict is the manager's on an amphora.
type Verdict struct {
	Condition Condition
	// Reason is empty for one that is well. It stays the same while the cause does.
	Reason string
}

// Verdict is as of the last judgement. So that no time is lost, act on it when woken.
func (m *Manager) Verdict(amphora string) Verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.amphorae[amphora]; a != nil {
		return a.verdict
	}
	return Verdict{}
}

// reprieve gives every amphora a whole timeout from now. It is for when the fault may have been ours.
func (m *Manager) reprieve() {
	m.attentive = latest(m.attentive, time.Now())
	for _, a := range m.amphorae {
		if a.verdict.Condition == Failed {
			a.verdict = Verdict{}
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// judge returns the load balancers that have news.
func (m *Manager) judge() (woken []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.judged.IsZero() && time.Since(m.judged) > m.options.CheckEvery+m.options.Timeout/2 {
		m.options.Log.Warn("this controller has stood still, and gives all amphorae a new timeout", "for", time.Since(m.judged).Round(time.Millisecond))
		m.reprieve()
	}
	m.judged = time.Now()
	m.setBreaker()
	for _, a := range m.amphorae {
		if verdict := m.verdictOn(a); verdict != a.verdict {
			a.verdict, woken = verdict, append(woken, a.balancer.id)
		}
	}
	slices.Sort(woken)
	return slices.Compact(woken)
}

// overdue is how long an amphora has given no sign of being well, less what it is excused for.
// While its beats tell of no fault, a call from its host is such a sign too.
func (m *Manager) overdue(a *amphora) time.Duration {
	since := latest(a.well, m.excused(a))
	if a.fault == "" {
		since = latest(since, a.host.called)
	}
	return time.Since(since)
}

// excused is the time before which silence does not count.
func (m *Manager) excused(a *amphora) time.Time {
	return latest(a.serving, a.host.met, a.host.stopped.Add(RestartGrace-m.options.Timeout))
}

func (m *Manager) verdictOn(a *amphora) Verdict {
	timeout := m.options.Timeout
	switch {
	case a.serving.IsZero() || time.Since(a.well) < timeout:
		return Verdict{}
	case time.Since(latest(m.excused(a), m.attentive)) < timeout:
		if a.verdict.Condition == Stopped {
			return a.verdict // Only a beat clears it.
		}
		return Verdict{}
	case m.overdue(a) < timeout/2:
		return Verdict{Stopped, fmt.Sprintf("host %s calls the controller, but its heartbeats do not arrive", a.host.name)}
	case m.overdue(a) < timeout:
		return a.verdict
	case m.breaker.open:
		return Verdict{Stopped, m.breaker.reason}
	case a.fault != "":
		return Verdict{Failed, fmt.Sprintf("host %s cannot repair it: %s", a.host.name, a.fault)}
	}
	return Verdict{Failed, fmt.Sprintf("host %s has been silent for %s", a.host.name, timeout)}
}
