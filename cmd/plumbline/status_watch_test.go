package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

func TestAWatchHearsOfMetadataButNotOfItsCounters(t *testing.T) {
	gistOf := func(network model.State, answers uint64) string {
		return gist(agent.Status{Metadata: map[string]model.MetadataStatus{"default": {
			Status: model.Active, Responses: map[int]uint64{200: answers}, Networks: map[string]model.MetadataNetworkStatus{"a": {Status: network}},
		}}})
	}
	if gistOf(model.Active, 1) == gistOf(model.Down, 1) {
		t.Error("a network that goes down is no change")
	}
	if gistOf(model.Active, 1) != gistOf(model.Active, 2) {
		t.Error("an answer is a change")
	}
}
