package file

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/plumbline/plumbline/state/model"
)

func readLoadBalancer(v *value) model.LoadBalancer {
	v.fields("description", "provider", "topology", "admin_state_up", "vip", "additional_vips", "member_ports", "routes",
		"memory_limit", "monitor_source_addresses", "listeners", "pools")
	v.get("description").remark()
	lb := model.LoadBalancer{
		ID:           v.step,
		Provider:     choiceOr(v.get("provider"), model.ProviderAmphora, model.Providers()),
		Topology:     choiceOr(v.get("topology"), model.Single, model.Topologies()),
		AdminStateUp: v.get("admin_state_up").boolean(true),
	}
	if lb.Provider == "" {
		return lb // What the rest means depends on it.
	}
	can, vip := lb.Provider.Capabilities(), v.require("vip")
	vip.fields("address", "base_addresses", "bridge", "macvlan", "ovn_port", "switch", "gateway", "mac", "mtu")
	readVIP := readInterfaceAddress
	if !can.Amphorae {
		readVIP = func(v *value) netip.Prefix { return readAddressOn(v, netip.Prefix{}) }
	}
	if vip != nil {
		lb.VIP = model.VIP{Address: readVIP(vip.require("address")), Switch: vip.get("switch").name()}
	}
	lb.VIP.Additional = each(v.get("additional_vips").items(), readVIP)
	if can.Amphorae {
		lb.Amphorae = readAmphorae(v, lb)
	} else {
		cause := "is not supported by the " + string(lb.Provider) + " provider"
		vip.forbid(cause+", whose VIP has a switch and an address", "base_addresses", "bridge", "macvlan", "ovn_port", "gateway", "mac", "mtu")
		v.forbid(cause, "member_ports", "routes")
	}
	lb.MemoryLimit = readSize(v.get("memory_limit"))
	lb.MonitorSources = each(v.get("monitor_source_addresses").items(), readAddress)
	lb.Listeners = each(v.get("listeners").entries(), readListener)
	lb.Pools = each(v.get("pools").entries(), func(pool *value) model.Pool { return readPool(pool, can) })
	return lb
}

// readAddressOn gives an address without a length that of the subnet, if there is one.
func readAddressOn(v *value, subnet netip.Prefix) netip.Prefix {
	if v != nil {
		if addr, err := netip.ParseAddr(v.node.Value); err == nil && addr.Zone() == "" && v.checkTag() {
			if subnet.Contains(addr) {
				return netip.PrefixFrom(addr, subnet.Bits())
			}
			return netip.PrefixFrom(addr, addr.BitLen())
		}
	}
	return readInterfaceAddress(v)
}

func readAmphorae(v *value, lb model.LoadBalancer) []model.Amphora {
	roles := lb.Topology.Roles()
	if roles == nil {
		return nil
	}
	vip := v.get("vip")
	ports, bases := readAmphoraPorts(vip, "vip", len(roles)), oneEach(vip.get("base_addresses"), len(roles))
	routes := each(v.get("routes").items(), readRoute)
	amphorae := make([]model.Amphora, len(roles))
	for i, role := range roles {
		if bases[i] != nil {
			ports[i].Addresses = []netip.Prefix{readAddressOn(bases[i], lb.VIP.Address)}
		}
		amphorae[i] = model.Amphora{ID: lb.ID + "-" + strconv.Itoa(i+1), Role: role, Port: ports[i], Routes: routes}
	}
	for _, entry := range v.get("member_ports").entries() {
		entry.fields("bridge", "macvlan", "ovn_port", "addresses", "gateway", "mac", "mtu")
		ports := readAmphoraPorts(entry, entry.step, len(roles))
		dealAddresses(entry.get("addresses"), ports)
		for i, port := range ports {
			amphorae[i].MemberPorts = append(amphorae[i].MemberPorts, port)
		}
	}
	return amphorae
}

// readAmphoraPorts reads all but the addresses of a port that each amphora has.
func readAmphoraPorts(v *value, name string, amphorae int) []model.Port {
	if logical := v.get("ovn_port"); logical != nil && v.get("bridge") != nil {
		logical.refuse("a port attaches by bridge or by ovn_port, not both")
	}
	shared := model.Port{
		Name: name, Bridge: v.get("bridge").name(), Macvlan: v.get("macvlan").name(),
		MTU: readMTU(v.get("mtu")), Gateways: each(v.get("gateway").items(), readAddress),
	}
	logical, macs := oneEach(v.get("ovn_port"), amphorae), oneEach(v.get("mac"), amphorae)
	ports := slices.Repeat([]model.Port{shared}, amphorae)
	for i := range ports {
		ports[i].OVNPort, ports[i].MAC = logical[i].name(), readMAC(macs[i])
	}
	if amphorae > 1 && ports[0].MAC != nil && slices.Equal(ports[0].MAC, ports[1].MAC) {
		macs[1].refuse("%q is that of the other amphora too", ports[1].MAC)
	}
	return ports
}

// oneEach returns a value for each amphora. They are nil if the list is left out.
func oneEach(v *value, amphorae int) []*value {
	items := v.items()
	if v == nil || len(items) == amphorae {
		return append(slices.Clip(items), make([]*value, amphorae-len(items))...)
	}
	v.refuseKey("has %d, and needs one for each amphora: one for SINGLE, a list of two for ACTIVE_STANDBY", len(items))
	return slices.Repeat([]*value{v}, amphorae)
}

// dealAddresses gives the addresses of each subnet to the ports in turn.
func dealAddresses(v *value, ports []model.Port) {
	dealt, addresses := map[netip.Prefix]int{}, each(v.items(), readInterfaceAddress)
	for index, address := range addresses {
		if len(ports) > 1 && address.IsValid() && slices.Contains(addresses[:index], address) {
			v.children[index].refuse("%q is listed twice", address)
		}
		port := &ports[dealt[address.Masked()]%len(ports)]
		port.Addresses = append(port.Addresses, address)
		dealt[address.Masked()]++
	}
	for _, address := range addresses {
		if v.muted = v.muted || len(ports) > 1 && v.hasFaults; dealt[address.Masked()]%len(ports) != 0 {
			v.refuseKey("needs two on the subnet %s, one for each amphora", address.Masked())
		}
	}
}

func readSize(v *value) int64 {
	const expected = "a size such as 256MiB"
	text, ok := v.scalar(expected)
	if !ok {
		return 0
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		v.refuse("%q is not %s", text, expected)
		return 0
	}
	return int64(size)
}

// sortMembers follows validation, which knows members by their places in the file.
func sortMembers(balancers []model.LoadBalancer) {
	for _, lb := range balancers {
		for _, pool := range lb.Pools {
			slices.SortStableFunc(pool.Members, func(a, b model.Member) int { return cmp.Compare(a.ID, b.ID) })
		}
	}
}
