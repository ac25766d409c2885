package cloud

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
)

type port struct {
	object
	Network string   `json:"network_id"`
	Secured bool     `json:"port_security_enabled"`
	MAC     string   `json:"mac_address,omitzero"`
	VIFType string   `json:"binding:vif_type,omitzero"`
	Tags    []string `json:"tags,omitzero"`
	wiring
}

// wiring is the part of a port that is repaired in place. What is zero is left as it is.
type wiring struct {
	Up       bool          `json:"admin_state_up"`
	Owner    string        `json:"device_owner"`
	Device   string        `json:"device_id"`
	Host     string        `json:"binding:host_id,omitzero"`
	FixedIPs []fixedIP     `json:"fixed_ips"`
	Pairs    []addressPair `json:"allowed_address_pairs,omitzero"`
	Groups   []string      `json:"security_groups,omitzero"`
}

// fixedIP asks for any free address of the subnet if it has none.
type fixedIP struct {
	Subnet  string     `json:"subnet_id"`
	Address netip.Addr `json:"ip_address,omitzero"`
}

type addressPair struct {
	Address string `json:"ip_address"`
}

func deviceOf(loadBalancer string) string { return "lb-" + loadBalancer }

// addressOn is zero if the port has none on the subnet.
func (p port) addressOn(subnet string) netip.Addr {
	ip, _ := find(p.FixedIPs, func(ip fixedIP) bool { return ip.Subnet == subnet })
	return ip.Address
}

func (p port) has(want fixedIP) bool {
	return slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool {
		return ip.Subnet == want.Subnet && (ip.Address == want.Address || !want.Address.IsValid())
	})
}

func (p port) hasAll(wanted []fixedIP) bool {
	return !slices.ContainsFunc(wanted, func(ip fixedIP) bool { return !p.has(ip) })
}

func (p port) isBound() bool { return p.VIFType != "unbound" && p.VIFType != "binding_failed" }

// fits tolerates further addresses: Neutron adds those of SLAAC, and a tenant may add to a VIP's port.
func (p port) fits(want wiring) bool {
	if want.Host == "" {
		return p.hasAll(want.FixedIPs) && p.Owner == want.Owner
	}
	addresses := func(pairs []addressPair) []string {
		return slices.Sorted(slices.Values(lists.Map(pairs, func(p addressPair) string { return p.Address })))
	}
	return p.hasAll(want.FixedIPs) && p.Owner == want.Owner && p.Up &&
		p.Host == want.Host && p.isBound() && slices.Equal(p.Groups, want.Groups) && slices.Equal(addresses(p.Pairs), addresses(want.Pairs))
}

// holdings are the ports that were made for one load balancer, oldest first.
type holdings struct {
	*networks
	ports  []port
	wanted []string // their ids
}

func (n *networks) holdingsOf(ctx context.Context, loadBalancer string) (*holdings, error) {
	ports, err := list[port](ctx, n, "ports", url.Values{"device_id": {deviceOf(loadBalancer)}})
	// A tenant can edit a VIP's port, so either sign will do.
	ports = slices.DeleteFunc(ports, func(p port) bool {
		return p.Device != deviceOf(loadBalancer) || p.Description != mark && !strings.HasSuffix(p.Name, "-"+loadBalancer)
	})
	slices.SortFunc(ports, func(a, b port) int { return a.byAge(b.object) })
	return &holdings{networks: n, ports: ports}, err
}

// ensure makes or repairs a port. The one with the wanted ID is preferred to one with the wanted name.
func (h *holdings) ensure(ctx context.Context, want port) (have port, err error) {
	have, found := find(h.ports, func(p port) bool { return p.ID == want.ID })
	if !found {
		have, found = find(h.ports, func(p port) bool {
			return p.Name == want.Name && p.Network == want.Network && p.Project == want.Project
		})
	}
	if !found {
		want.ID, want.Description = "", mark
		have, err = write[port](ctx, h.networks, http.MethodPost, "port", want, "ports")
	} else if !have.fits(want.wiring) {
		want.FixedIPs = lists.Map(want.FixedIPs, func(ip fixedIP) fixedIP {
			if !ip.Address.IsValid() {
				ip.Address = have.addressOn(ip.Subnet)
			}
			return ip
		})
		have, err = write[port](ctx, h.networks, http.MethodPut, "port", want.wiring, "ports", have.ID)
	}
	h.wanted = append(h.wanted, have.ID)
	return have, err
}

// prune deletes the ports that were not asked for.
func (h *holdings) prune(ctx context.Context) error {
	for _, p := range h.ports {
		if slices.Contains(h.wanted, p.ID) {
			continue
		} else if err := h.remove(ctx, "ports", p.ID); err != nil {
			return err
		}
	}
	return nil
}
