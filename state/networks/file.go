package networks

import (
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// FollowFile returns a source for [Source.Watch] on plain OVN.
func FollowFile(upstream model.Source, instance string) *Source {
	s := newSource(instance)
	s.upstream = upstream
	return s
}

// OnFile returns a source for a single run on plain OVN.
func OnFile(intent model.Intent, instance string) *Source {
	s := newSource(instance)
	s.settings = s.settingsOf(intent)
	return s
}

// Retire returns a source for a single run that removes all that the instance has
// made for metadata in OVN. The intent may name the databases.
func Retire(intent model.Intent, instance string) *Source {
	s := OnFile(intent, instance)
	if s.settings.metadata = nil; intent.Cluster.Northbound != "" {
		s.settings.remote = remoteOf(intent)
	}
	return s
}

// Leave returns a source for a single run that leaves the metadata ports to the other hosts.
func Leave(instance string) *Source {
	s := newSource(instance)
	s.settings = &settings{}
	return s
}

func remoteOf(intent model.Intent) ovsdb.Remote {
	return ovsdb.Remote{Endpoints: intent.Cluster.Northbound, TLS: ovsdb.TLS(intent.Cluster.TLS)}
}

// settingsOf retires the networks only on a host that has kept them, and so has
// the note. One that never had the section leaves the others' work alone.
func (s *Source) settingsOf(intent model.Intent) *settings {
	if intent.Metadata != nil {
		return &settings{remote: remoteOf(intent), metadata: intent.Metadata}
	}
	var noted ovsdb.Remote
	if rundir.ReadJSON(notePath(s.instance), &noted) != nil {
		return &settings{}
	}
	return &settings{remote: noted}
}
