package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// settings is a mapping of a desired-state file.
type settings = map[string]any

// gatewayPair is two gateways with many tunnels between them, each on addresses
// of its own. Only the caller initiates.
type gatewayPair struct {
	names            []string
	caller, answerer []settings
}

func backendUnderTest() model.Backend {
	if lab.OnLibreswan() {
		return model.Libreswan
	}
	return model.StrongSwan
}

// add declares a tunnel, with what each end has beyond a working default.
func (p *gatewayPair) add(name string, caller, answerer settings) {
	n := len(p.names)
	end := func(us, them int, initiator string, extra settings) settings {
		conn := settings{
			"peer_address": fmt.Sprintf("198.18.%d.%d", n, them), "psk": name, "initiator": initiator,
			"local_cidrs": fmt.Sprintf("10.%d.%d.0/24", us, n), "peer_cidrs": fmt.Sprintf("10.%d.%d.0/24", them, n),
		}
		maps.Copy(conn, extra)
		return conn
	}
	p.names = append(p.names, name)
	p.caller = append(p.caller, end(1, 2, "bi-directional", caller))
	p.answerer = append(p.answerer, end(2, 1, "response-only", answerer))
}

// write returns the path of the pair's file.
func (p *gatewayPair) write(t *testing.T) string {
	t.Helper()
	gateway := func(us, them int, conns []settings) settings {
		var external, internal []string
		named := settings{}
		for n, name := range p.names {
			external = append(external, fmt.Sprintf("198.18.%d.%d/24", n, us))
			internal = append(internal, fmt.Sprintf("10.%d.%d.1/24", us, n))
			named[name] = conns[n]
		}
		return settings{
			"backend":     backendUnderTest(),
			"external":    settings{"bridge": "wan", "addresses": external, "gateway": fmt.Sprint("198.18.0.", them)},
			"internal":    settings{"bridge": "lan", "addresses": internal},
			"connections": named,
		}
	}
	text, err := json.MarshalIndent(settings{
		"version": 1, "vpns": settings{"caller": gateway(1, 2, p.caller), "answerer": gateway(2, 1, p.answerer)},
	}, "", " ")
	path := filepath.Join(t.TempDir(), "pair.yaml")
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// reconcile goes on where a pass has run out of time, as in a busy emulated guest.
func (p *gatewayPair) reconcile(t *testing.T, flags string) {
	t.Helper()
	lab.Sh(t, "until "+lab.Binary(t)+" reconcile "+flags+" -f "+p.write(t)+` >/run/plan; do
		grep '^!' /run/plan; grep -q 'deadline exceeded' /run/plan && [ $((passes += 1)) -lt 3 ] || exit 1; done`)
}

// watchWAN makes the pair's bridges, and captures on the one between them.
func watchWAN(t *testing.T) *lab.Capture {
	t.Helper()
	lab.Sh(t, "ip link add wan up type bridge; ip link add lan up type bridge")
	return lab.StartCapture(t, "", "wan")
}

func vpnStatuses(t *testing.T) map[string]model.VPNStatus {
	t.Helper()
	var status struct{ VPNs map[string]model.VPNStatus }
	if err := json.Unmarshal([]byte(lab.Sh(t, lab.Binary(t)+" status -o json")), &status); err != nil {
		t.Fatal(err)
	}
	return status.VPNs
}
