//go:build acceptance

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

func TestAcceptanceVPNOnKernelESP(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{AppArmor: true}) {
		addDaemonHelpers(t)
		lab.Scripts(t, backendScripts)
		t.Run("modes", testKernelModes)
		testWholeVPN(t)
	}
}

// TestAcceptanceVPNOnStrongSwan6 puts Debian 13's programs in place of the
// machine's, for the gateways and their peers alike.
func TestAcceptanceVPNOnStrongSwan6(t *testing.T) {
	if lab.Isolate(t) {
		lab.UseDebian13(t)
		testWholeVPN(t)
	}
}

func testWholeVPN(t *testing.T) {
	t.Helper()
	t.Run("scripts", TestVPN)
	t.Run("causes", TestVPNCauses)
	t.Run("algorithms", TestVPNAlgorithms)
}

// testKernelModes tries what TestVPNAlgorithms leaves out: AH with each hash,
// transport mode, aggressive mode, and each DPD action.
func testKernelModes(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "ip", "iptables", "ping") {
		return
	}
	var pair gatewayPair
	var probes []string
	actions := []model.DPDAction{"hold", "clear", "restart", "restart-by-peer", "disabled"}
	add := func(version, phase1, protocol, mode string, hash model.Hash) {
		n := len(pair.names)
		ends := []string{fmt.Sprintf("10.1.%d.1", n), fmt.Sprintf("10.2.%d.1", n)}
		if mode == "transport" {
			ends = []string{fmt.Sprintf("198.18.%d.1", n), fmt.Sprintf("198.18.%d.2", n)}
		}
		end := func(local, peer string, action model.DPDAction) settings {
			return settings{
				"local_cidrs": local, "peer_cidrs": peer, "dpd": settings{"action": action},
				"ikepolicy":   settings{"ike_version": version, "phase1_negotiation_mode": phase1},
				"ipsecpolicy": settings{"transform_protocol": protocol, "encapsulation_mode": mode, "auth_algorithm": hash},
			}
		}
		pair.add(strings.Join([]string{protocol, mode, version, phase1, string(hash)}, "_"), end(ends[0], ends[1], actions[n%len(actions)]), end(ends[1], ends[0], "hold"))
		probes = append(probes, fmt.Sprintf("ip netns exec qvpn-caller ping -c1 -w60 -I %s %s; ip -n qvpn-caller xfrm state list dst 198.18.%d.2 | grep 'proto %s .* mode %s'",
			ends[0], ends[1], n, protocol, mode))
	}
	for _, version := range []string{"v1", "v2"} {
		for _, hash := range model.Hashes() {
			if version == "v2" || hash != "aes-cmac" {
				add(version, "main", "ah", "tunnel", hash)
			}
		}
		add(version, "main", "ah", "transport", "sha256")
		add(version, "main", "esp", "transport", "sha256")
	}
	add("v1", "aggressive", "esp", "tunnel", "sha256")

	wire := watchWAN(t)
	pair.reconcile(t, "--wait 5m")
	for i, name := range pair.names {
		lab.Sh(t, probes[i]+" # "+name)
	}
	wire.Tunnelled()
}
