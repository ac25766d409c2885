package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

func writeMetadataHost(out *strings.Builder, m model.MetadataStatus) {
	var answers uint64
	for _, n := range m.Responses {
		answers += n
	}
	reason := m.Reason
	if reason == "" && m.NovaError != "" {
		reason = "the last request to Nova failed: " + m.NovaError
	}
	writeHeading(out, model.MetadataProxyScope, m.Status, reason, []string{ownedBy(m.Instance), count(len(m.Networks), "network"), count(int(answers), "answer")})
	for _, id := range slices.Sorted(maps.Keys(m.Networks)) {
		network := m.Networks[id]
		writeHeading(out, model.MetadataScope(id), network.Status, network.Reason, append([]string{count(network.Guests, "guest")}, network.Listeners...))
	}
	fmt.Fprintln(out)
}
