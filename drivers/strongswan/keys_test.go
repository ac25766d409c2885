package strongswan

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// declare reads "NAME MODE ADDRESS PEER_ID LOCAL_ID KEY", with - for no value.
func declare(lines ...string) []model.Connection {
	var conns []model.Connection
	for _, line := range lines {
		words := strings.Split(strings.ReplaceAll(line, "-", ""), " ")
		conn := model.Connection{Name: words[0], PeerID: words[3], LocalID: words[4], PSK: secret.New(words[5]), AdminStateUp: true}
		conn.IKE = model.IKEPolicy{Version: 1, Aggressive: words[1] == "aggressive"}
		if words[1] == "v2" {
			conn.IKE.Version = 2
		}
		conn.Peer.Addr, _ = netip.ParseAddr(words[2])
		conns = append(conns, conn)
	}
	return conns
}

func TestKeyConfusion(t *testing.T) {
	for name, c := range map[string]struct {
		conns   []model.Connection
		refused string
	}{
		"open IKEv2 peers":               {declare("a v2 - A - 1", "b v2 - B - 2"), ""},
		"main mode at two addresses":     {declare("a main 192.0.2.2 A - 1", "b main 192.0.2.3 B - 2"), ""},
		"main mode at one address":       {declare("a main 192.0.2.2 A - 1", "b main 192.0.2.2 B - 2"), "b"},
		"the same with one key":          {declare("a main 192.0.2.2 A - 1", "b main 192.0.2.2 B - 1"), ""},
		"open main mode beside IKEv2":    {declare("a v2 192.0.2.2 A - 1", "b main - B - 2"), ""},
		"open main mode beside IKEv1":    {declare("a aggressive 192.0.2.2 A - 1", "b main - B - 2"), "b"},
		"open aggressive beside IKEv1":   {declare("a main 192.0.2.2 A - 1", "b aggressive - B - 2"), ""},
		"two keys for one peer":          {declare("a v2 192.0.2.2 A - 1", "b v2 192.0.2.2 A other 2"), ""},
		"one under an id that is shared": {declare("a v2 192.0.2.2 A - 1", "b v2 192.0.2.2 A other 2", "c v2 192.0.2.3 C - 3"), "a"},
		"our id is another peer's":       {declare("a v2 - A B 1", "b v2 - B - 2"), "a"},
	} {
		external := model.Port{Addresses: []netip.Prefix{netip.MustParsePrefix("192.0.2.1/24")}}
		keys := keyring{ike.Site{Gateway: &gateway.Gateway{VPN: model.VPN{External: external, Connections: c.conns}}}}
		refused := ""
		for _, conn := range c.conns {
			if keys.keyConfusion(conn) != nil {
				refused += conn.Name
			}
		}
		if refused != c.refused {
			t.Errorf("%s: refused %q, want %q", name, refused, c.refused)
		}
	}
}
