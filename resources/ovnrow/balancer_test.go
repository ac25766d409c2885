package ovnrow_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
)

func datapath(t *testing.T, table, name string) []ovnrow.Datapath {
	t.Helper()
	return []ovnrow.Datapath{{UUID: strings.TrimSpace(lab.Sh(t, "ovn-nbctl get "+table+" "+name+" _uuid")), Name: name}}
}

// anchored returns the kinds, and the anchor that lets an orphan find its rows.
func anchored(t *testing.T) ([]engine.Kind, ovnrow.Anchor) {
	clients := &ovsdb.Clients{Database: ovsdb.Database{Name: "OVN_Northbound", Tables: []ovsdb.Row{ovnrow.LoadBalancerRow{}}}}
	t.Cleanup(clients.Close)
	return slices.Insert(ovnrow.Kinds(), 0, ovnrow.AnchorKind(clients)), ovnrow.Anchor{Northbound: ovsdb.Remote{Endpoints: lab.OVNNorthbound}}
}

func TestSharedRowsConform(t *testing.T) {
	inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
		kinds, anchor := anchored(t)
		public, port := datapath(t, "Logical_Switch", "public"), ovnrow.SwitchPort{Name: "p", ExternalIDs: map[string]string{"a": "b"}}
		for _, c := range []struct {
			resource, changed engine.Resource
			twin, table       string
		}{{
			ovnrow.LoadBalancer{
				Row:          ovnrow.LoadBalancerRow{Name: "web", Protocol: new("tcp"), VIPs: map[string]string{"10.1.0.1:80": "10.1.0.2:80"}, SelectionFields: []string{"ip_src"}},
				HealthChecks: []ovnrow.HealthCheck{{VIP: "10.1.0.1:80", Options: map[string]string{"interval": "1"}}}, Switches: public,
			},
			ovnrow.LoadBalancer{
				Row:     ovnrow.LoadBalancerRow{Name: "web", Protocol: new("tcp"), ExternalIDs: map[string]string{"empty": ""}},
				Routers: datapath(t, "Logical_Router", "lr0"),
			},
			"lb-add web 10.1.0.1:80 10.1.0.2:80", "Load_Balancer",
		}, {
			ovnrow.SharedPort{Switch: public[0], Columns: port},
			ovnrow.SharedPort{Switch: public[0], Columns: ovnrow.SwitchPort{Name: "p", Type: "localport", ExternalIDs: map[string]string{"a": "c"}}},
			"lsp-add other p", "Logical_Switch_Port",
		}} {
			conformance.Run(t, conformance.Case{
				Kinds: kinds, Base: []engine.Resource{anchor, ovnrow.Share(db)}, Resource: c.resource, Changed: c.changed,
				Twin: func(t *testing.T) func() string {
					lab.Same(t, "", lab.Sh(t, "ovn-nbctl list "+c.table)) // The orphan has gone.
					lab.Sh(t, "ovn-nbctl "+c.twin)
					return func() string { return lab.Sh(t, "ovn-nbctl list "+c.table) }
				},
			})
		}
	})
}

func TestManyScopesShareAPortAtOnce(t *testing.T) {
	inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
		kinds, anchor := anchored(t)
		port := ovnrow.SharedPort{Switch: datapath(t, "Logical_Switch", "public")[0], Columns: ovnrow.SwitchPort{Name: "p"}}
		for _, scopes := range []int{12, 1, 12, 0} {
			specs := make([]engine.Spec, scopes)
			for i := range specs {
				specs[i] = engine.Spec{Name: fmt.Sprint("loadbalancer/", i), Compile: func(context.Context) (*engine.Desired, error) {
					d := &engine.Desired{}
					d.Add(anchor)
					d.Add(ovnrow.Share(db))
					d.Add(port)
					return d, nil
				}}
			}
			results, err := engine.New(conformance.Instance, kinds...).Converge(t.Context(), specs, engine.Options{})
			if problems := engine.PlanOf(results).Problems; err != nil || len(problems) > 0 {
				t.Fatal(err, problems)
			}
			rows := lab.Sh(t, "ovn-nbctl list Logical_Switch_Port")
			if users := strings.Count(rows, "plumbline-user:"); users != scopes || scopes == 0 && rows != "" {
				t.Fatalf("with %d scopes:\n%s", scopes, rows)
			}
		}
	})
}
