package strongswan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Outline is what a status needs to know of intent that is not loaded in
// charon. It holds no secret.
type Outline struct {
	Label       string                            `json:"label,omitempty"`
	Namespace   string                            `json:"namespace"`
	Connections map[string]model.ConnectionStatus `json:"connections"`
}

// OutlineOf describes a VPN after a pass that ended with these problems. It
// returns the problems that do not belong to a single connection.
func OutlineOf(vpn model.VPN, problems []engine.Problem) (Outline, []engine.Problem) {
	o := Outline{Label: vpn.Label, Namespace: cmp.Or(vpn.Netns(), model.HostNamespace), Connections: map[string]model.ConnectionStatus{}}
	problems = slices.Clone(problems)
	for _, refused := range vpn.Refused {
		o.Connections[refused.Name] = model.ConnectionStatus{
			Label: refused.Label, Status: model.Error, Cause: model.CauseRefused, Reason: refused.Reason, Peer: refused.Peer,
		}
		problems = slices.DeleteFunc(problems, func(p engine.Problem) bool { return p.Key == declaredKey(vpn.Netns(), refused.Name) })
	}
	for _, conn := range vpn.Connections {
		status := model.ConnectionStatus{Label: conn.Label, Status: model.Down, Peer: conn.Peer.String()}
		key := declaredKey(vpn.Netns(), conn.Name)
		if i := slices.IndexFunc(problems, func(p engine.Problem) bool { return p.Key == key }); i >= 0 {
			status.Status, status.Cause = model.Error, model.CauseUnresolved
			if problems[i].Type == engine.Invalid {
				status.Cause = model.CauseRefused
			}
			status.Reason = strings.TrimPrefix(problems[i].Message, key.String()+": ")
			problems = slices.Delete(problems, i, i+1)
		} else if !conn.AdminStateUp {
			status.Cause, status.Reason = model.CauseDisabled, "disabled: admin_state_up is false"
		}
		o.Connections[conn.Name] = status
	}
	return o, problems
}

// Status asks a gateway's charon how it is doing. It works from an empty
// outline too, with less detail.
func Status(ctx context.Context, sv *process.Supervisor, s engine.Scope, o Outline) model.VPNStatus {
	status := model.VPNStatus{
		Label: o.Label, Status: model.Active, Instance: s.Instance, Namespace: o.Namespace, Backend: "strongswan",
		Connections: map[string]model.ConnectionStatus{},
	}
	for name, conn := range o.Connections {
		status.Connections[name] = conn
	}
	fallback := verdict{model.CauseNotLoaded, "it is not loaded in charon; reconcile loads it"}
	if err := inquire(ctx, sv, s, &status); err != nil {
		status.Status, status.Reason = model.Down, err.Error()
		fallback = verdict{model.CauseDaemonDown, status.Reason}
	}
	for name, conn := range status.Connections {
		if conn.Status == model.Down && conn.Cause == "" {
			conn.Cause, conn.Reason = fallback.cause, fallback.reason
			status.Connections[name] = conn
		}
	}
	return status
}

func inquire(ctx context.Context, sv *process.Supervisor, s engine.Scope, status *model.VPNStatus) error {
	stamps, err := readStamps(s)
	if err != nil {
		return err
	}
	conns := map[string]connection{}
	for name, st := range stamps {
		conns[name] = st.Connection
		for _, ch := range st.Connection.Children {
			if _, outlined := status.Connections[ch.Connection]; !outlined && ch.Connection != "" {
				status.Connections[ch.Connection] = model.ConnectionStatus{Status: model.Down}
			}
		}
	}

	p, err := sv.Inspect(ctx, s, charonName)
	if err != nil {
		return err
	} else if p.Identity.PID == 0 {
		return errors.New("charon is not running")
	}
	status.Namespace = cmp.Or(p.Netns, model.HostNamespace)
	if p.State != process.Running {
		return fmt.Errorf("charon is %s", p.State)
	}
	status.PID, status.ESP = p.Identity.PID, espOf(s)

	verdicts := remembered(func() (map[string]verdict, error) {
		log, err := Log(s)
		return diagnose(log, conns), err
	})
	return withSession(ctx, s, func(v session) error {
		loaded, _, err := v.inventory()
		if err != nil {
			return err
		}
		for name, conn := range conns {
			sas, err := v.sas(name)
			if err != nil {
				return err
			}
			if !conn.passes() && (slices.Contains(loaded, name) || len(sas) > 0) {
				report(status.Connections, conn, sas, func() verdict {
					all, _ := verdicts() // Without the log the cause is only vaguer.
					return all[name]
				})
			}
		}
		return nil
	})
}

// Log returns the recent IKE log of a gateway.
func Log(s engine.Scope) ([]byte, error) { return process.ReadLog(s, charonProcess()) }

// report fills in the declared connections that share conn.
func report(statuses map[string]model.ConnectionStatus, conn connection, sas []ikeSA, logged func() verdict) {
	for _, name := range slices.Compact(keywords(conn.Children, func(ch child) string { return ch.Connection })) {
		children := slices.DeleteFunc(slices.Clone(conn.Children), func(ch child) bool { return ch.Connection != name })
		status := statuses[name]
		status.Peer = cmp.Or(status.Peer, model.Peer{Addr: conn.Remote}.String())
		measure(&status, children, sas)

		// A name that stopped resolving does not stop the tunnel that it led to.
		if len(status.Children) > 0 && status.Cause != model.CauseRefused {
			status.Status, status.Cause, status.Reason = model.Active, "", ""
		}
		if status.Cause == "" && len(status.MissingPairs) > 0 {
			v := explain(status, children[0], sas, logged())
			status.Cause, status.Reason = v.cause, v.reason
		}
		if len(status.Children) == 0 {
			status.MissingPairs = nil
		}
		statuses[name] = status
	}
}

func measure(status *model.ConnectionStatus, children []child, sas []ikeSA) {
	var installed []childSA
	for _, sa := range sas {
		before := len(installed)
		for _, ch := range sa.installed() {
			if slices.Contains(keywords(children, childName), ch.Name) {
				installed = append(installed, ch)
			}
		}
		if sa.established() && (status.IKE == nil || len(installed) > before) {
			status.IKE = &model.IKESA{
				Version: sa.Version, Algorithms: suite(sa.Cipher, sa.KeySize, sa.Integrity, sa.PRF, sa.Group),
				InitiatorSPI: sa.InitiatorSPI, ResponderSPI: sa.ResponderSPI, RekeyIn: max(sa.RekeyIn, sa.ReauthIn, 0),
			}
		}
	}
	for _, ch := range installed {
		status.BytesIn, status.BytesOut = status.BytesIn+ch.BytesIn, status.BytesOut+ch.BytesOut
		status.Children = append(status.Children, model.ChildSA{
			LocalCIDRs: ch.Local, PeerCIDRs: ch.Remote, Protocol: ch.Protocol, Algorithms: suite(ch.Cipher, ch.KeySize, ch.Integrity, ch.Group),
			SPIIn: ch.SPIIn, SPIOut: ch.SPIOut, BytesIn: ch.BytesIn, BytesOut: ch.BytesOut, RekeyIn: max(ch.RekeyIn, 0),
		})
	}
	for _, ch := range children {
		for _, pair := range ch.pairs() {
			if !slices.ContainsFunc(installed, func(sa childSA) bool { return sa.carries(pair) }) {
				status.MissingPairs = append(status.MissingPairs, fmt.Sprintf("%s === %s", pair.Local, pair.Peer))
			}
		}
	}
}

// explain says why some or all pairs have no SA.
func explain(status model.ConnectionStatus, ch child, sas []ikeSA, logged verdict) verdict {
	v := logged
	switch {
	case v.aboutChild(), v.cause != "" && len(status.Children) == 0:
	case len(status.Children) > 0 && len(ch.pairs()) > 1:
		v = verdict{model.CausePrefixesRefused, "prefixes refused: the peer narrowed our offer; if it takes one pair for each SA, set child_per_pair: true"}
	case ch.Initiates && len(sas) == 0:
		v = verdict{model.CauseNegotiating, "no negotiation is under way; reconcile starts one"}
	case ch.Initiates:
		v = verdict{model.CauseNegotiating, "negotiating: no answer from the peer yet"}
	default:
		v = verdict{model.CauseAwaitingPeer, "waiting for the peer, since we only respond"}
	}
	if len(status.Children) > 0 {
		v.reason = fmt.Sprintf("no SA for %s: %s", strings.Join(status.MissingPairs, ", "), v.reason)
	}
	return v
}
