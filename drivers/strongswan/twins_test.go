package strongswan

import (
	"slices"
	"testing"
)

func TestWhichTwinIsEnded(t *testing.T) {
	sa := func(id string, ours bool, age int, childIDs ...string) ikeSA {
		children := map[string]childSA{}
		for _, child := range childIDs {
			children[child] = childSA{Name: "net", ID: child, State: "INSTALLED"}
		}
		return ikeSA{ID: id, Version: 2, State: "ESTABLISHED", Initiator: ours, Age: age, Children: children}
	}
	v1 := func(sa ikeSA) ikeSA { sa.Version = 1; return sa }
	rekeying := func(sa ikeSA) ikeSA { sa.Active = []string{"CHILD_REKEY"}; return sa }
	const ours, peers = true, false

	for name, c := range map[string]struct {
		sas  []ikeSA
		want []selector
	}{
		"one SA":                           {[]ikeSA{sa("1", ours, 9, "1")}, nil},
		"the peer has restarted":           {[]ikeSA{sa("1", ours, 60, "1"), sa("2", peers, 0, "2")}, []selector{{IKEID: "1"}}},
		"ours began first and ended last":  {[]ikeSA{sa("1", ours, 0, "1"), sa("2", peers, 4, "2")}, []selector{{IKEID: "2"}}},
		"too close to tell":                {[]ikeSA{sa("1", ours, 1, "1"), sa("2", peers, 0, "2")}, []selector{{IKEID: "2"}}},
		"two children of one IKE SA":       {[]ikeSA{sa("1", ours, 9, "9", "10")}, []selector{{ChildID: "9"}}},
		"a rekey is under way":             {[]ikeSA{rekeying(sa("1", ours, 9, "1", "2"))}, nil},
		"IKEv1 could miss the delete":      {[]ikeSA{v1(sa("1", ours, 60, "2")), v1(sa("2", peers, 0, "1"))}, nil},
		"the newer SA has no children yet": {[]ikeSA{sa("1", ours, 60, "1"), sa("2", peers, 0)}, nil},
	} {
		if got, _ := redundant(c.sas); !slices.Equal(got, c.want) {
			t.Errorf("%s: would end %+v, want %+v", name, got, c.want)
		}
	}
}
