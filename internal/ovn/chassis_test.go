package ovn

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// The ids are those of Python's uuid module, used as Neutron's agent uses it.
func TestTheAgentIDIsNeutrons(t *testing.T) {
	for name, want := range map[string]string{
		"lab-chassis":                                   "b819fcfc-faaa-5bc7-ad4f-08b3b7bf9bc4",
		"3f2b8c1e-6a4d-4e0f-9b7a-5c1d2e3f4a5b":          "969af85e-0deb-50bd-ad37-abd44850b389",
		"3F2B8C1E6A4D4E0F9B7A5C1D2E3F4A5B":              "969af85e-0deb-50bd-ad37-abd44850b389",
		"{3f2b-8c1e6a4d4e0f9b7a5c1d2e3f4a5b}":           "969af85e-0deb-50bd-ad37-abd44850b389",
		"urn:uuid:3f2b8c1e-6a4d-4e0f-9b7a-5c1d2e3f4a5b": "969af85e-0deb-50bd-ad37-abd44850b389",
		"3f2b8c1e-6a4d-4e0f-9b7a-5c1d2e3f4a5z":          "bdab5e8a-722f-52b1-bed0-fc06dada8bf2",
		"compute-7.example.org":                         "e3eb4568-1a75-5301-a080-598b79c1eea6",
	} {
		if got := (Chassis{Name: name}).AgentID(VPN); got != want {
			t.Errorf("%s has the id %s, want %s", name, got, want)
		}
	}
}

func TestTheMetadataAgentsIDsAreNeutrons(t *testing.T) {
	for agent, want := range map[Agent]string{MetadataAgent: "ef4b08c7-4be3-5738-a4fa-e02d697fb653", NeutronAgent: "6982ce0a-4652-53fd-bf3e-cb0cf31c8197"} {
		if got := (Chassis{Name: "compute-1"}).AgentID(agent); got != want {
			t.Errorf("%s is %s, want %s", agent.idKey, got, want)
		}
	}
}

func TestTheChassisIsNamedByTheSwitch(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t) {
		return
	}
	lab.StartOVS(t)
	ovs := ovsdb.Remote{Endpoints: "unix:/run/openvswitch/db.sock"}
	if _, err := LocalChassisName(t.Context(), ovs); err == nil || !strings.Contains(err.Error(), "system-id") {
		t.Errorf("without a name: %v", err)
	}
	lab.Sh(t, "ovs-vsctl set Open_vSwitch . external_ids:system-id=seven")
	if name, err := LocalChassisName(t.Context(), ovs); name != "seven" || err != nil {
		t.Errorf("got %q, %v", name, err)
	}
}
