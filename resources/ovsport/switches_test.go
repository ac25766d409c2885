package ovsport

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
)

func TestBridge(t *testing.T) {
	onBench(t, func(b bench) {
		b.sh("ovs-vsctl --no-wait add-br kernel")
		for name, want := range map[string]BridgeInfo{"br0": {true, true}, "kernel": {true, false}, "br9": {}} {
			if got, err := b.switches.Bridge(b.Context(), endpoint, name); got != want || err != nil {
				b.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
			}
		}
		b.ovs.Stop()
		if _, err := b.switches.Bridge(b.Context(), endpoint, "br0"); !errors.Is(err, ErrNotRunning) {
			b.Errorf("without a socket or a note: %v", err)
		}
		if err := subjectsNote().add(entry{Endpoints: endpoint}); err != nil {
			b.Fatal(err)
		}
		if _, err := b.switches.Bridge(b.Context(), endpoint, "br0"); err == nil || errors.Is(err, ErrNotRunning) {
			b.Errorf("with a note: %v", err)
		}
	})
}

func TestIntegrationBridge(t *testing.T) {
	onBench(t, func(b bench) {
		b.sh("ovs-vsctl --no-wait add-br kernel")
		for _, step := range []struct {
			ids, name string
			info      BridgeInfo
		}{
			{"system-id=here", "br-int", BridgeInfo{}},
			{"ovn-bridge=kernel", "kernel", BridgeInfo{Exists: true}},
			{"ovn-bridge-here=br1", "br1", BridgeInfo{Exists: true, Userspace: true}},
		} {
			b.sh("ovs-vsctl --no-wait set Open_vSwitch . external_ids:" + step.ids)
			if name, info, err := b.switches.IntegrationBridge(b.Context(), endpoint); name != step.name || info != step.info || err != nil {
				b.Errorf("after %s: got %s, %+v, %v; want %s, %+v", step.ids, name, info, err, step.name, step.info)
			}
		}
	})
}

func TestWatch(t *testing.T) {
	onBench(t, func(b bench) {
		var dirty sync.Map
		b.switches.Watch(func(scope string) { dirty.Store(scope, true) })
		dirties := func(scope, what string, do func()) {
			dirty.Delete(scope)
			do()
			lab.Eventually(b, "a hint after "+what, func() error {
				if _, told := dirty.Load(scope); !told {
					return fmt.Errorf("%q is not dirty", scope)
				}
				return nil
			})
		}
		after := func(script, scope string) { dirties(scope, script, func() { b.sh(script) }) }

		b.apply(veth0())
		b.sh(`ovs-vsctl add-port br1 other -- set Interface other type=internal \
			-- set Port other external_ids:plumbline-instance=other external_ids:plumbline-scope=vpn/other
			ovs-vsctl del-port other`)
		after("ovs-vsctl add-br br2 -- set Bridge br2 datapath_type=netdev", everyScope)
		if _, told := dirty.Load("vpn/other"); told {
			b.Error("another instance's scope was reported")
		}
		after("ovs-vsctl del-br br2", everyScope)
		after("ovs-vsctl clear Interface veth0 external_ids", conformance.Scope)
		dirties(everyScope, "a stop", b.ovs.Stop)
		dirties(everyScope, "a start", b.ovs.Start)
		after("ovs-vsctl del-port veth0", conformance.Scope)
	})
}
