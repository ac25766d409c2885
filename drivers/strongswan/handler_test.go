package strongswan

import (
	"net/netip"
	"testing"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// It has no foreign twin: all that is loaded in a charon of ours is ours.
func TestConnectionConforms(t *testing.T) {
	if !lab.Isolate(t, charonPath) {
		return
	}
	const netns = "subject"
	settings := file.File{Name: "charon.conf", Mode: 0o600, Content: startupSettings(gateway.Kernel{ESP: lab.KernelESP()})}
	daemon := Backend{}.Process()
	daemon.Netns, daemon.RestartOn = netns, []file.File{settings}

	conn := ike.Connection{
		Netns: netns, Name: "to-b", Daemon: charonName, Remote: netip.MustParseAddr("192.0.2.2"), PeerID: "b", KeyOwners: []string{"b"},
		IKE: model.DefaultIKEPolicy(2), PSK: secret.New("one"),
		Children: []ike.Child{{
			Name: "to-b", Connection: "to-b", IPsec: model.DefaultIPsecPolicy(2),
			Local: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/24")}, Remote: []netip.Prefix{netip.MustParsePrefix("10.2.0.0/24")},
		}},
	}
	changed := conn
	changed.PSK = secret.New("another")

	driver := ike.New(Backend{})
	conformance.Run(t, conformance.Case{
		Kinds:    []engine.Kind{namespace.Kind(), file.DirectoryKind(), file.Kind(), process.NewSupervisor(driver.Daemons()).Kind(), driver.Kind()},
		Base:     []engine.Resource{namespace.Namespace{Name: netns}, file.DirectoryOf(conformance.Instance, conformance.Scope), settings, daemon},
		Resource: conn, Changed: changed,
	})
}
