package ike

import (
	"net/netip"
	"slices"
	"testing"
	"time"
)

// callLog is a daemon that only notes what it is told to initiate.
type callLog struct {
	Session
	called []string
}

func (*callLog) Strangers() ([]SA, error) { return nil, nil }

func (l *callLog) Initiate(_, child string) error {
	l.called = append(l.called, child)
	return nil
}

func TestChildrenTakeTurnsAndARefusedOneHoldsNobodyUp(t *testing.T) {
	conn := Connection{Local: netip.MustParseAddr("192.0.2.1"), Remote: netip.MustParseAddr("192.0.2.2"), AtOnce: 2}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		conn.Children = append(conn.Children, Child{Name: name, Initiates: true})
	}
	up := func(busy bool, children ...string) []SA {
		sa := SA{Phase: Established, Initiator: true, Busy: busy}
		for _, name := range children {
			sa.Children = append(sa.Children, ChildSA{Name: name})
		}
		return []SA{sa}
	}
	var tun tunnel
	now := time.Now()
	for i, step := range []struct {
		sas  []SA
		want []string
	}{
		{nil, []string{"a", "b"}},
		{up(true, "b"), nil},
		{up(false, "b"), []string{"c", "d"}},
		{up(false, "b", "c", "d"), []string{"e"}},
		{up(false, "b", "c", "d", "e"), nil}, // a waits for its retry
	} {
		var daemon callLog
		if _, err := tun.tend(&daemon, conn, step.sas, now); err != nil || !slices.Equal(daemon.called, step.want) {
			t.Fatalf("step %d initiated %v, want %v (error: %v)", i, daemon.called, step.want, err)
		}
	}
}
