package health

import (
	"fmt"
	"time"
)

// breaker keeps all amphorae from failing over while so many seem to have failed
// that one cause is likelier than many, and that cause may be on our side.
type breaker struct {
	open   bool
	reason string
}

// pairOfHosts may be lost at once, however few remain.
const pairOfHosts = 2

func (m *Manager) setBreaker() {
	reason, overdue := m.massFailure()
	switch log := m.options.Log; {
	case reason != "" && overdue && !m.breaker.open:
		log.Error("no amphora fails over until more of them are heard", "reason", reason)
		m.breaker = breaker{true, reason}
		m.options.Metrics.breaker.Set(1)
	case reason == "" && m.breaker.open:
		log.Info("amphorae fail over again")
		m.breaker = breaker{}
		m.options.Metrics.breaker.Set(0)
		m.reprieve() // They come back one by one, and the last must not be taken for dead.
	}
}

// massFailure says why no amphora should fail over, and whether any is due to.
//
// Amphorae that fall silent together are due one after the other, since they beat
// at different moments. So it counts those that soon will be, or the first would slip through.
func (m *Manager) massFailure() (reason string, overdue bool) {
	soon := m.options.Timeout - max(m.options.Interval*3/2, m.options.Timeout/3)
	var amphorae, lost, inTouch int
	for _, h := range m.hosts {
		var failing, working int
		for _, a := range h.amphorae {
			if a.serving.IsZero() {
				continue
			} else if late := m.overdue(a); late < soon {
				working++
			} else {
				failing++
				overdue = overdue || min(late, time.Since(m.attentive)) >= m.options.Timeout
			}
		}
		if amphorae += failing; failing > 0 && working == 0 {
			lost++
		} else if working > 0 || time.Since(h.called) < soon {
			inTouch++
		}
	}
	switch threshold := m.options.Threshold; {
	case threshold > 0 && amphorae >= threshold:
		reason = fmt.Sprintf("%d amphorae have failed at once, and failover_threshold is %d", amphorae, threshold)
	case threshold > 0:
	case lost > pairOfHosts && lost > inTouch, lost > 0 && !m.anyCalled(soon):
		reason = fmt.Sprintf("%d of %d hosts have failed at once, so the fault may be the controller's or the network's", lost, lost+inTouch)
	}
	return reason, overdue
}

func (m *Manager) anyCalled(within time.Duration) bool {
	for _, h := range m.hosts {
		if time.Since(h.called) < within {
			return true
		}
	}
	return false
}
