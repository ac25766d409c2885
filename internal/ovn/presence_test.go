package ovn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

var labAgentID = labChassis.AgentID(VPN)

// neutron applies the server's rule for noticing an agent, and reports "ID at ECHO".
func neutron(t *testing.T) *inbox {
	t.Helper()
	noticed := new(inbox)
	db, err := ovsdb.New(labSouthbound, ovsdb.Database{Name: "OVN_Southbound", Tables: []ovsdb.Row{privateRow{}}}, &ovsdb.Watch{
		Tables:      []ovsdb.Row{privateRow{}},
		Interrupted: func() {},
		Changed: func(was, is ovsdb.Row) {
			before, _ := was.(privateRow)
			after, _ := is.(privateRow)
			id, echo := after.ExternalIDs[VPN.idKey], after.ExternalIDs[VPN.cfgKey]
			if was != nil && id != "" && echo != before.ExternalIDs[VPN.cfgKey] {
				noticed.put(id + " at " + echo)
			}
		},
	})
	if err == nil {
		t.Cleanup(db.Close)
		err = db.Transact(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return noticed
}

func announce(t *testing.T, sb *Southbound, want bool) {
	t.Helper()
	if wrote, err := sb.Announce(t.Context(), labChassis, VPN); wrote != want || err != nil {
		t.Fatalf("Announce = %v, %v; want %v", wrote, err, want)
	}
}

func TestAnAgentIsNoticedThoughNbCfgStandsStill(t *testing.T) {
	withOVN(t, func(*lab.OVN) {
		for _, c := range []struct{ name, id, echo, keptID string }{
			{name: "a fresh chassis"},
			{name: "an id alone", id: labAgentID},
			{name: "an echo alone", echo: "0"},
			{name: "both keys right", id: labAgentID, echo: "0"},
			{name: "the echo in other digits", id: labAgentID, echo: "00"},
			{name: "an empty id", id: `""`, echo: "0"},
			{name: "another id and no number", id: "older", echo: "None", keptID: "older"},
		} {
			t.Run(c.name, func(t *testing.T) {
				keys := "other=kept"
				for key, value := range map[string]string{VPN.idKey: c.id, VPN.cfgKey: c.echo} {
					if value != "" {
						keys += fmt.Sprintf(",%q=%s", key, value)
					}
				}
				lab.Sh(t, "ovn-sbctl set Chassis_Private lab-chassis 'external_ids={"+keys+"}'")
				noticed, sb := neutron(t), southbound(t, labSouthbound, nil)
				announce(t, sb, true)
				noticed.await(t, cmp.Or(c.keptID, labAgentID)+" at 0")
				announce(t, sb, false)
				if id, err := sb.AgentID(t.Context(), labChassis, VPN); id != cmp.Or(c.keptID, labAgentID) || err != nil {
					t.Errorf("AgentID = %q, %v", id, err)
				}
				lab.Shows(t, "ovn-sbctl get Chassis_Private lab-chassis external_ids", `sb-cfg"="0", other=kept}`)
			})
		}
	})
}

func TestHintsAloneKeepAnAgentPresent(t *testing.T) {
	withOVN(t, func(ovn *lab.OVN) {
		noticed, hinted := neutron(t), make(chan struct{}, 1)
		hint := func() {
			select {
			case hinted <- struct{}{}:
			default:
			}
		}
		sb := southbound(t, labSouthbound, &Hints{Presence: hint})
		ctx, stop := context.WithCancel(t.Context())
		var agent sync.WaitGroup
		defer agent.Wait()
		defer stop()
		agent.Go(func() {
			for ctx.Err() == nil {
				_, _ = sb.Announce(ctx, labChassis, VPN) // A failure must be followed by a hint.
				select {
				case <-hinted:
				case <-ctx.Done():
				}
			}
		})
		noticed.await(t, labAgentID+" at 0")

		lab.Sh(t, "ovn-nbctl --wait=sb sync")
		noticed.await(t, labAgentID+" at 1")

		// ovn-controller makes the rows again. Neutron has marked the agent down.
		for _, removal := range []string{"destroy Chassis_Private", "destroy Chassis", "chassis-del"} {
			lab.Sh(t, "ovn-sbctl "+removal+" lab-chassis")
			noticed.await(t, labAgentID+" at 1")
		}

		ovn.StopSouthbound()
		lab.Sh(t, "ovn-nbctl set NB_Global . nb_cfg=7")
		ovn.StartSouthbound()
		lab.Eventually(t, "the echo", func() error {
			if keys := lab.Sh(t, "ovn-sbctl get Chassis_Private lab-chassis external_ids"); !strings.Contains(keys, `sb-cfg"="7"`) {
				return errors.New(keys)
			}
			return nil
		})
	})
}

func TestAChassisThatComesLateIsHintedAt(t *testing.T) {
	withOVN(t, func(*lab.OVN) {
		var hints inbox
		sb := southbound(t, labSouthbound, &Hints{Presence: func() { hints.put("presence") }})
		late := Chassis{Name: "late", Hostname: "late.example.org"}
		if _, err := sb.Chassis(t.Context(), late.Name); !errors.Is(err, ErrNoChassis) {
			t.Errorf("before it is registered: %v", err)
		}
		lab.Sh(t, "ovn-sbctl create Chassis_Private name=late")
		hints.await(t, "presence")
		if wrote, err := sb.Announce(t.Context(), late, VPN); wrote || !errors.Is(err, ErrNoChassis) {
			t.Errorf("with a private row alone, Announce = %v, %v", wrote, err)
		}
		lab.Sh(t, "ovn-sbctl chassis-add late geneve 192.0.2.1 -- set Chassis late hostname=late.example.org")
		hints.await(t, "presence")
		if got, err := sb.Chassis(t.Context(), late.Name); got != late || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestAChassisCertificateSufficesUnderRBAC(t *testing.T) {
	withOVN(t, func(*lab.OVN) {
		lab.Need(t, "ovs-pki")
		lab.Sh(t, `cd /run; pki="ovs-pki --batch --dir=/run/pki --log=/run/pki.out --bits=2048"
			$pki init
			for name in server lab-chassis neighbour; do $pki -u req+sign $name switch; done
			ovn-sbctl set-ssl /run/server-privkey.pem /run/server-cert.pem /run/pki/switchca/cacert.pem
			ovn-sbctl set-connection role=ovn-controller pssl:6642:127.0.0.1
			ovn-sbctl --timeout=60 wait-until RBAC_Role ovn-controller`)
		as := func(name string) *Southbound {
			files := ovsdb.TLS{Certificate: "/run/" + name + "-cert.pem", Key: "/run/" + name + "-privkey.pem", CA: "/run/pki/switchca/cacert.pem"}
			sb := southbound(t, ovsdb.Remote{Endpoints: "ssl:127.0.0.1:6642", TLS: files}, &Hints{VPNPort: func(string) {}})
			lab.Eventually(t, "the listener", func() error { _, err := sb.VPNPorts(t.Context()); return err })
			return sb
		}
		if wrote, err := as("neighbour").Announce(t.Context(), labChassis, VPN); wrote || err == nil || !strings.Contains(err.Error(), "RBAC") {
			t.Errorf("with another chassis's certificate, Announce = %v, %v", wrote, err)
		}
		noticed := neutron(t)
		announce(t, as(lab.OVNChassis), true)
		noticed.await(t, labAgentID+" at 0")
	})
}
