package ike

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

// declare reads "NAME PEER_ID".
func declare(lines ...string) []model.Connection {
	var conns []model.Connection
	for _, line := range lines {
		name, id, _ := strings.Cut(line, " ")
		conns = append(conns, model.Connection{Name: name, PeerID: id})
	}
	return conns
}

func TestPeerGroupsKeepTheirNames(t *testing.T) {
	loaded := map[string]stamp{"b": {Connection: Connection{Children: []Child{{Connection: "b"}, {Connection: "c"}}}}}
	for name, c := range map[string]struct {
		conns []model.Connection
		want  string
	}{
		"a member comes first":      {declare("a X", "b X"), "b"},
		"the namesake goes":         {declare("c X"), "b"},
		"the namesake moves":        {declare("b Y", "c X"), "b c"},
		"a new group is unaffected": {declare("a Y", "c X"), "a b"},
	} {
		var names []string
		for _, group := range peerGroups(c.conns, loaded) {
			names = append(names, group.name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: the groups are %q, want %q", name, got, c.want)
		}
	}
}
