package ike

import (
	"maps"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// peerGroup is the declared connections that share an IKE SA, disabled ones too.
type peerGroup struct {
	name    string
	members []model.Connection
}

func (g peerGroup) has(name string) bool {
	return slices.ContainsFunc(g.members, func(m model.Connection) bool { return m.Name == name })
}

// peerGroups names a new group after its first member. One that is loaded keeps
// its name while members come and go, since a new name would mean new SAs.
func peerGroups(conns []model.Connection, stamps map[string]stamp) []peerGroup {
	var groups []peerGroup
	for _, conn := range conns {
		if i := slices.IndexFunc(groups, func(g peerGroup) bool { return g.members[0].SamePeer(conn) }); i >= 0 {
			groups[i].members = append(groups[i].members, conn)
		} else {
			groups = append(groups, peerGroup{conn.Name, []model.Connection{conn}})
		}
	}
	kept := map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(stamps)) {
		heir := slices.IndexFunc(groups, func(g peerGroup) bool { return g.has(name) })
		if heir < 0 {
			heir = slices.IndexFunc(groups, func(g peerGroup) bool {
				return slices.ContainsFunc(stamps[name].Connection.Children, func(ch Child) bool { return g.has(ch.Connection) })
			})
		}
		if heir >= 0 && !kept[heir] {
			groups[heir].name, kept[heir] = name, true
		}
	}
	return groups
}
