package link

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
)

const portKindName = "bridge-port"

// BridgePort is someone else's host interface, attached to our bridge and up.
type BridgePort struct {
	Bridge, Name string

	detached, down bool
}

// portKey identifies a port.
func portKey(bridge, name string) engine.Key {
	return engine.Key{Kind: portKindName, Name: name + " on " + bridge}
}

// Key implements [engine.Resource].
func (p BridgePort) Key() engine.Key { return portKey(p.Bridge, p.Name) }

// Needs implements [engine.Resource].
func (p BridgePort) Needs() []engine.Dep { return []engine.Dep{engine.On(Key(netns.Host, p.Bridge))} }

// PortKind handles [BridgePort]. Register it after [Kind].
func PortKind() engine.Kind {
	return engine.Register[BridgePort](portKindName, portHandler{}).Exclusive()
}

type portHandler struct{}

func (portHandler) Observe(_ context.Context, s engine.Scope, want []BridgePort) (all []engine.Found[BridgePort], err error) {
	err = netns.Do(netns.Host, func() error {
		recorded, err := recordedPorts(s)
		if err != nil {
			return err
		}
		obsolete := slices.DeleteFunc(slices.Clone(recorded), func(p BridgePort) bool { return slices.Contains(want, p) })
		for _, p := range obsolete {
			all = append(all, engine.Found[BridgePort]{Value: p})
		}
		for _, p := range want {
			found, err := observePort(p, obsolete)
			if err != nil {
				return err
			}
			// One that someone else attached will do, and is not ours to detach.
			if found.Foreign != "" || !found.Value.detached && s.Owns(Key(netns.Host, p.Bridge)) || slices.Contains(recorded, p) {
				all = append(all, found)
			}
		}
		return nil
	})
	return all, err
}

// observePort runs on the host. The ports that are leaving are in nobody's way.
func observePort(p BridgePort, leaving []BridgePort) (found engine.Found[BridgePort], err error) {
	found.Value = BridgePort{Bridge: p.Bridge, Name: p.Name, detached: true}
	i, err := iface.ByName(p.Name)
	if i == nil {
		return found, err
	}
	found.Value.down = !i.Up()
	master, err := iface.ByIndex(i.MasterIndex)
	switch {
	case err != nil:
		return found, err
	case master != nil && master.Name == p.Bridge:
		found.Value.detached = false
		return found, nil
	case master != nil && !slices.Contains(leaving, BridgePort{Bridge: master.Name, Name: p.Name}):
		found.Foreign = fmt.Sprintf("cannot be attached: %s is a port of %s", p.Name, master.Name)
		return found, nil
	}
	addresses, err := i.Addresses()
	if at := slices.IndexFunc(addresses, func(a iface.Address) bool { return a.Global }); at >= 0 {
		found.Foreign = fmt.Sprintf("cannot be attached: %s has the address %s, which would stop working", p.Name, addresses[at].Prefix)
	}
	return found, err
}

func (portHandler) Diff(have, want BridgePort) []engine.Change {
	var changes engine.Changes
	if have.detached {
		changes.Compare("master", "", want.Bridge, engine.InPlace)
	}
	if have.down {
		changes.Compare("state", "down", "up", engine.InPlace)
	}
	return changes
}

func (portHandler) Apply(_ context.Context, s engine.Scope, _ *BridgePort, want BridgePort) error {
	return netns.Do(netns.Host, func() error {
		if found, err := observePort(want, nil); err != nil {
			return err
		} else if found.Foreign != "" {
			return engine.Conflict.Errorf("it %s", found.Foreign)
		}
		record, err := readRecord(s, want.Bridge)
		if err != nil {
			return err
		} else if record == nil {
			return fmt.Errorf("%s is not a bridge of ours", want.Bridge)
		}
		i, err := iface.ByName(want.Name)
		if err != nil {
			return err
		} else if i == nil {
			return engine.Waiting.Errorf("the host has no interface %s", want.Name)
		}
		if err := record.add(want.Name, i.Up()); err != nil {
			return err
		}
		// In this order, an interface that is not attached is as we found it.
		if err := i.Set(iface.Number(unix.IFLA_MASTER, record.bridge.Index)); err != nil {
			return err
		}
		return i.SetUp(true)
	})
}

func (portHandler) Delete(_ context.Context, s engine.Scope, have BridgePort) error {
	return netns.Do(netns.Host, func() error {
		record, err := readRecord(s, have.Bridge)
		if record == nil {
			return err
		}
		wasUp, recorded := record.wasUp[have.Name]
		if !recorded {
			return nil
		}
		i, err := iface.ByName(have.Name)
		if i != nil && i.MasterIndex == record.bridge.Index {
			err = i.SetUp(wasUp, iface.Number(unix.IFLA_MASTER, 0))
		}
		if err != nil {
			return err
		}
		return record.remove(have.Name)
	})
}
