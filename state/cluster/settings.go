package cluster

import (
	"maps"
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

// note is what a member remembers. Gateways has the router of each gateway that
// it may run, so that one which has moved goes even while the file is unreadable.
type note struct {
	Settings settings
	Gateways map[string]string
}

func notePath(instance string) string { return rundir.Instance(instance, "cluster") }

// noted takes a note that cannot be read for a lost one.
func noted(instance string) note {
	var n note
	if rundir.ReadJSON(notePath(instance), &n) != nil {
		n = note{}
	}
	if n.Gateways == nil {
		n.Gateways = map[string]string{}
	}
	return n
}

func (n note) write(instance string) error {
	if old := noted(instance); old.Settings == n.Settings && maps.Equal(old.Gateways, n.Gateways) {
		return nil
	}
	return rundir.WriteJSON(instance, notePath(instance), n)
}
