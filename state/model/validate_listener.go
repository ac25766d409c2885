package model

import (
	"slices"
	"strings"
	"time"
)

const (
	maxConnections  = 1_000_000
	maxAllowedCIDRs = 1000
	maxTimeout      = 24 * 24 * time.Hour // Octavia's; HAProxy counts milliseconds in 31 bits
)

func (c balancerCheck) checkListeners(f *field) {
	type socket struct {
		transport Protocol
		port      int
	}
	sockets, ids := map[socket]string{}, seen[string]{}
	for _, l := range c.Listeners {
		at := f.at(l.ID)
		checkName(at, l.ID, maxName)
		at.refuseIf(ids.again(l.ID), "%q names two listeners", l.ID)
		hasPort := checkProtocolPort(at.at("protocol_port"), l.ProtocolPort)
		if !checkOffered(c, at.at("protocol"), l.Protocol, ListenerProtocols(), c.can.Protocols) {
			continue
		}
		if s := (socket{l.Protocol.Transport(), l.ProtocolPort}); hasPort {
			at.at("protocol_port").as(ViolationConflict).refuseIf(sockets[s] != "", "%s port %d is taken by listener %q", s.transport, s.port, sockets[s])
			sockets[s] = l.ID
		}
		c.checkListener(at, l)
	}
}

func (c balancerCheck) checkListener(f *field, l Listener) {
	if l.DefaultPool != "" {
		c.checkPoolOf(f.at("default_pool"), l, l.DefaultPool)
	}
	if at := f.at("connection_limit"); l.ConnectionLimit != Unlimited && c.checkAmphoraFeature(at, true) {
		at.refuseIf(l.ConnectionLimit < 1 || l.ConnectionLimit > maxConnections, "%d is out of range: give 1 to %d, or -1 for no limit", l.ConnectionLimit, maxConnections)
	}
	if at := f.at("allowed_cidrs"); c.checkAmphoraFeature(at, len(l.AllowedCIDRs) > 0) && checkCount(at, len(l.AllowedCIDRs), maxAllowedCIDRs) {
		for index, cidr := range l.AllowedCIDRs {
			_ = checkNetwork(at.item(index), cidr) && c.checkFamily(at.item(index), cidr.Addr())
		}
	}
	c.checkTimeouts(f, l)

	const needsHTTP = "is only for an HTTP or TERMINATED_HTTPS listener"
	if at := f.at("insert_headers"); at.refuseIf(len(l.InsertHeaders) > 0 && !l.Protocol.ParsesHTTP(), needsHTTP) {
		for _, header := range l.InsertHeaders {
			at := at.at(string(header))
			_ = checkOneOf(at, header, Headers()) &&
				at.refuseIf(strings.HasPrefix(string(header), "X-SSL-") && l.Protocol != ProtocolTerminatedHTTPS, "is only for a TERMINATED_HTTPS listener")
		}
	}
	if at := f.at("l7policies"); at.refuseIf(len(l.L7Policies) > 0 && !l.Protocol.ParsesHTTP(), needsHTTP) {
		c.checkPolicies(at, l)
	}
	if f.at("protocol").refuseIf((l.TLS != nil) != (l.Protocol == ProtocolTerminatedHTTPS), "TERMINATED_HTTPS, and no other protocol, has TLS settings") && l.TLS != nil {
		checkListenerTLS(f, *l.TLS)
	}
}

func (c balancerCheck) checkTimeouts(f *field, l Listener) {
	check := func(key string, d, fallback time.Duration) {
		_ = d == fallback || c.checkAmphoraFeature(f.at(key), true) &&
			f.at(key).refuseIf(l.Protocol.Transport() != ProtocolTCP, "is not for a %s listener", l.Protocol) &&
			checkDuration(f.at(key), d, min(time.Millisecond, fallback), maxTimeout, time.Millisecond)
	}
	defaults := DefaultTimeouts()
	check("timeout_client_data", l.Timeouts.ClientData, defaults.ClientData)
	check("timeout_member_connect", l.Timeouts.MemberConnect, defaults.MemberConnect)
	check("timeout_member_data", l.Timeouts.MemberData, defaults.MemberData)
	check("timeout_tcp_inspect", l.Timeouts.TCPInspect, defaults.TCPInspect)
}

// poolProtocolsOf lists what the pools of a listener may speak.
func poolProtocolsOf(listener Protocol) []Protocol {
	switch listener {
	case ProtocolHTTP, ProtocolTerminatedHTTPS:
		return []Protocol{ProtocolHTTP, ProtocolProxy, ProtocolProxyV2}
	case ProtocolHTTPS:
		return []Protocol{ProtocolHTTPS, ProtocolTCP, ProtocolProxy, ProtocolProxyV2}
	case ProtocolTCP:
		return []Protocol{ProtocolTCP, ProtocolHTTP, ProtocolHTTPS, ProtocolProxy, ProtocolProxyV2}
	}
	return []Protocol{listener}
}

// checkPoolOf checks a listener's reference to a pool.
func (c balancerCheck) checkPoolOf(f *field, l Listener, id string) {
	pool, exists := c.Pool(id)
	if !f.refuseIf(!exists, "%q is not a pool of this load balancer", id) || !slices.Contains(c.can.Protocols, pool.Protocol) {
		return
	}
	fitting := poolProtocolsOf(l.Protocol)
	proxied := pool.Protocol == ProtocolProxy || pool.Protocol == ProtocolProxyV2
	_ = f.refuseIf(!slices.Contains(fitting, pool.Protocol), "pool %q speaks %s, and the listener needs one of: %s", id, pool.Protocol, listed(fitting)) &&
		f.refuseIf(proxied && pool.SessionPersistence.byCookie() && !l.Protocol.ParsesHTTP(), "pool %q persists by cookie, and the listener does not read HTTP", id)
}
