// Package metadata serves instance metadata: a namespace on the metadata port of
// each network that has a guest here, and one proxy that listens in them all.
package metadata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/ovsport"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// ChecksumRule is in the mangle table of a namespace on a userspace switch.
const ChecksumRule = "-p tcp -m tcp -j CHECKSUM --checksum-fill"

// Driver compiles the metadata service of one host.
type Driver struct {
	Instance string
	Switches *ovsport.Switches
	Host     model.MetadataHost
}

// Compile compiles one network.
func (dr Driver) Compile(ctx context.Context, n model.MetadataNetwork) (*engine.Desired, error) {
	scope, netns := model.MetadataScope(n.ID), n.Netns()
	port := model.Port{Name: stockName(n.ID) + "1", OVNPort: n.Port, MAC: n.MAC}
	name, present, err := dr.hostEnd(n, port.Name)
	if err != nil {
		return nil, err
	}
	port.SwitchName, port.MTU = name, cmp.Or(n.MTU, present.MTU)

	site := proxy.Site{Netns: netns, Interface: port.Name, Backlog: dr.Host.Proxy.Backlog, Timeouts: dr.Host.Proxy.Timeouts, Guests: n.Guests}
	hasIPv6, err := hostHasIPv6()
	if err != nil {
		return nil, err
	}
	site.IPv6 = n.IPv6 && hasIPv6
	for _, at := range site.Listeners() {
		port.Addresses = append(port.Addresses, netip.PrefixFrom(at.Addr(), at.Addr().BitLen()))
	}
	for _, prefix := range n.Addresses {
		if !slices.Contains(port.Addresses, prefix) {
			port.Addresses = append(port.Addresses, prefix)
		}
	}

	d := &engine.Desired{}
	d.Add(leftover{name: "search", search: search{network: n.ID}})
	d.Add(namespace.Namespace{Name: netns})
	d.Add(file.DirectoryOf(dr.Instance, scope), namespace.Needs(netns)...)
	d.Add(sysctl.Sysctl{Netns: netns, Name: "net.ipv4.ip_forward", Value: "0"})
	var guards []engine.Dep
	if hasIPv6 { // Or any guest could give the namespace routes, addresses and an MTU.
		deaf := sysctl.Sysctl{Netns: netns, Name: "net.ipv6.conf.default.accept_ra", Value: "0"}
		d.Add(deaf)
		guards = append(guards, engine.After(deaf.Key()))
	}
	host := network.Host{Instance: dr.Instance, Switches: dr.Switches, OVS: dr.Host.OVS, OVSTLS: dr.Host.OVSTLS}
	links := host.Wire(ctx, d, network.Wiring{Scope: scope, Netns: netns, Ports: []model.Port{port}, Guards: guards, Unannounced: true})
	l := listener{Site: site}
	d.Add(l, engine.After(process.Key("", processName)).IfManaged())
	rule := checksumTable(netns)
	if veth, known := links[port.Name]; !known {
		d.Hold(rule.Key(), nil) // The link says why.
	} else if veth.NoChecksumOffload {
		// The listener is named last, so that it is opened while OVN installs the port.
		d.Add(rule, append(network.AfterAddresses(netns, port), engine.After(l.Key()))...)
	}
	return d, nil
}

// checksumTable mends what a userspace switch would pass on unfinished, should
// the link's offload be turned on again. So no answer has to wait for it.
func checksumTable(netns string) iptables.Table {
	return iptables.Table{Netns: netns, Name: "mangle", Chains: []iptables.Chain{
		{Name: "POSTROUTING", From: []string{"POSTROUTING"}, Rules: []string{ChecksumRule}},
	}}
}

// stockName is that of both ends of a network's veth, but for their last digit.
func stockName(network string) string { return "tap" + network[:min(len(network), 10)] }

// hostEnd names the outer end of a network's veth as the stock agent does,
// unless another network's id begins alike and that has the name, or is first in
// line for it. A name that is in use is kept. Only a UUID makes a name that is
// safe to take: the network "1" would get tap10, which may be a guest's.
func (dr Driver) hostEnd(n model.MetadataNetwork, inner string) (string, link.Info, error) {
	scope := model.MetadataScope(n.ID)
	usual, derived := stockName(n.ID)+"0", link.HostEnd(dr.Instance, scope, inner)
	if present, err := link.Lookup(derived); err != nil || present.Exists || uuid.Validate(n.ID) != nil {
		return derived, present, err
	}
	present, err := link.Lookup(usual)
	first := slices.IndexFunc(dr.Host.Networks, func(other model.MetadataNetwork) bool { return stockName(other.ID) == stockName(n.ID) })
	if present.Scope != scope && (present.Instance == dr.Instance || dr.Host.Networks[first].ID != n.ID) {
		return derived, link.Info{}, err
	}
	return usual, present, err
}

func hostHasIPv6() (bool, error) {
	off, err := os.ReadFile("/proc/sys/net/ipv6/conf/default/disable_ipv6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("find out whether the host has IPv6: %w", err)
	}
	return strings.TrimSpace(string(off)) == "0", nil
}
