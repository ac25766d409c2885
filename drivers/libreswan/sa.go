package libreswan

import (
	"slices"
	"strconv"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// SAs takes the counters from the kernel, since pluto rounds them.
func (v *session) SAs(c ike.Connection) ([]ike.SA, error) {
	l, err := v.list()
	if err != nil {
		return nil, err
	}
	if v.kernel == nil {
		x, err := ike.ReadXFRM(c.Netns)
		if err != nil {
			return nil, err
		}
		v.kernel = &x
	}
	sas := l.sas(c)
	for _, sa := range sas {
		for i := range sa.Children {
			ch := &sa.Children[i]
			ch.BytesIn, ch.BytesOut = v.kernel.Bytes(ch.SPIIn, ch.SPIOut)
		}
	}
	return sas, nil
}

// Strangers are none: pluto puts each caller down to a conn at once.
func (*session) Strangers() ([]ike.SA, error) { return nil, nil }

func (l *listing) statesOf(group string) []*state {
	return slices.DeleteFunc(slices.Clone(l.states), func(st *state) bool { return groupOf(st.conn) != group })
}

func (l *listing) sas(c ike.Connection) []ike.SA {
	states := l.statesOf(c.Name)
	busy := slices.ContainsFunc(states, func(st *state) bool { return st.pending || st.isExchange() })
	var sas []ike.SA
	for _, st := range states {
		if !st.isIKE() {
			continue
		}
		sa := ike.SA{ID: st.id, Phase: ike.Connecting, RemoteHost: c.Remote.String(), Busy: busy, Lingers: true}
		if st.isEstablishedIKE() {
			sa.Phase, sa.IKESA = ike.Established, model.IKESA{Version: c.IKE.Version, Algorithms: l.conn(st).ikeSuite, RekeyIn: st.rekeyIn}
		} else if sa.Initiator = calling.MatchString(st.words); st.isStale() {
			sa.Phase = 0
		}
		sas = append(sas, sa)
	}
	for _, st := range states {
		known := slices.IndexFunc(c.Children, func(ch ike.Child) bool { return connName(c.Name, ch.Name) == st.conn })
		if !st.isChild() || !st.newest || known < 0 { // The kernel sends on the newest alone.
			continue
		}
		parent := slices.IndexFunc(sas, func(sa ike.SA) bool { return sa.ID == st.parent })
		if parent < 0 { // Under IKEv1 a child outlives its IKE SA.
			parent, sas = len(sas), append(sas, ike.SA{ID: st.parent, Lingers: true})
		}
		ch := c.Children[known]
		sas[parent].Children = append(sas[parent].Children, ike.ChildSA{Name: ch.Name, ID: st.id, ChildSA: model.ChildSA{
			LocalCIDRs: []string{ch.Local[0].String()}, PeerCIDRs: []string{ch.Remote[0].String()},
			Protocol: st.protocol, Algorithms: l.conn(st).childSuite, SPIIn: st.spiIn, SPIOut: st.spiOut, RekeyIn: st.rekeyIn,
		}})
	}
	slices.SortFunc(sas, func(a, b ike.SA) int { return number(b.ID) - number(a.ID) })
	return sas
}

func (l *listing) conn(st *state) conn {
	if c := l.conns[st.conn]; c != nil {
		return *c
	}
	return conn{}
}

func number(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

func (v *session) Initiate(group, child string) error {
	l, err := v.list()
	if err != nil {
		return err
	}
	for _, st := range l.statesOf(group) {
		if st.isStale() {
			if err := v.order("--terminate", st.conn); err != nil {
				return err
			}
		}
	}
	return v.order("--initiate", connName(group, child))
}

func (v *session) End(t ike.Target) error {
	l, err := v.list()
	if err != nil {
		return err
	}
	names := l.namesOf(t.Conn)
	if t.Child != "" {
		return v.order("--terminate", slices.DeleteFunc(names, func(name string) bool { return name != connName(t.Conn, t.Child) })...)
	}
	return v.order("--terminate", l.holdersLast(names)...)
}

// holdersLast puts the conns that hold an IKE SA behind those that only use it,
// which it would otherwise outlast or leave without one.
func (l *listing) holdersLast(names []string) []string {
	users := slices.DeleteFunc(slices.Clone(names), l.holdsIKE)
	return append(users, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !l.holdsIKE(name) })...)
}

func (l *listing) holdsIKE(name string) bool {
	return slices.ContainsFunc(l.states, func(st *state) bool { return st.conn == name && st.isIKE() })
}
