package ovnrow_test

import (
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
)

func TestMain(m *testing.M) { lab.Main(m) }

// inNorthbound runs a test on a database with the foreign switch "public" and router "lr0".
func inNorthbound(t *testing.T, test func(t *testing.T, db *ovsdb.Client)) {
	t.Parallel()
	if !lab.Isolate(t) {
		return
	}
	lab.StartOVNDatabases(t)
	lab.Sh(t, "ovn-nbctl ls-add public -- ls-add other -- lr-add lr0")
	northbound := ovnrow.NewNorthbound(conformance.Instance)
	t.Cleanup(northbound.Close)
	db, err := northbound.At(ovsdb.Remote{Endpoints: lab.OVNNorthbound})
	if err != nil {
		t.Fatal(err)
	}
	test(t, db)
}

func row[C ovnrow.Columns](parent string, columns C) engine.Resource {
	return ovnrow.Row[C]{Parent: parent, Columns: columns}
}

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		resource, changed engine.Resource
		twin, table       string
	}{
		"switch": {row("", ovnrow.Switch{Name: "s"}), nil, "ls-add s", "Logical_Switch"},
		"switch-port": {
			row("public", ovnrow.SwitchPort{Name: "p", Addresses: []string{"unknown", "02:00:00:00:00:01"}, Options: map[string]string{"a": "b"}, Enabled: new(false)}),
			row("public", ovnrow.SwitchPort{Name: "p", Type: "router"}), "lsp-add other p", "Logical_Switch_Port",
		},
		"moved-switch-port": {row("public", ovnrow.SwitchPort{Name: "p"}), row("other", ovnrow.SwitchPort{Name: "p"}), "lsp-add public p", "Logical_Switch_Port"},
		"router-port": {
			row("lr0", ovnrow.RouterPort{Name: "p", MAC: "02:00:00:00:00:01", Networks: []string{"10.0.0.1/24"}}),
			row("lr0", ovnrow.RouterPort{Name: "p", MAC: "02:00:00:00:00:02", Networks: []string{"fd00::1/64", "10.0.0.1/24"}}),
			"lrp-add lr0 p 02:00:00:00:00:03 10.0.0.3/24", "Logical_Router_Port",
		},
		"route": {
			row("lr0", ovnrow.Route{Prefix: "10.2.0.1/32", Nexthop: "169.254.0.2"}), row("lr0", ovnrow.Route{Prefix: "10.2.0.1/32", Nexthop: "169.254.0.3"}),
			"--policy=dst-ip lr-route-add lr0 10.2.0.1 192.0.2.9", "Logical_Router_Static_Route",
		},
		"address-set": {
			row("", ovnrow.AddressSet{Name: "s", Addresses: []string{"10.2.0.0/24"}}), row("", ovnrow.AddressSet{Name: "s"}),
			"create Address_Set name=s", "Address_Set",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
				conformance.Run(t, conformance.Case{
					Kinds: ovnrow.Kinds(), Base: []engine.Resource{ovnrow.Grant(db)}, Resource: c.resource, Changed: c.changed,
					Twin: func(t *testing.T) func() string {
						lab.Sh(t, "ovn-nbctl "+c.twin)
						return func() string { return lab.Sh(t, "ovn-nbctl list "+c.table) }
					},
				})
			})
		})
	}
}

func TestExemption(t *testing.T) {
	inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
		lab.Sh(t, "ovn-nbctl lr-nat-add lr0 snat 192.0.2.1 10.1.0.0/24 -- lr-nat-add lr0 snat 192.0.2.1 10.1.1.0/24")
		before := lab.Sh(t, "ovn-nbctl list NAT")
		var rules []ovnrow.NAT
		if err := db.Transact(t.Context(), ovsdb.Select(&rules)); err != nil {
			t.Fatal(err)
		}
		conformance.Run(t, conformance.Case{
			Kinds: ovnrow.Kinds(), Base: []engine.Resource{ovnrow.Grant(db), row("", ovnrow.AddressSet{Name: "s"})},
			Resource: ovnrow.Exemption{Set: "s", Rules: rules}, Changed: ovnrow.Exemption{Set: "s", Rules: rules[:1]},
		})
		conformance.Apply(t, ovnrow.Kinds(), ovnrow.Grant(db))
		lab.Same(t, before, lab.Sh(t, "ovn-nbctl list NAT; ovn-nbctl list Address_Set"))
	})
}

func TestRowsBelongToTheCluster(t *testing.T) {
	inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
		kinds, transit := ovnrow.Kinds(), row("", ovnrow.Switch{Name: "transit"})
		conformance.Apply(t, kinds, ovnrow.Grant(db), transit)

		// A scope that has left this host finds nothing, and one that is fenced writes nothing.
		conformance.InSync(t, kinds)
		fenced := ovnrow.Grant(db, ovsdb.Forbid[ovnrow.Switch](ovsdb.Named("public")))
		conformance.Refused(t, conformance.Try(t, kinds, fenced), engine.Waiting, "moved to another host")
		conformance.InSync(t, kinds, ovnrow.Grant(db), transit)

		lab.Sh(t, "ovn-nbctl lsp-add transit probe")
		conformance.Refused(t, conformance.Try(t, kinds, ovnrow.Grant(db)), engine.Conflict, "ports that are not ours")
		lab.Shows(t, "ovn-nbctl lsp-list transit", "probe")
	})
}

func TestTwinsThatComeLater(t *testing.T) {
	inNorthbound(t, func(t *testing.T, db *ovsdb.Client) {
		want := []engine.Resource{ovnrow.Grant(db), row("", ovnrow.Switch{Name: "s"}), row("lr0", ovnrow.Route{Prefix: "10.2.0.0/24", Nexthop: "169.254.0.2"})}
		conformance.Apply(t, ovnrow.Kinds(), want...)

		lab.Sh(t, "ovn-nbctl create Logical_Switch name=s external_ids:plumbline-instance="+conformance.Instance+" external_ids:plumbline-scope="+conformance.Scope)
		conformance.Apply(t, ovnrow.Kinds(), want...)
		lab.Same(t, "1\n", lab.Sh(t, "ovn-nbctl ls-list | grep -c '(s)'"))

		lab.Sh(t, "ovn-nbctl --policy=src-ip lr-route-add lr0 10.2.0.0/24 192.0.2.9")
		conformance.InSync(t, ovnrow.Kinds(), want...)
		lab.Sh(t, "ovn-nbctl --ecmp lr-route-add lr0 10.2.0.0/24 192.0.2.9")
		conformance.Refused(t, conformance.Try(t, ovnrow.Kinds(), want...), engine.Conflict, "there is a second one")
	})
}
