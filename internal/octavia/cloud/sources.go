package cloud

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
)

const (
	// sourceOwner and sourcePrefix have Neutron make a port a local one, on every chassis.
	sourceOwner, sourcePrefix = "ovn-lb-hm:distributed", "ovn-lb-hm-"
	// maxTags is Neutron's limit for one port.
	maxTags = 50
)

// shareSources gives OVN's checks an address on each subnet, and gives up the
// load balancer's others. A port has a tag for each load balancer that uses it.
func (n *networks) shareSources(ctx context.Context, loadBalancer, project string, subnets []subnet) ([]netip.Addr, error) {
	ours, err := n.ownProject(ctx, "")
	if err != nil {
		return nil, err
	}
	n.sharing.Lock()
	defer n.sharing.Unlock()
	ports, err := list[port](ctx, n, "ports", url.Values{"device_owner": {sourceOwner}, "description": {mark}})
	if err != nil {
		return nil, err
	}
	ports = slices.DeleteFunc(ports, func(p port) bool {
		return p.Owner != sourceOwner || p.Description != mark || ours != "" && p.Project != ours
	})
	slices.SortFunc(ports, func(a, b port) int { return a.byAge(b.object) })
	tag := deviceOf(loadBalancer)
	var sources []netip.Addr
	var kept []string
	for _, s := range subnets {
		p, err := n.joinSource(ctx, ports, tag, project, s)
		if err != nil {
			return nil, err
		}
		sources, kept = append(sources, p.addressOn(s.ID)), append(kept, p.ID)
	}
	for _, p := range ports {
		switch {
		case slices.Contains(kept, p.ID):
		case len(p.Tags) == 0, slices.Equal(p.Tags, []string{tag}): // The first is what a crash leaves.
			err = n.remove(ctx, "ports", p.ID)
		case slices.Contains(p.Tags, tag):
			err = n.remove(ctx, "ports", p.ID, "tags", tag)
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func (n *networks) joinSource(ctx context.Context, ports []port, tag, project string, s subnet) (_ port, err error) {
	fits := func(p port) bool { return p.Project == project && p.addressOn(s.ID).IsValid() }
	if p, joined := find(ports, func(p port) bool { return fits(p) && slices.Contains(p.Tags, tag) }); joined {
		return p, nil
	}
	p, found := find(ports, func(p port) bool { return fits(p) && len(p.Tags) < maxTags })
	if !found {
		p, err = write[port](ctx, n, http.MethodPost, "port", port{
			object: object{Name: sourcePrefix + s.ID, Project: project, Description: mark}, Network: s.Network,
			wiring: wiring{Up: true, Owner: sourceOwner, Device: sourcePrefix + s.ID, FixedIPs: []fixedIP{{Subnet: s.ID}}},
		}, "ports")
		if err != nil {
			return p, err
		}
	}
	if err := n.api.Tag(ctx, "ports", p.ID, tag); err != nil {
		return p, tenant.ErrUnavailable.Errorf("%w", err)
	}
	return p, nil
}
