package transit_test

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/transit"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

// converge makes one pass, in which every call fails once that many writes have
// taken effect. It reports whether the pass was left without a problem.
func converge(t *testing.T, writes int, compile func(context.Context) (*engine.Desired, error)) bool {
	kinds := ovnrow.Kinds()
	for i, kind := range kinds {
		kinds[i] = kind.Intercepted(func(op string, _ engine.Scope, _ engine.Key, call func() error) error {
			if writes == 0 {
				return errors.New("abandoned")
			} else if op != "observe" {
				writes--
			}
			return call()
		})
	}
	results, err := engine.New("test", kinds...).Converge(t.Context(), []engine.Spec{{Name: model.RouterScope("lr0"), Compile: compile}}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return len(engine.PlanOf(results).Problems) == 0
}

func TestAnotherHostFinishesWhatOneBegan(t *testing.T) {
	lab.StartOVNDatabases(t)
	lab.Sh(t, "ovn-nbctl ls-add public -- lr-add lr0 -- set Logical_Router lr0 options:chassis=a -- lr-nat-add lr0 snat 192.0.2.9 10.1.0.0/24")
	const dump = "ovn-nbctl show | sort; ovn-nbctl lr-route-list lr0 -- list NAT -- list Address_Set -- --columns=external_ids list NB_Global"
	before := lab.Sh(t, dump)

	northbound := ovnrow.NewNorthbound("test")
	defer northbound.Close()
	ledger := strings.TrimSpace(lab.Sh(t, "ovn-nbctl get NB_Global . _uuid"))
	placeOn := func(chassis string) transit.Driver {
		lab.Sh(t, `ovn-nbctl set NB_Global . 'external_ids:"plumbline:test:router:lr0"'=`+chassis)
		return transit.Driver{
			Instance: "test", Northbound: northbound, Cluster: model.Cluster{Northbound: lab.OVNNorthbound}, Duty: model.Duty{Chassis: chassis, Ledger: ledger},
		}
	}
	prefixes := func(text string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(text)} }
	gateway := model.Intent{VPNs: []model.VPN{{
		Name: "site", Router: "lr0", External: model.Port{Switch: "public", Addresses: prefixes("192.0.2.1/24")},
		Connections: []model.Connection{{LocalCIDRs: prefixes("10.1.0.0/24"), PeerCIDRs: prefixes("10.2.0.0/24")}},
	}}}.RouterGateways()[0]
	build := func(dr transit.Driver, writes int) bool {
		return converge(t, writes, func(ctx context.Context) (*engine.Desired, error) { return dr.Compile(ctx, gateway) })
	}
	retire := func(dr transit.Driver, writes int) bool {
		return converge(t, writes, func(context.Context) (*engine.Desired, error) { return dr.Retire("lr0") })
	}

	const rows, all = 8, -1
	for writes := range rows {
		first := placeOn("a")
		if build(first, writes) {
			t.Fatalf("%d writes were enough", writes)
		}
		second := placeOn("b")
		if !build(second, all) || build(first, all) || retire(first, all) {
			t.Fatalf("after %d writes, the second host must succeed and the first be fenced", writes)
		}
		lab.Same(t, "requested-chassis=b\n1\n", lab.Sh(t, "ovn-nbctl lsp-get-options vpn-gw-lr0; ovn-nbctl ls-list | grep -c transit"))

		retire(second, writes)
		lab.Shows(t, "ovn-nbctl get NB_Global . external_ids", "lr0")
		retire(placeOn("c"), all)
		lab.Same(t, before, lab.Sh(t, dump))
	}
}
