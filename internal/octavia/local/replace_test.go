package local_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/local"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// single has its VIP on four, and a member on back.
func single(t *testing.T, site *local.Site) tenant.Needs {
	vip, err := site.Reserve(t.Context(), member, tenant.VIPRequest{LoadBalancer: "lb", Subnet: "four"})
	must(t, err)
	return tenant.Needs{VIP: vip, MemberSubnets: map[string]string{"m": "back"}, LoadBalancer: model.LoadBalancer{
		ID: "lb", Provider: model.ProviderAmphora, Topology: model.Single, Amphorae: []model.Amphora{{ID: "old", Role: model.RoleStandalone}},
	}}
}

// isFree demands that another load balancer can have just these of the addresses that [single] may use.
func isFree(t *testing.T, site *local.Site, want string) {
	t.Helper()
	var free []string
	for _, on := range [][2]string{{"four", "10.1.0.10"}, {"back", "10.2.0.10"}, {"back", "10.2.0.11"}} {
		if _, err := site.Reserve(t.Context(), member, tenant.VIPRequest{LoadBalancer: "other", Subnet: on[0], Address: addr(on[1])}); !errors.Is(err, tenant.ErrConflict) {
			must(t, errors.Join(err, site.Release(t.Context(), "other")))
			free = append(free, on[1])
		}
	}
	if got := strings.Join(free, " "); got != want {
		t.Errorf("free are %q, want %q", got, want)
	}
}

func TestLingeringAmphoraeKeepTheirAddresses(t *testing.T) {
	site := newSite(t)
	needs := single(t, site)
	plug := func(want string) {
		t.Helper()
		plugs, err := site.Plug(t.Context(), needs)
		if must(t, err); fmt.Sprint(plugs.Amphorae[0].MemberPorts[0].Addresses, plugs.VIP.Contested) != want {
			t.Errorf("got %+v, want %s", plugs, want)
		}
	}
	plug("[10.2.0.10/24] false")
	needs.LoadBalancer.Amphorae[0].ID, needs.Lingering = "new", []string{"old"}
	plug("[10.2.0.11/24] true")
	isFree(t, site, "")
	needs.Lingering = nil
	plug("[10.2.0.11/24] false")
	isFree(t, site, "10.2.0.10")

	must(t, site.Release(t.Context(), "lb", "new"))
	isFree(t, site, "10.2.0.10")
	must(t, site.Release(t.Context(), "lb"))
	isFree(t, site, "10.1.0.10 10.2.0.10 10.2.0.11")
}

func onSwitches(intent *model.Intent) {
	intent.Cluster.Northbound = lab.OVNNorthbound
	for i, subnet := range intent.Subnets {
		intent.Subnets[i].Bridge, intent.Subnets[i].Switch = "", subnet.Bridge
	}
}

func TestDeletingItsPortFencesAnAmphora(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl") {
		return
	}
	lab.StartOVN(t)
	site := newSite(t, onSwitches)
	needs := single(t, site)
	plug := func() model.Port {
		t.Helper()
		plugs, err := site.Plug(t.Context(), needs)
		must(t, err)
		return plugs.Amphorae[0].Port
	}
	const ports = "echo [$(ovn-nbctl --bare --columns name list logical_switch_port | grep . | sort | cut -c -18)]"
	claims := func(want string) {
		t.Helper()
		lab.Eventually(t, "the chassis to have "+want, func() error {
			if got := lab.Sh(t, "echo [$(ovn-sbctl --bare --columns logical_port find port_binding 'chassis!=[]')]"); got != want+"\n" {
				return errors.New("it has " + got)
			}
			return nil
		})
	}

	lab.Sh(t, "ovn-nbctl ls-add lan -- lsp-add lan guest")
	if _, err := site.Plug(t.Context(), needs); !errors.Is(err, tenant.ErrUnavailable) || !strings.Contains(err.Error(), "named back") {
		t.Errorf("without a switch: %v", err)
	}
	lab.Sh(t, "ovn-nbctl ls-add back")
	old := plug()
	lab.Shows(t, ports, "[amphora-old-member amphora-old-vip guest]")
	lab.Sh(t, "ovs-vsctl add-port br-int old -- set interface old type=internal external_ids:iface-id="+old.OVNPort)
	claims("[amphora-old-vip]")
	lab.Sh(t, "ovn-sbctl lsp-unbind "+old.OVNPort) // This is no fence.
	claims("[amphora-old-vip]")

	lab.Sh(t, "ovn-nbctl lsp-set-addresses amphora-old-vip unknown -- lsp-set-enabled amphora-old-vip disabled")
	plug()
	lab.Shows(t, "ovn-nbctl lsp-get-addresses amphora-old-vip; ovn-nbctl lsp-get-enabled amphora-old-vip", old.MAC.String()+" 10.1.0.10\nenabled")

	needs.LoadBalancer.Amphorae[0].ID, needs.Lingering = "new", []string{"old"}
	if now := plug(); now.MAC.String() != old.MAC.String() {
		t.Errorf("the VIP's MAC was %s, and is %s", old.MAC, now.MAC)
	}
	lab.Shows(t, ports, "[amphora-new-member amphora-new-vip guest]")
	claims("[]")

	must(t, site.Release(t.Context(), "lb", "old"))
	lab.Shows(t, ports, "[guest]")
	isFree(t, site, "10.1.0.10 10.2.0.11")

	lab.Sh(t, "ovn-nbctl lsp-add lan amphora-new-vip")
	needs.VIP = single(t, site).VIP
	if _, err := site.Plug(t.Context(), needs); err == nil {
		t.Error("another's port was taken for an amphora's")
	}
	must(t, site.Release(t.Context(), "lb"))
	lab.Shows(t, ports, "[amphora-new-vip guest]")
}
