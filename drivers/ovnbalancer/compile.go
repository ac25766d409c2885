package ovnbalancer

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// Neutron's keys in the external_ids of a port.
const (
	cidrsKey       = "neutron:cidrs"
	deviceIDKey    = "neutron:device_id"
	deviceOwnerKey = "neutron:device_owner"
	portNameKey    = "neutron:port_name"
)

// compiler turns one load balancer into rows.
type compiler struct {
	lb       model.LoadBalancer
	around   surroundings
	desired  *engine.Desired
	anchored engine.Dep
	// sources has the addresses chosen so far for checks to come from, with their subnets.
	sources map[*segment][]netip.Prefix
	err     error // why one could not be chosen
}

func (c *compiler) compile() {
	if !inCloud(c.lb) {
		c.reserveVIPs()
	}
	protocols := slices.Concat(
		lists.Map(c.lb.Listeners, func(l model.Listener) model.Protocol { return l.Protocol }),
		lists.Map(c.lb.Pools, func(p model.Pool) model.Protocol { return p.Protocol }))
	if slices.Sort(protocols); len(protocols) == 0 {
		protocols = []model.Protocol{""}
	}
	for _, protocol := range slices.Compact(protocols) {
		c.desired.Add(c.balancer(protocol), c.anchored)
	}
}

// inCloud reports whether addresses are Neutron's to give, and ports Neutron's to make.
func inCloud(lb model.LoadBalancer) bool { return len(lb.VIP.Ports) > 0 }

func (c *compiler) reserveVIPs() {
	for i, vip := range c.lb.VIP.Addresses() {
		name := c.vipPort(i)
		if subnet := subnetOf(vip.Addr(), c.around.home.routed); vip.IsSingleIP() && subnet.IsValid() {
			vip = netip.PrefixFrom(vip.Addr(), subnet.Bits())
		}
		// With an address the switch would answer ARP for it, and drop what follows.
		c.desired.Add(ovnrow.Row[ovnrow.SwitchPort]{Parent: c.lb.VIP.Switch, Columns: ovnrow.SwitchPort{Name: name, ExternalIDs: map[string]string{
			portNameKey: name, cidrsKey: vip.String(), deviceIDKey: "lb-" + c.lb.ID, deviceOwnerKey: "ovn-lb:vip",
		}}}, c.anchored)
	}
}

func (c *compiler) vipPort(index int) string {
	if inCloud(c.lb) {
		return c.lb.VIP.Ports[index]
	} else if index == 0 {
		return "ovn-lb-vip-" + c.lb.ID
	}
	return fmt.Sprintf("ovn-lb-vip-additional-%d-%s", index, c.lb.ID)
}

// balancer returns the row of one protocol, or of none.
func (c *compiler) balancer(protocol model.Protocol) ovnrow.LoadBalancer {
	lb := c.lb
	lb.Listeners = slices.DeleteFunc(slices.Clone(lb.Listeners), func(l model.Listener) bool { return l.Protocol != protocol })
	lb.Pools = slices.DeleteFunc(slices.Clone(lb.Pools), func(p model.Pool) bool { return p.Protocol != protocol })
	b := ovnrow.LoadBalancer{
		Row:      ovnrow.LoadBalancerRow{Name: lb.ID, VIPs: map[string]string{}, IPPortMappings: map[string]string{}},
		Switches: c.around.switches(c.lb),
		Routers:  lists.Map(c.around.routers, func(rt router) ovnrow.Datapath { return ovnrow.Datapath{UUID: rt.UUID, Name: rt.Name} }),
	}
	b.Row.ExternalIDs = c.externalIDs(lb, b)
	if protocol != "" {
		b.Row.Protocol = new(strings.ToLower(string(protocol)))
	}
	if len(lb.Pools) > 0 { // They all agree.
		b.Row.SelectionFields = []string{"ip_dst", "ip_src"}
		if c.around.hashesIPv6 && slices.ContainsFunc(lb.VIP.Addresses(), func(vip netip.Prefix) bool { return vip.Addr().Is6() }) {
			b.Row.SelectionFields = append(b.Row.SelectionFields, "ipv6_dst", "ipv6_src")
		}
		if lb.Pools[0].LBAlgorithm == model.SourceIPPort {
			b.Row.SelectionFields = append(b.Row.SelectionFields, "tp_dst", "tp_src")
		}
		if affinity := lb.Pools[0].SessionPersistence.Lasts(); affinity > 0 {
			b.Row.Options = map[string]string{"affinity_timeout": seconds(affinity)}
		}
	}
	checked := map[netip.Addr]bool{}
	for _, l := range lb.EnabledListeners() {
		for _, service := range servicesOf(lb, l) {
			b.Row.VIPs[service.frontEnd] = service.backEnds()
			if !service.pool.Monitored() {
				continue
			}
			b.HealthChecks = append(b.HealthChecks, service.healthCheck())
			for _, m := range service.members {
				checked[m.Address] = true
			}
		}
	}
	for _, member := range slices.SortedFunc(maps.Keys(checked), netip.Addr.Compare) {
		if mapping := c.mapping(member); mapping != "" {
			b.Row.IPPortMappings[bracketed(member)] = mapping
		}
	}
	return b
}

// service is one entry of a row's vips.
type service struct {
	vip      netip.Addr
	frontEnd string
	pool     model.Pool
	members  []model.Member // the enabled ones of the VIP's family; never none
}

func servicesOf(lb model.LoadBalancer, l model.Listener) (services []service) {
	for _, pool := range lb.PoolsOf(l) {
		for _, vip := range lb.VIP.Addresses() {
			unfit := func(m model.Member) bool { return !m.AdminStateUp || m.Address.Is4() != vip.Addr().Is4() }
			if members := slices.DeleteFunc(slices.Clone(pool.Members), unfit); len(members) > 0 {
				services = append(services, service{vip.Addr(), frontEnd(vip, l), pool, members})
			}
		}
	}
	return services
}

func frontEnd(vip netip.Prefix, l model.Listener) string {
	return netip.AddrPortFrom(vip.Addr(), uint16(l.ProtocolPort)).String()
}

func (s service) backEnds() string {
	return strings.Join(lists.Map(s.members, func(m model.Member) string { return m.Endpoint().String() }), ",")
}

func (s service) healthCheck() ovnrow.HealthCheck {
	m := s.pool.HealthMonitor
	return ovnrow.HealthCheck{
		VIP: s.frontEnd,
		Options: map[string]string{
			"interval": seconds(m.Delay), "timeout": seconds(m.Timeout),
			"success_count": strconv.Itoa(m.MaxRetries), "failure_count": strconv.Itoa(m.MaxRetriesDown),
		},
		ExternalIDs: map[string]string{"octavia:healthmonitor": m.ID, "octavia:pool_id": s.pool.ID, "octavia:vip": s.vip.String()},
	}
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }

func bracketed(addr netip.Addr) string {
	if addr.Is6() {
		return "[" + addr.String() + "]"
	}
	return addr.String()
}

// externalIDs describes the objects of one protocol as ovn-octavia-provider does.
func (c *compiler) externalIDs(lb model.LoadBalancer, b ovnrow.LoadBalancer) map[string]string {
	asJSON := func(value any) string {
		text, _ := json.Marshal(value) // These are strings and numbers.
		return string(text)
	}
	key := func(prefix, id string, enabled bool) string {
		if !enabled {
			return prefix + id + ":D"
		}
		return prefix + id
	}
	ids := map[string]string{
		"enabled":     map[bool]string{true: "True", false: "False"}[lb.AdminStateUp],
		"neutron:vip": lb.VIP.Address.Addr().String(), "neutron:vip_port_id": c.vipPort(0),
	}
	add := func(key, item string) { ids[key] = strings.TrimPrefix(ids[key]+","+item, ",") }
	for i, vip := range lb.VIP.Additional {
		add("neutron:additional_vips", vip.Addr().String())
		add("neutron:additional_vip_port_ids", c.vipPort(i+1))
	}
	for _, name := range slices.Sorted(slices.Values(lists.Map(b.Routers, ovnrow.Datapath.String))) {
		add("lr_ref", name)
	}
	for _, l := range lb.Listeners {
		value := strconv.Itoa(l.ProtocolPort) + ":"
		if l.DefaultPool != "" {
			value += "pool_" + l.DefaultPool
		}
		ids[key("listener_", l.ID, l.AdminStateUp)] = value
	}
	uses, monitors := map[string]int{lb.VIP.Switch: 1}, []string{}
	for _, pool := range lb.Pools {
		ids[key("pool_", pool.ID, pool.AdminStateUp)] = strings.Join(lists.Map(pool.Members, func(m model.Member) string {
			entry := fmt.Sprintf("member_%s_%s:%d", m.ID, m.Address, m.ProtocolPort)
			if seg, subnet := c.placeOf(m.Address); seg != nil {
				entry, uses[seg.Name] = entry+"_"+subnet.String(), uses[seg.Name]+1
			}
			return entry
		}), ",")
		if pool.HealthMonitor != nil {
			monitors = append(monitors, pool.HealthMonitor.ID)
		}
	}
	if ids["ls_refs"] = asJSON(uses); len(monitors) > 0 {
		ids["octavia:healthmonitors"] = asJSON(monitors)
	}
	return ids
}

// placeOf finds the switch and the subnet of an address. The switch is nil if none has it.
func (c *compiler) placeOf(addr netip.Addr) (place *segment, subnet netip.Prefix) {
	for _, seg := range c.around.segments {
		if found := subnetOf(addr, c.around.networksOf(seg, c.lb)); found.Bits() > subnet.Bits() {
			place, subnet = seg, found
		}
	}
	return place, subnet
}
