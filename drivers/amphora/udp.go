package amphora

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// HAProxy cannot carry UDP, so the kernel does: IPVS rewrites the destination
// of each flow, and masquerading brings the member's answers back here.

func (at slot) ipvs() string { return "ipvs-" + string(at) }

func carriesUDP(lb model.LoadBalancer) bool { return len(keepalived.UDPListeners(lb)) > 0 }

// checkUDP refuses what this kernel or keepalived cannot do.
func checkUDP(lb model.LoadBalancer) error {
	if !carriesUDP(lb) {
		return nil
	}
	if err := keepalived.ProbeIPVS(); errors.Is(err, keepalived.ErrNoIPVS) {
		return refusal{fmt.Errorf("listener %s: UDP cannot be balanced: %w", keepalived.UDPListeners(lb)[0].ID, err)}
	} else if err != nil {
		return err
	}
	if _, err := keepalived.IPVS(lb, "", ""); err != nil {
		return refusal{err}
	}
	return nil
}

// udpFamilies has false for IPv4 and true for IPv6, if UDP comes in at such a VIP.
func (a appliance) udpFamilies() (ipv6 []bool) {
	for _, vip := range a.lb.VIP.Addresses() {
		if carriesUDP(a.lb) && !slices.Contains(ipv6, vip.Addr().Is6()) {
			ipv6 = append(ipv6, vip.Addr().Is6())
		}
	}
	return ipv6
}

func (a appliance) udpSysctls() map[string]string {
	values := map[string]string{}
	for _, ipv6 := range a.udpFamilies() {
		values["net.ipv4.vs.conntrack"] = "1"          // for masquerading
		values["net.ipv4.vs.expire_nodest_conn"] = "1" // A flow leaves a member that has failed.
		if ipv6 {
			values["net.ipv6.conf.all.forwarding"] = "1"
		} else {
			values["net.ipv4.ip_forward"] = "1"
		}
	}
	return values
}

// firewall returns the tables that a pair and UDP need.
func (a appliance) firewall() (tables []iptables.Table) {
	for _, ipv6 := range []bool{false, true} {
		filter := iptables.Table{Netns: a.Netns(), IPv6: ipv6, Name: "filter"}
		if a.paired() && baseAddress(a.Amphora).Is6() == ipv6 {
			filter.Chains = append(filter.Chains, a.peersOnly())
		}
		if slices.Contains(a.udpFamilies(), ipv6) {
			filter.Chains = append(filter.Chains,
				iptables.Chain{Name: "clients", From: []string{"INPUT"}, Rules: a.allowedUDPClients(ipv6)},
				// Only answers are forwarded: an amphora is no router between its networks.
				iptables.Chain{Name: "answers", From: []string{"FORWARD"}, First: true, Rules: []string{"-m conntrack ! --ctstate RELATED,ESTABLISHED -j DROP"}})
			tables = append(tables, iptables.Table{Netns: a.Netns(), IPv6: ipv6, Name: "nat", Chains: []iptables.Chain{
				{Name: "members", From: []string{"POSTROUTING"}, Rules: []string{"-p udp -j MASQUERADE"}},
			}})
		}
		if filter.Chains != nil {
			tables = append(tables, filter)
		}
	}
	return tables
}

func (a appliance) allowedUDPClients(ipv6 bool) (rules []string) {
	for _, l := range keepalived.UDPListeners(a.lb) {
		port := fmt.Sprintf("-p udp -m udp --dport %d", l.ProtocolPort)
		for _, cidr := range l.AllowedCIDRs {
			switch {
			case cidr.Addr().Is6() != ipv6:
			case cidr.Bits() == 0: // as iptables spells it
				rules = append(rules, port+" -j RETURN")
			default:
				rules = append(rules, fmt.Sprintf("-s %s %s -j RETURN", cidr.Masked(), port))
			}
		}
		if len(l.AllowedCIDRs) > 0 {
			rules = append(rules, port+" -j DROP")
		}
	}
	return rules
}

// addIPVS adds the keepalived that programs IPVS, if one is needed, and returns it.
func (a appliance) addIPVS(d *engine.Desired, deps []engine.Dep) ([]process.Process, error) {
	p, err := keepalived.IPVS(a.lb, a.Netns(), a.slot().ipvs())
	if p == nil || err != nil {
		return nil, err
	}
	for _, f := range p.ReloadOn {
		d.Add(f)
	}
	d.Add(*p, deps...)
	return []process.Process{*p}, nil
}

// kernelWorker is IPVS as one more worker, whose counts begin with each keepalived.
func (at slot) kernelWorker(s engine.Scope, d design) (worker, error) {
	here := d.amphoraIn(at)
	if here.ID == "" {
		return worker{}, process.ErrNotRunning
	}
	id := process.IdentityOf(s, at.ipvs())
	report, err := keepalived.ReportIPVS(d.LoadBalancer, here.Netns(), process.Alive(s, at.ipvs()))
	return worker{key: fmt.Sprintf("ipvs/%d/%d", id.PID, id.Start), Stats: haproxy.Stats{Listeners: report.Listeners, Pools: report.Pools}}, err
}
