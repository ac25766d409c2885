package ike

import (
	"slices"
	"testing"
)

func TestWhichTwinIsEnded(t *testing.T) {
	sa := func(id string, ours bool, age int, childIDs ...string) SA {
		var children []ChildSA
		for _, child := range childIDs {
			children = append(children, ChildSA{Name: "net", ID: child})
		}
		return SA{ID: id, Phase: Established, Initiator: ours, Age: age, Children: children}
	}
	v1 := func(sa SA) SA { sa.Lingers = true; return sa }
	rekeying := func(sa SA) SA { sa.Busy = true; return sa }
	const ours, peers = true, false

	for name, c := range map[string]struct {
		sas  []SA
		want []Target
	}{
		"one SA":                           {[]SA{sa("1", ours, 9, "1")}, nil},
		"the peer has restarted":           {[]SA{sa("1", ours, 60, "1"), sa("2", peers, 0, "2")}, []Target{{IKEID: "1"}}},
		"ours began first and ended last":  {[]SA{sa("1", ours, 0, "1"), sa("2", peers, 4, "2")}, []Target{{IKEID: "2"}}},
		"too close to tell":                {[]SA{sa("1", ours, 1, "1"), sa("2", peers, 0, "2")}, []Target{{IKEID: "2"}}},
		"two children of one IKE SA":       {[]SA{sa("1", ours, 9, "9", "10")}, []Target{{ChildID: "9"}}},
		"a rekey is under way":             {[]SA{rekeying(sa("1", ours, 9, "1", "2"))}, nil},
		"IKEv1 could miss the delete":      {[]SA{v1(sa("1", ours, 60, "2")), v1(sa("2", peers, 0, "1"))}, nil},
		"the newer SA has no children yet": {[]SA{sa("1", ours, 60, "1"), sa("2", peers, 0)}, nil},
	} {
		if got, _ := redundant(c.sas); !slices.Equal(got, c.want) {
			t.Errorf("%s: would end %+v, want %+v", name, got, c.want)
		}
	}
}
