package octavia

import (
	"testing"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
)

func TestAnUnknownStatusLeavesTheStoredOne(t *testing.T) {
	e := &store.Entry{LoadBalancer: &record.LoadBalancer{}}
	applyStatus(e, model.LoadBalancerStatus{OperatingStatus: model.OperatingOnline})
	applyStatus(e, model.LoadBalancerStatus{OperatingStatus: model.OperatingError, Unknown: true})
	if e.OperatingStatus != model.OperatingOnline {
		t.Errorf("got %s", e.OperatingStatus)
	}
}
