package record

import "github.com/plumbline/plumbline/state/model"

// Counted has, by amphora, its counters as they were last added to its listeners' totals.
// It is stored together with those, so that nothing is counted twice.
type Counted map[string]Counters

// Counters are one amphora's own.
type Counters struct {
	// Boot names the boot of its host, with which they began.
	Boot      string                      `json:"boot"`
	Listeners map[string]model.Statistics `json:"listeners"`
}
