package ovnbalancer

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// mapping tells OVN which port a member is behind, and where its checks come
// from. It is empty for a member that has no port now, which is no fault of the
// load balancer's, and which status shows.
func (c *compiler) mapping(member netip.Addr) string {
	seg, subnet := c.placeOf(member)
	if seg == nil {
		return ""
	}
	at := slices.IndexFunc(seg.ports, func(p portRow) bool { return !ovnrow.IsShared(p.ExternalIDs) && slices.Contains(p.addresses(), member) })
	if at < 0 {
		return ""
	}
	source := c.sourceOn(seg, subnet)
	if !source.IsValid() {
		return ""
	}
	return seg.ports[at].Name + ":" + bracketed(source)
}

// sourceOn chooses an address once for each subnet, and wants the port that reserves it.
func (c *compiler) sourceOn(seg *segment, subnet netip.Prefix) netip.Addr {
	if at := slices.IndexFunc(c.sources[seg], func(p netip.Prefix) bool { return p.Masked() == subnet }); at >= 0 {
		return c.sources[seg][at].Addr()
	}
	if inCloud(c.lb) {
		if at := slices.IndexFunc(c.lb.MonitorSources, subnet.Contains); at >= 0 {
			return c.lb.MonitorSources[at]
		}
		return netip.Addr{}
	}
	addr, err := c.chooseSource(seg, subnet)
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return addr
	}
	source, name := netip.PrefixFrom(addr, subnet.Bits()), "ovn-lb-hm-"+seg.datapath().String()+"-"+addr.String()
	c.sources[seg] = append(c.sources[seg], source)
	mac := cmp.Or(c.around.monitorMAC, model.StableMAC(name, nil).String())
	c.desired.Add(ovnrow.SharedPort{Switch: seg.datapath(), Columns: ovnrow.SwitchPort{
		Name: name, Type: "localport", Addresses: []string{mac + " " + addr.String()},
		ExternalIDs: map[string]string{portNameKey: name, cidrsKey: source.String(), deviceIDKey: name, deviceOwnerKey: "ovn-lb-hm:distributed"},
	}}, c.anchored)
	return addr
}

// chooseSource takes the declared address, else one that checks already come
// from, else the highest free one, since most count from the bottom. Every host
// comes to the same.
func (c *compiler) chooseSource(seg *segment, subnet netip.Prefix) (netip.Addr, error) {
	taken, inUse := c.takenOn(seg), []netip.Addr{}
	for _, port := range seg.ports {
		if ovnrow.IsShared(port.ExternalIDs) {
			inUse = append(inUse, port.addresses()...)
		}
	}
	fits := func(addr netip.Addr) bool {
		return subnet.Contains(addr) && subnet.Contains(addr.Next()) && addr != subnet.Addr() && !taken[addr] && !among(seg.used, addr)
	}
	if at := slices.IndexFunc(c.lb.MonitorSources, subnet.Contains); at >= 0 && !fits(c.lb.MonitorSources[at]) {
		return netip.Addr{}, engine.Conflict.Errorf("checks cannot come from %s, which is not free on the switch %s", c.lb.MonitorSources[at], seg.Name)
	} else if at >= 0 {
		return c.lb.MonitorSources[at], nil
	} else if at = slices.IndexFunc(inUse, fits); at >= 0 {
		return inUse[at], nil
	} else if seg.physical || slices.ContainsFunc(seg.ports, portRow.leadsToStrangers) {
		return netip.Addr{}, engine.Invalid.Errorf("the switch %s has hosts that OVN does not know, so no address of %s is known to be free: give one in monitor_source_addresses", seg.Name, subnet)
	}
	for addr := model.RangeOf(subnet).Last; subnet.Contains(addr); addr = addr.Prev() {
		if fits(addr) && !among(seg.excluded, addr) {
			return addr, nil
		}
	}
	return netip.Addr{}, engine.Conflict.Errorf("%s has no free address for checks to come from", subnet)
}

func (c *compiler) takenOn(seg *segment) map[netip.Addr]bool {
	all := slices.Concat(addressesOf(c.lb), lists.Map(seg.routed, netip.Prefix.Addr))
	for _, port := range seg.ports {
		if !ovnrow.IsShared(port.ExternalIDs) {
			all = append(all, port.addresses()...)
		}
	}
	for _, rival := range seg.rivals {
		for vip := range rival.VIPs {
			withPort, _ := netip.ParseAddrPort(vip)
			all = append(all, withPort.Addr(), ovn.ParsePrefix(vip).Addr())
		}
	}
	taken := map[netip.Addr]bool{}
	for _, addr := range all {
		taken[addr] = true
	}
	return taken
}

func among(ranges []model.AddressRange, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r model.AddressRange) bool { return r.Contains(addr) })
}
