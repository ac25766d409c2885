package haproxy

import (
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

const (
	// Octavia's limits: for a listener that sets none, and for all together.
	defaultConnections = 50_000
	mostConnections    = 1_000_000

	// Memory in bytes. A busy connection has two buffers of 16 KiB, and OpenSSL adds its own.
	idleMemory            = 16 << 20
	serverMemory          = 8 << 10
	plainConnectionMemory = 48 << 10
	tlsConnectionMemory   = 128 << 10

	// spareDescriptors are for the agent's and keepalived's questions, peers and the poller.
	spareDescriptors = 64

	fewestConnections = 16
)

// connectionLimit is what a listener asks for.
func connectionLimit(l model.Listener) int {
	if l.ConnectionLimit == model.Unlimited {
		return defaultConnections
	}
	return l.ConnectionLimit
}

// capacity is how many connections HAProxy takes at once. Beyond it clients wait
// in the kernel's queue. That is better than failing for want of memory, or of
// descriptors, without which it neither checks members nor answers the agent.
// Each also costs 128 bytes while it is not used.
func capacity(lb model.LoadBalancer, listeners []model.Listener, pools []model.Pool, at Amphora) int {
	total, each, servers, probes := 0, int64(plainConnectionMemory), 0, 0
	for _, listener := range listeners {
		if speaksHTTP(lb, listener) { // However few its clients, each may have many streams.
			total += max(connectionLimit(listener), defaultConnections)
		} else {
			total += connectionLimit(listener)
		}
		for _, pool := range lb.PoolsOf(listener) {
			servers += len(pool.Members)
		}
	}
	for _, pool := range pools {
		if pool.Monitored() {
			probes += len(pool.Members)
		}
	}
	if slices.ContainsFunc(listeners, func(l model.Listener) bool { return l.TLS != nil }) ||
		slices.ContainsFunc(pools, func(p model.Pool) bool { return p.TLS != nil }) {
		each = tlsConnectionMemory
	}
	if at.MemoryLimit > 0 {
		total = int(min(int64(total), (at.MemoryLimit-idleMemory-int64(servers+probes)*serverMemory)/each))
	}
	if at.Descriptors > 0 {
		total = min(total, (at.Descriptors-spareDescriptors-len(listeners)*len(lb.VIP.Addresses())-probes)/2)
	}
	return min(max(total, fewestConnections), mostConnections)
}

// streamTable counts the streams of all listeners, in its one entry.
func (r *renderer) streamTable() {
	r.section("backend streams")
	r.line("stick-table type integer size 1 store conn_cur")
}

// boundStreams holds the connections to members within the capacity too. HAProxy
// limits only those of clients, and one that speaks HTTP/2 can cause a hundred.
func (r *renderer) boundStreams(l model.Listener) {
	stage, refuse := syntax("tcp-request session"), syntax("reject")
	if speaksHTTP(r.lb, l) {
		stage, refuse = "http-request", "deny deny_status 503"
	}
	r.line("%s track-sc0 int(1) table streams", stage)
	r.line("%s %s if { sc0_conn_cur gt %s }", stage, refuse, r.capacity)
}
