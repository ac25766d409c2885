package ovsport

import (
	"slices"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/rundir"
)

func TestAScopeWithoutPortsContactsNobody(t *testing.T) {
	lab.Need(t)
	switches := NewSwitches()
	defer switches.Close()
	found, err := handler{switches}.Observe(t.Context(), engine.Scope{Instance: "test", Name: "idle"}, nil)
	if err != nil || len(found)+len(switches.clients) > 0 {
		t.Fatalf("found %v with %d clients: %v", found, len(switches.clients), err)
	}
}

func TestANoteWithoutRowsIsCollected(t *testing.T) {
	onBench(t, func(b bench) {
		b.apply(veth0())
		b.sh("ovs-vsctl del-port veth0")
		b.apply()
		b.nothingIsLeft()
	})
}

func TestALostNoteIsWrittenAgain(t *testing.T) {
	onBench(t, func(b bench) {
		b.apply(veth0())
		b.sh("rm -r " + rundir.Root)
		b.apply(veth0())
		b.apply()
		b.nothingIsLeft()
	})
}

func TestAnotherScopesNoteLeadsToAnOrphansRows(t *testing.T) {
	onBench(t, func(b bench) {
		b.apply(veth0())
		b.sh("rm -r " + rundir.Root)
		if err := (note{Instance: conformance.Instance, Scope: "vpn/other"}).add(entry{Endpoints: endpoint}); err != nil {
			b.Fatal(err)
		}
		b.apply()
		b.nothingIsLeft()
	})
}

func TestTwoSpellingsOfAnEndpointAreOneDatabase(t *testing.T) {
	onBench(t, func(b bench) {
		port := veth0()
		b.apply(port)
		row := b.sh("ovs-vsctl get Port veth0 _uuid")
		port.Endpoint = "unix:/run/openvswitch/./db.sock"
		b.apply(port)
		b.prints("ovs-vsctl get Port veth0 _uuid", row)
		if noted, err := readNote(subjectsNote().path()); err != nil || !slices.Equal(noted, []entry{{Endpoints: port.Endpoint}}) {
			b.Fatalf("noted %v: %v", noted, err)
		}
	})
}
