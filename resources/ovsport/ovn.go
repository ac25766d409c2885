package ovsport

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/link"
)

// The keys in an Interface's external_ids that OVN and its users agree on.
const (
	ifaceIDKey     = "iface-id"
	ifaceStatusKey = "iface-status"
	attachedMACKey = "attached-mac"
	installedKey   = "ovn-installed" // "true" once the port's flows are in the switch
	installedAtKey = "ovn-installed-ts"
)

// installPatience is how long after its plugging a port is waited for. One
// that takes longer is probably still bound to another host.
const installPatience = 500 * time.Millisecond

func binding(p Port) map[string]string {
	return map[string]string{boundKey: "true", ifaceIDKey: p.OVNPort, ifaceStatusKey: "active", attachedMACKey: p.MAC.String()}
}

// bindingChanges leaves alone a binding that someone else has given our port.
func bindingChanges(have, want Port) (changes engine.Changes) {
	if want.OVNPort == "" && have.ids[boundKey] == "" {
		return nil
	}
	var wanted map[string]string
	if want.OVNPort != "" {
		wanted = binding(want)
	}
	for _, key := range []string{ifaceIDKey, ifaceStatusKey, attachedMACKey} {
		changes.Compare(key, have.ids[key], wanted[key], engine.InPlace)
	}
	return changes
}

// IntegrationBridge is [Switches.Bridge] for the one that ovn-controller uses, and names it too.
func (sw *Switches) IntegrationBridge(ctx context.Context, endpoint string) (string, BridgeInfo, error) {
	var (
		roots   []rootRow
		bridges []bridgeRow
	)
	if err := sw.at(endpoint).lookUp(ctx, ovsdb.Select(&roots), ovsdb.Select(&bridges)); err != nil {
		return "", BridgeInfo{}, err
	}
	ids := only(roots).ExternalIDs
	name := cmp.Or(ids["ovn-bridge-"+ids["system-id"]], ids["ovn-bridge"], "br-int")
	return name, bridgeAmong(bridges, name), nil
}

// arrival is the recent past of an OVN port. Losing it costs one announcement.
type arrival struct {
	plugged   time.Time
	announced string // the installation for which it was
}

// Announce tells the neighbours of the addresses on a port's link, once each
// time that OVN installs the port: what is sent earlier is dropped. It waits
// briefly for a port that has just been plugged.
func (sw *Switches) Announce(ctx context.Context, p Port) error {
	stored, _ := sw.arrivals.Load(p.Name)
	last, _ := stored.(arrival)

	var ifaces []interfaceRow
	patience := max(time.Until(last.plugged.Add(installPatience)), 0)
	done := ovsdb.Includes("external_ids", map[string]string{boundKey: "true", ifaceIDKey: p.OVNPort, installedKey: "true"})
	err := sw.at(p.Endpoint).transact(ctx, ovsdb.Await[interfaceRow](patience, ovsdb.Named(p.Name), done), ovsdb.Select(&ifaces, ovsdb.Named(p.Name)))
	if errors.Is(err, ovsdb.ErrUnmet) {
		sw.arrivals.Delete(p.Name)
		return nil
	} else if err != nil {
		return err
	}
	installation := only(ifaces).UUID + only(ifaces).ExternalIDs[installedAtKey]
	if installation != last.announced {
		if err := link.Announce(p.Link); err != nil {
			return err
		}
		sw.arrivals.Store(p.Name, arrival{announced: installation})
	}
	return nil
}
