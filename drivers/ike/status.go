package ike

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Status asks a gateway's daemon how it is doing. It works from an empty
// outline too, with less detail.
func (dr *Driver) Status(ctx context.Context, sv *process.Supervisor, s engine.Scope, o Outline) model.VPNStatus {
	b := dr.serving(s, o)
	status := model.VPNStatus{
		Label: o.Label, Status: model.Active, Instance: s.Instance, Namespace: o.Namespace, Backend: string(b.Name()),
		Connections: map[string]model.ConnectionStatus{},
	}
	for name, conn := range o.Connections {
		status.Connections[name] = conn
	}
	if o.Router != "" && standsBy(o, &status) {
		return status
	}
	fallback := Verdict{model.CauseNotLoaded, "it is not loaded in " + b.Process().Name + "; reconcile loads it"}
	if err := inquire(ctx, b, sv, s, &status); err != nil {
		status.Status, status.Reason = model.Down, err.Error()
		fallback = Verdict{model.CauseDaemonDown, status.Reason}
	}
	for name, conn := range status.Connections {
		if conn.Status == model.Down && conn.Cause == "" {
			conn.Cause, conn.Reason = fallback.Cause, fallback.Reason
			status.Connections[name] = conn
		}
	}
	return status
}

// standsBy fills in the status of a gateway in a router that is not known to have
// its address here. It looks afresh, since that may have left after the last pass.
func standsBy(o Outline, status *model.VPNStatus) bool {
	vpn, role, err := gateway.Locate(model.VPN{Name: o.Router, Namespace: o.Namespace, RouterAddresses: o.RouterAddresses})
	if err != nil {
		role.Standby = "whether this host has the router's address is unknown: " + err.Error()
	}
	if status.Namespace = vpn.Namespace; role.Standby == "" {
		return false
	}
	status.Status, status.Reason = model.Standby, role.Standby
	for name, conn := range status.Connections {
		status.Connections[name] = model.ConnectionStatus{Label: conn.Label, Peer: conn.Peer, Status: model.Standby, Cause: model.CauseStandby}
	}
	return true
}

// StockStatus is [Backend.StockStatus] for the back end that a VPN names.
func (dr *Driver) StockStatus(ctx context.Context, vpn model.VPN, dir string) (model.VPNStatus, error) {
	if _, err := os.Stat(dir); err != nil { // The stock agent keeps it elsewhere, or out of our sight.
		return model.VPNStatus{}, fmt.Errorf("is [ipsec] config_base_dir right? %w", err)
	}
	return cmp.Or(dr.backend(vpn.Backend), dr.backends[0]).StockStatus(ctx, dir)
}

// serving is the back end whose daemon was last started for a gateway, or else
// the one that it should have.
func (dr *Driver) serving(s engine.Scope, o Outline) Backend {
	for _, b := range dr.backends {
		if process.Started(s, b.Process().Name) {
			return b
		}
	}
	return cmp.Or(dr.backend(o.Backend), dr.backends[0])
}

func inquire(ctx context.Context, b Backend, sv *process.Supervisor, s engine.Scope, status *model.VPNStatus) error {
	stamps, err := readStamps(s)
	if err != nil {
		return err
	}
	conns := map[string]Connection{}
	for name, st := range stamps {
		conns[name] = st.Connection
		for _, ch := range st.Connection.Children {
			if _, outlined := status.Connections[ch.Connection]; !outlined && ch.Connection != "" {
				status.Connections[ch.Connection] = model.ConnectionStatus{Status: model.Down}
			}
		}
	}

	p, err := sv.Inspect(ctx, s, b.Process().Name)
	if err != nil {
		return err
	} else if p.Identity.PID == 0 {
		return fmt.Errorf("%s is not running", p.Name)
	}
	status.Namespace = cmp.Or(p.Netns, model.HostNamespace)
	if p.State != process.Running {
		return fmt.Errorf("%s is %s", p.Name, p.State)
	}
	status.PID, status.ESP = p.Identity.PID, b.ESP(s)

	verdicts := sync.OnceValue(func() map[string]Verdict {
		log, _ := process.ReadLog(s, b.Process()) // Without the log the cause is only vaguer.
		return b.Diagnose(log, conns)
	})
	session := b.Session(ctx, s)
	defer session.Close()
	listings, err := session.Inventory()
	if err != nil {
		return err
	}
	for name, conn := range conns {
		sas, err := session.SAs(conn)
		if err != nil {
			return err
		}
		if !conn.Passes() && (listings[name].Digest != "" || len(sas) > 0) {
			report(status.Connections, conn, sas, func() Verdict { return verdicts()[name] })
		}
	}
	return nil
}

// Log returns the recent IKE log of a gateway.
func (dr *Driver) Log(s engine.Scope) ([]byte, error) {
	return process.ReadLog(s, dr.serving(s, Outline{}).Process())
}

// report fills in the declared connections that share conn.
func report(statuses map[string]model.ConnectionStatus, conn Connection, sas []SA, logged func() Verdict) {
	for _, first := range slices.CompactFunc(slices.Clone(conn.Children), func(a, b Child) bool { return a.Connection == b.Connection }) {
		name := first.Connection
		children := slices.DeleteFunc(slices.Clone(conn.Children), func(ch Child) bool { return ch.Connection != name })
		status := statuses[name]
		status.Peer = cmp.Or(status.Peer, model.Peer{Addr: conn.Remote}.String())
		measure(&status, children, sas)

		// A name that stopped resolving does not stop the tunnel that it led to.
		if len(status.Children) > 0 && status.Cause != model.CauseRefused {
			status.Status, status.Cause, status.Reason = model.Active, "", ""
		}
		if status.Cause == "" && len(status.MissingPairs) > 0 {
			v := explain(status, children[0], sas, logged())
			status.Cause, status.Reason = v.Cause, v.Reason
		}
		if len(status.Children) == 0 {
			status.MissingPairs = nil
		}
		statuses[name] = status
	}
}

func measure(status *model.ConnectionStatus, children []Child, sas []SA) {
	var installed []ChildSA
	for _, sa := range sas {
		before := len(installed)
		for _, ch := range sa.Children {
			if slices.Contains(childNames(children), ch.Name) {
				installed = append(installed, ch)
			}
		}
		if sa.established() && (status.IKE == nil || len(installed) > before) {
			status.IKE = &sa.IKESA
		}
	}
	for _, ch := range installed {
		status.BytesIn, status.BytesOut = status.BytesIn+ch.BytesIn, status.BytesOut+ch.BytesOut
		status.Children = append(status.Children, ch.ChildSA)
	}
	for _, ch := range children {
		for _, pair := range ch.pairs() {
			if !slices.ContainsFunc(installed, func(sa ChildSA) bool { return sa.carries(pair) }) {
				status.MissingPairs = append(status.MissingPairs, fmt.Sprintf("%s === %s", pair.Local, pair.Peer))
			}
		}
	}
}

// explain says why some or all pairs have no SA.
func explain(status model.ConnectionStatus, ch Child, sas []SA, logged Verdict) Verdict {
	v := logged
	switch {
	case v.AboutChild(), v.Cause != "" && len(status.Children) == 0:
	case len(status.Children) > 0 && len(ch.pairs()) > 1:
		v = Verdict{model.CausePrefixesRefused, "prefixes refused: the peer narrowed our offer; if it takes one pair for each SA, set child_per_pair: true"}
	case ch.Initiates && len(sas) == 0:
		v = Verdict{model.CauseNegotiating, "no negotiation is under way; reconcile starts one"}
	case ch.Initiates:
		v = Verdict{model.CauseNegotiating, "negotiating: no answer from the peer yet"}
	default:
		v = Verdict{model.CauseAwaitingPeer, "waiting for the peer, since we only respond"}
	}
	if len(status.Children) > 0 {
		v.Reason = fmt.Sprintf("no SA for %s: %s", strings.Join(status.MissingPairs, ", "), v.Reason)
	}
	return v
}
