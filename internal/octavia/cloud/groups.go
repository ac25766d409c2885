package cloud

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

const groups, groupRules = "security-groups", "security-group-rules"

type group struct {
	object
	Rules []rule `json:"security_group_rules,omitzero"`
}

type rule struct {
	ID      string `json:"id,omitzero"`
	Group   string `json:"security_group_id"`
	Project string `json:"project_id"`
	traffic
}

// traffic is what a rule lets pass.
type traffic struct {
	Direction string       `json:"direction"`
	Family    string       `json:"ethertype"`
	Protocol  string       `json:"protocol,omitzero"`
	FirstPort int          `json:"port_range_min,omitzero"`
	LastPort  int          `json:"port_range_max,omitzero"`
	From      netip.Prefix `json:"remote_ip_prefix,omitzero"`
	FromGroup string       `json:"remote_group_id,omitzero"`
}

func familyOf(addr netip.Addr) string {
	if addr.Is4() {
		return "IPv4"
	}
	return "IPv6"
}

// trafficOf lets an amphora send anything, and receive what its listeners and its peer need.
func trafficOf(lb model.LoadBalancer, vip tenant.VIP, group string) []traffic {
	all := []traffic{{Direction: "egress", Family: "IPv4"}, {Direction: "egress", Family: "IPv6"}}
	admit := func(t traffic) {
		if t.Direction, t.LastPort = "ingress", t.FirstPort; !slices.Contains(all, t) {
			all = append(all, t)
		}
	}
	for _, l := range lb.Listeners {
		sources := l.AllowedCIDRs
		if len(sources) == 0 {
			sources = lists.Map(vip.Addresses(), func(a tenant.Address) netip.Prefix { return netip.PrefixFrom(a.IP, 0) })
		}
		for _, from := range sources {
			t := traffic{Family: familyOf(from.Addr()), Protocol: strings.ToLower(string(l.Protocol.Transport())), FirstPort: l.ProtocolPort}
			if from.Bits() > 0 { // Neutron takes "everywhere" for a duplicate of no prefix.
				t.From = from.Masked()
			}
			admit(t)
		}
	}
	if len(lb.Amphorae) > 1 {
		const vrrp = "112"
		admit(traffic{Family: familyOf(vip.Address.IP), Protocol: vrrp, FromGroup: group})
		admit(traffic{Family: familyOf(vip.Address.IP), Protocol: "tcp", FirstPort: model.PeerPort, FromGroup: group})
	}
	return all
}

func (n *networks) groupsOf(ctx context.Context, loadBalancer string) ([]group, error) {
	found, err := list[group](ctx, n, groups, url.Values{"name": {deviceOf(loadBalancer)}})
	found = slices.DeleteFunc(found, func(g group) bool { return g.Name != deviceOf(loadBalancer) || g.Description != mark })
	slices.SortFunc(found, func(a, b group) int { return a.byAge(b.object) })
	return found, err
}

// ensureGroup returns the id of a group with the wanted rules. It adds before it
// removes, so that what is wanted before and after always passes.
func (n *networks) ensureGroup(ctx context.Context, lb model.LoadBalancer, project string, vip tenant.VIP) (string, error) {
	found, err := n.groupsOf(ctx, lb.ID)
	if err != nil {
		return "", err
	}
	g, exists := find(found, func(g group) bool { return g.Project == project })
	if !exists {
		want := object{Name: deviceOf(lb.ID), Project: project, Description: mark}
		if g, err = write[group](ctx, n, http.MethodPost, "security_group", want, groups); err != nil {
			return "", err
		}
	}
	wanted := trafficOf(lb, vip, g.ID)
	var missing []rule
	for _, t := range wanted {
		if !slices.ContainsFunc(g.Rules, func(r rule) bool { return r.traffic == t }) {
			missing = append(missing, rule{Group: g.ID, Project: project, traffic: t})
		}
	}
	if len(missing) > 0 {
		if _, err := write[[]rule](ctx, n, http.MethodPost, "security_group_rules", missing, groupRules); err != nil {
			return "", err
		}
	}
	for _, r := range g.Rules {
		if slices.Contains(wanted, r.traffic) {
			continue
		} else if err := n.remove(ctx, groupRules, r.ID); err != nil {
			return "", err
		}
	}
	return g.ID, nil
}

// removeGroups leaves a tenant's imitation alone: it may be in use, and would keep the load balancer from going.
func (n *networks) removeGroups(ctx context.Context, loadBalancer string) error {
	found, err := n.groupsOf(ctx, loadBalancer)
	if err != nil {
		return err
	}
	for _, g := range found {
		project, err := n.ownProject(ctx, g.Project)
		if err == nil && project == g.Project {
			err = n.remove(ctx, groups, g.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
