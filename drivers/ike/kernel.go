package ike

import (
	"context"
	"slices"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/wait"
)

// A daemon and the kernel disagree for a moment whenever an SA comes or goes.
const settling = 200 * time.Millisecond

// auditKernel finds the connections for which the kernel lacks what the daemon
// has installed. No daemon notices a flush.
func auditKernel(ctx context.Context, open func() Session, netns string, conns map[string]Connection, seen *view) error {
	x, err := ReadXFRM(netns)
	if err != nil {
		return err
	}
	suspects := map[string][]string{}
	for name, sas := range seen.sas {
		if lacking := x.lacks(conns[name], sas); conns[name].seen.fault == "" && len(lacking) > 0 {
			suspects[name] = lacking
		}
	}
	if len(suspects) == 0 || !wait.For(ctx, settling) {
		return ctx.Err()
	}
	// The daemon is asked last, so that it knows of an SA that has just expired.
	if x, err = ReadXFRM(netns); err != nil {
		return err
	}
	session := open()
	defer session.Close()
	for name, before := range suspects {
		sas, err := session.SAs(conns[name])
		if err != nil {
			return err
		}
		if slices.ContainsFunc(x.lacks(conns[name], sas), func(what string) bool { return slices.Contains(before, what) }) {
			conns[name].seen.fault = notInKernel
		}
	}
	return nil
}

// lacks names the child SAs that cannot carry traffic, and the traps that are gone.
func (x XFRM) lacks(conn Connection, sas []SA) (lacking []string) {
	installed := installedOf(sas)
	for _, sa := range installed {
		if !x.carries(sa) {
			lacking = append(lacking, sa.SPIIn)
		}
	}
	for _, ch := range conn.Children {
		if !ch.Trap || slices.ContainsFunc(installed, func(sa ChildSA) bool { return sa.Name == ch.Name }) {
			continue
		}
		for _, pair := range ch.pairs() {
			if !slices.ContainsFunc(x.Policies, func(p netlink.XfrmPolicy) bool {
				return p.Dir == netlink.XFRM_DIR_OUT && prefixOf(p.Src) == pair.Local && prefixOf(p.Dst) == pair.Peer
			}) {
				lacking = append(lacking, ch.Name)
			}
		}
	}
	return lacking
}

// carries takes any outbound SA that the policy leads to: during a rekey,
// charon installs the new one only when the old one goes.
func (x XFRM) carries(sa ChildSA) bool {
	in := x.inbound(sa.SPIIn)
	return in != nil && (in.Mode == netlink.XFRM_MODE_TRANSPORT || x.leads(netlink.XFRM_DIR_FWD, *in)) &&
		slices.ContainsFunc(x.States, func(out netlink.XfrmState) bool {
			return out.Spi != 0 && out.Reqid == in.Reqid && x.leads(netlink.XFRM_DIR_OUT, out)
		})
}

// refuseToOverwrite looks for someone else's policy for one of the pairs, which a
// daemon would replace without a word. Those of a connection that has just been
// unloaded get time to go.
func refuseToOverwrite(ctx context.Context, s engine.Scope, want Connection) error {
	stamps, err := readStamps(s)
	if err != nil {
		return err
	}
	foreign := func(p netlink.XfrmPolicy) bool {
		for _, st := range stamps {
			if st.Connection.installed(p) {
				return false
			}
		}
		return want.replaces(p)
	}
	for looks := 1; ; looks++ {
		x, err := ReadXFRM(want.Netns)
		i := slices.IndexFunc(x.Policies, foreign)
		if err != nil || i < 0 {
			return err
		} else if looks == 10 || !wait.For(ctx, settling) {
			return engine.Conflict.Errorf("an IPsec policy from %s to %s %s", x.Policies[i].Src, x.Policies[i].Dst, engine.NotOurs)
		}
	}
}
