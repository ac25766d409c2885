package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/plumbline/plumbline/engine"
)

const resolveTimeout = 3 * time.Second

// Resolve looks a peer's name up with the host's resolver, which a gateway's
// namespace lacks. Of several addresses it keeps to the current one, so that a
// name server that rotates them moves no tunnel.
func (g *Gateway) Resolve(ctx context.Context, name string, current netip.Addr) (netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	all, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	// The resolver's own words hold a port number, which would differ from run to run.
	if failure, _ := errors.AsType[*net.DNSError](err); failure != nil && failure.IsNotFound {
		return netip.Addr{}, engine.Waiting.Errorf("the name %s does not resolve", name)
	} else if err != nil {
		return netip.Addr{}, fmt.Errorf("the name %s does not resolve: no name server gives an answer", name)
	}

	var usable []netip.Addr
	for _, addr := range all {
		sameFamily := func(own netip.Addr) bool { return own.Is4() == addr.Unmap().Is4() }
		if slices.ContainsFunc(g.facts.outer, sameFamily) {
			usable = append(usable, addr.Unmap())
		}
	}
	switch {
	case len(usable) == 0:
		return netip.Addr{}, engine.Waiting.Errorf("the name %s does not resolve to an address of a family that the gateway has", name)
	case slices.Contains(usable, current):
		return current, nil
	}
	return slices.MinFunc(usable, netip.Addr.Compare), nil
}
