package ovn

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
)

// addPort gives a port the keys that Neutron does.
func addPort(t *testing.T, id, name, owner, device, project string) {
	t.Helper()
	lab.Sh(t, fmt.Sprintf(`ovn-nbctl --wait=sb --may-exist ls-add net -- lsp-add net %[1]s -- set Logical_Switch_Port %[1]s options:requested-chassis=lab \
		'external_ids={"neutron:port_name"=%q,"neutron:device_owner"=%q,"neutron:device_id"=%q,"neutron:project_id"=%q}'`, id, name, owner, device, project))
}

func TestVPNPortsAreListedAndHintedAt(t *testing.T) {
	withOVN(t, func(ovn *lab.OVN) {
		var routers inbox
		sb := southbound(t, labSouthbound, &Hints{VPNPort: routers.put})
		expect := func(want ...VPNPort) {
			t.Helper()
			lab.Eventually(t, "the ports", func() error {
				got, err := sb.VPNPorts(t.Context())
				if diff := cmp.Diff(want, got); err == nil && diff != "" {
					return errors.New(diff)
				}
				return err
			})
		}
		expect()

		addPort(t, "guest", "vpn-gw-r8", "compute:nova", "r8", "")
		addPort(t, "lookalike", "vpn-gw-r9", "network:vpn_router_gateway", "r9", "tenant")
		addPort(t, "transit", "vpn-ns-r1", "network:vpn_namespace", "subnet", "")
		routers.await(t, "r1")
		addPort(t, "external", "vpn-gw-r1", "network:vpn_router_gateway", "r1", "")
		routers.await(t, "r1")
		external := VPNPort{Router: "r1", LogicalPort: "external", Gateway: true, Requested: "lab"}
		transit := VPNPort{Router: "r1", LogicalPort: "transit", Requested: "lab"}
		expect(external, transit)

		lab.Sh(t, "ovs-vsctl add-port br-int vg -- set Interface vg type=internal external_ids:iface-id=external")
		routers.await(t, "r1")
		external.BoundTo = "lab"
		expect(external, transit)

		lab.Sh(t, "ovn-nbctl lsp-set-options external requested-chassis=elsewhere -- lsp-del transit")
		routers.await(t, "r1")
		external.Requested, external.BoundTo = "elsewhere", ""
		expect(external)

		ovn.StopSouthbound()
		routers.await(t, "")
		if ports, err := sb.VPNPorts(t.Context()); err == nil {
			t.Errorf("without a server there are the ports %v", ports)
		}
		routers.Range(func(router, _ any) bool {
			if router != "r1" && router != "" {
				t.Errorf("a hint came for %s", router)
			}
			return true
		})
	})
}
