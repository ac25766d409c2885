package gateway

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/iptables"
)

// scopedPort is a port of a router, which the L3 agent lets only one address
// scope's packets of that family out of.
type scopedPort struct {
	name string
	ipv6 bool
}

const portAndMark = `-o ((?:qr|sg|qg)-[\w-]+) %s (0x[0-9a-f]+/0x[0-9a-f]+)`

var (
	agentsScopeRule = regexp.MustCompile("^" + fmt.Sprintf(portAndMark, "-m mark ! --mark") + " -j DROP$")
	ownScopeRule    = regexp.MustCompile(fmt.Sprintf(portAndMark, "(?:-m policy .* )?-j MARK --set-xmark") + "$")
)

// readScopeMarks returns the mark that each port demands. A restarting L3 agent
// is without its rules for a moment, so a port that has none keeps our last mark.
func readScopeMarks(ctx context.Context, name string) (map[scopedPort]string, error) {
	marks := map[scopedPort]string{}
	for _, ipv6 := range []bool{false, true} {
		for _, source := range []struct {
			table string
			rule  *regexp.Regexp
		}{{"mangle", ownScopeRule}, {"filter", agentsScopeRule}} {
			rules, err := iptables.Rules(ctx, name, ipv6, source.table)
			if err != nil {
				return nil, err
			}
			for _, rule := range rules {
				if m := source.rule.FindStringSubmatch(rule); m != nil {
					marks[scopedPort{m[1], ipv6}] = m[2]
				}
			}
		}
	}
	return marks, netns.Netlink(name, func(h *netlink.Handle) error {
		links, err := netns.Dump(h.LinkList)
		maps.DeleteFunc(marks, func(port scopedPort, _ string) bool {
			return !slices.ContainsFunc(links, func(l netlink.Link) bool { return l.Attrs().Name == port.name })
		})
		return err
	})
}

// scopeChain gives a tunnel's packets the address scope of the port that they
// leave by. The L3 agent goes by the one that they came in on, which is the
// external port or a TUN device that it does not know.
func (g *Gateway) scopeChain(ipv6 bool) iptables.Chain {
	c := iptables.Chain{Name: "scope", From: []string{"FORWARD"}}
	for port, mark := range g.facts.scopeMarks {
		var match string
		switch tun, external := g.dataplane.TUN, !isInnerPort(port.name); {
		case port.ipv6 != ipv6 || len(g.flows(ipv6)) == 0 || external && tun != "":
			continue
		case tun != "":
			match = "-i " + tun + " -o " + port.name
		case external:
			match = "-o " + port.name + " -m policy --dir out --pol ipsec"
		default:
			match = "-o " + port.name + " -m policy --dir in --pol ipsec"
		}
		c.Rules = append(c.Rules, match+" -j MARK --set-xmark "+mark)
	}
	slices.Sort(c.Rules)
	return c
}
