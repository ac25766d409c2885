package cluster

import (
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// settings is how a host takes part in a cluster. The zero value is not at all.
//
// A member keeps them as a note, so that status and destroy need no file, and so
// that a file which no longer names the databases still has its rows removed.
type settings struct {
	model.Cluster
	OVS    string
	OVSTLS model.TLS
}

func settingsOf(intent model.Intent) settings {
	if intent.Cluster.Northbound == "" {
		return settings{}
	}
	return settings{intent.Cluster, intent.OVS, intent.OVSTLS}
}

func (s settings) none() bool { return s.Northbound == "" }

func (s settings) interval() time.Duration { return s.DeadAfter / beatsPerPatience }

func (s settings) connect(instance string, timeout time.Duration, changed func()) (*ovn.Cluster, error) {
	remote := func(endpoints string) ovsdb.Remote {
		return ovsdb.Remote{Endpoints: endpoints, TLS: ovsdb.TLS(s.TLS), Timeout: timeout}
	}
	return ovn.NewCluster(instance, remote(s.Northbound), remote(s.Southbound), changed)
}

func notePath(instance string) string { return rundir.Instance(instance, "cluster") }

// noted takes a note that cannot be read for a lost one.
func noted(instance string) settings {
	var s settings
	if rundir.ReadJSON(notePath(instance), &s) != nil {
		return settings{}
	}
	return s
}

func (s settings) note(instance string) error {
	if noted(instance) == s {
		return nil
	}
	return rundir.WriteJSON(instance, notePath(instance), s)
}
