package gateway

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// Role is what this host is to a gateway at the moment.
type Role struct {
	// Standby says why it runs no daemon, and is empty if it does.
	Standby string
	// amiss means that this is not the ordinary lot of an HA router's replica.
	amiss bool
	// homeless means that there is no namespace to put anything in.
	homeless bool
}

// Locate returns the VPN with the namespace that it belongs in, and with the
// addresses that are there first. Only one in an L3 agent's router has a
// choice, or a role other than the zero one.
func Locate(vpn model.VPN) (model.VPN, Role, error) {
	if !vpn.InRouter() {
		return vpn, Role{}, nil
	}
	role := Role{Standby: "the L3 agent has not made the router's namespace on this host", amiss: true, homeless: true}
	for _, name := range vpn.Namespaces() {
		switch r, err := readRouter(name, vpn.RouterAddresses); {
		case errors.Is(err, netns.ErrMissing):
		case err != nil:
			return vpn, Role{}, err
		case len(r.held) > 0:
			vpn.Namespace, vpn.RouterAddresses = name, distinct(append(r.held, vpn.RouterAddresses...))
			return vpn, Role{}, nil
		case !role.homeless || r.distributed:
		case r.replica:
			vpn.Namespace, role = name, Role{Standby: fmt.Sprintf("standing by: %s is not on this replica of the router", vpn.RouterAddresses[0])}
		default:
			vpn.Namespace, role = name, Role{Standby: fmt.Sprintf("the router does not have the VPN service's address, %s", vpn.RouterAddresses[0]), amiss: true}
		}
	}
	return vpn, role, nil
}

// router is what the links and addresses in one of the L3 agent's namespaces tell.
type router struct {
	held        []netip.Addr // of the gateway's addresses; the state file of an HA router can be stale
	replica     bool         // of an HA router
	distributed bool         // the part of a router that leaves its gateway to a snat- namespace
}

// routersExternalPort is a pattern for iptables.
const routersExternalPort = "qg-+"

// isInnerPort knows a router's ports on its tenants' networks by name.
func isInnerPort(name string) bool {
	return strings.HasPrefix(name, "qr-") || strings.HasPrefix(name, "sg-")
}

func readRouter(name string, gateway []netip.Addr) (r router, err error) {
	err = netns.Netlink(name, func(h *netlink.Handle) error {
		links, err := netns.Dump(h.LinkList)
		if err != nil {
			return err
		}
		for _, l := range links {
			r.replica = r.replica || strings.HasPrefix(l.Attrs().Name, "ha-")
			r.distributed = r.distributed || strings.HasPrefix(l.Attrs().Name, "rfp-")
		}
		addresses, err := netns.Dump(func() ([]netlink.Addr, error) { return h.AddrList(nil, netlink.FAMILY_ALL) })
		for _, own := range gateway {
			if slices.ContainsFunc(addresses, func(a netlink.Addr) bool { return a.IP.Equal(own.AsSlice()) }) {
				r.held = append(r.held, own)
			}
		}
		return err
	})
	return r, err
}
