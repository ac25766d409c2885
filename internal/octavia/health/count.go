package health

import (
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// Count adds to each listener's totals what its amphorae have counted since
// counted, and returns what is to be stored with them. It changes nothing else,
// so a transaction that fails can call it again.
func (m *Manager) Count(lb *record.LoadBalancer, counted record.Counted) record.Counted {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := m.balancers[lb.ID]
	if b == nil {
		return counted
	}
	for _, l := range lb.Listeners {
		l.Stats.ActiveConnections = 0
	}
	next := record.Counted{}
	for _, a := range slices.Concat(b.amphorae, b.former) {
		last, fresh := counted[a.id], a.picture.Counters()
		if len(fresh) > 0 && last.Boot != a.picture.Reading.Boot {
			last = record.Counters{Boot: a.picture.Reading.Boot}
		}
		serves := m.amphorae[a.id] == a && a.verdict.Condition == Well && a.picture.Reading.State != model.Down
		now := record.Counters{Boot: last.Boot, Listeners: map[string]model.Statistics{}}
		for _, l := range lb.Listeners {
			stats, read := fresh[l.ID]
			if !read {
				stats = last.Listeners[l.ID]
			}
			if !serves {
				stats.ActiveConnections = 0
			}
			if l.Stats = l.Stats.Plus(growth(last.Listeners[l.ID], stats)); stats != (model.Statistics{}) {
				now.Listeners[l.ID] = stats
			}
		}
		if len(now.Listeners) > 0 {
			next[a.id] = now
		}
	}
	return next
}

// growth takes a counter that fell, as one does by what a crash has lost, to have stood still.
func growth(last, now model.Statistics) model.Statistics {
	return model.Statistics{
		ActiveConnections: now.ActiveConnections,
		TotalConnections:  now.TotalConnections - min(last.TotalConnections, now.TotalConnections),
		BytesIn:           now.BytesIn - min(last.BytesIn, now.BytesIn),
		BytesOut:          now.BytesOut - min(last.BytesOut, now.BytesOut),
		RequestErrors:     now.RequestErrors - min(last.RequestErrors, now.RequestErrors),
	}
}
