package main

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// TestVPNCauses makes each mistake at the calling end, and reads what both ends say of it.
func TestVPNCauses(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "ip", "iptables", "ping") {
		return
	}
	const (
		key, id, waiting   = model.CauseKeyRefused, model.CauseIDMismatch, model.CauseAwaitingPeer
		proposal, prefixes = model.CauseNoProposal, model.CausePrefixesRefused
	)
	type causes struct{ caller, answerer model.Cause }
	mistakes := []struct {
		name                 string
		conn, ike            settings
		v2, main, aggressive causes
		words                string // in the caller's reason
	}{
		{"key", settings{"psk": "wrong"}, nil, causes{key, key}, causes{key, key}, causes{key, key}, "key"},
		{"local-id", settings{"local_id": "stranger"}, nil, causes{key, id}, causes{id, id}, causes{id, id}, "local_id"},
		{"peer-id", settings{"peer_id": "stranger"}, nil, causes{key, id}, causes{id, model.CauseClosed}, causes{id, key}, "peer_id"},
		{"ike", nil, settings{"encryption_algorithm": "3des"}, causes{proposal, proposal}, causes{proposal, proposal}, causes{proposal, proposal}, "ikepolicy"},
		{
			"esp",
			settings{"ipsecpolicy": settings{"encryption_algorithm": "3des"}},
			nil,
			causes{proposal, proposal},
			causes{proposal, proposal},
			causes{proposal, proposal},
			"ipsecpolicy",
		},
		{"prefixes", settings{"peer_cidrs": "172.16.0.0/24"}, nil, causes{prefixes, prefixes}, causes{prefixes, prefixes}, causes{prefixes, prefixes}, "peer_cidrs"},
		{
			"address",
			settings{"peer_address": "198.18.0.99"},
			nil,
			causes{model.CauseNoAnswer, waiting},
			causes{model.CauseNoAnswer, waiting},
			causes{model.CauseNoAnswer, waiting},
			"peer_address",
		},
	}
	var pair gatewayPair
	want, words := map[string]causes{}, map[string]string{}
	for _, m := range mistakes {
		for _, mode := range []struct {
			name, version, phase1 string
			want                  causes
		}{{"v2", "v2", "main", m.v2}, {"main", "v1", "main", m.main}, {"aggressive", "v1", "aggressive", m.aggressive}} {
			name := m.name + "-" + mode.name
			policy := settings{"ike_version": mode.version, "phase1_negotiation_mode": mode.phase1}
			mistaken := maps.Clone(policy)
			maps.Copy(mistaken, m.ike)
			caller := settings{"ikepolicy": mistaken}
			maps.Copy(caller, m.conn)
			// No two connections may share ids, or the key would be the mistake.
			for _, field := range []string{"local_id", "peer_id"} {
				if caller[field] != nil {
					caller[field] = name
				}
			}
			if caller["peer_address"] != nil {
				caller["peer_address"] = fmt.Sprintf("198.18.%d.99", len(pair.names))
			}
			if caller["peer_cidrs"] != nil { // Libreswan reaches a prefix from only one address.
				caller["peer_cidrs"] = fmt.Sprintf("172.16.%d.0/24", len(pair.names))
			}
			pair.add(name, caller, settings{"ikepolicy": policy})
			want[name], words[name] = mode.want, m.words
		}
	}
	pair.add("version", settings{"ikepolicy": settings{"ike_version": "v1"}}, nil)
	want["version"], words["version"] = causes{proposal, proposal}, "IKE version"
	if !lab.KernelESP() && strings.Contains(lab.Sh(t, "/usr/lib/ipsec/charon --version"), "strongSwan 5.") {
		host := fmt.Sprintf("10.1.%d.10", len(pair.names))
		pair.add("single-host", settings{"local_cidrs": host}, nil)
		want["single-host"], words["single-host"] = causes{model.CauseNotInstalled, waiting}, host
	}

	if lab.OnLibreswan() {
		// pluto ignores a stranger in aggressive mode, and takes the id that a caller expects for a hint.
		want["local-id-aggressive"], words["local-id-aggressive"] = causes{model.CauseNoAnswer, id}, "peer_address"
		want["version"], words["version"] = causes{model.CauseNoAnswer, proposal}, "peer_address" // It ignores that caller too.
		for _, name := range []string{"peer-id-v2", "peer-id-main"} {
			want[name] = causes{caller: id}
		}
	}

	wire := watchWAN(t)
	pair.reconcile(t, "")
	lab.Eventually(t, "each cause", func() error {
		status := vpnStatuses(t)
		var wrong []error
		for _, name := range pair.names {
			caller, answerer := status["caller"].Connections[name], status["answerer"].Connections[name]
			if want[name].answerer == "" {
				answerer.Cause = "" // It may have an SA that the caller has dropped.
			}
			if (causes{caller.Cause, answerer.Cause}) != want[name] || caller.Status != model.Down || !strings.Contains(caller.Reason, words[name]) {
				wrong = append(wrong, fmt.Errorf("%s: want %v, but the caller says %q and the answerer %q", name, want[name], caller.Reason, answerer.Reason))
			}
		}
		return errors.Join(wrong...)
	})
	lab.Sh(t, "! ip netns exec qvpn-caller ping -c1 -W0.1 -I 10.1.0.1 10.2.0.1")
	wire.Sealed()
}
