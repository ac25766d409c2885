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
	plainConnectionMemory = 48 << 10
	tlsConnectionMemory   = 128 << 10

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
// in the kernel's queue, which is better than failing for want of memory. Each
// also costs 128 bytes while it is not used.
func capacity(lb model.LoadBalancer, listeners []model.Listener, memory int64) int {
	total, each := 0, int64(plainConnectionMemory)
	for _, listener := range listeners {
		total += min(connectionLimit(listener), mostConnections)
		if listener.TLS != nil || slices.ContainsFunc(lb.PoolsOf(listener), func(p model.Pool) bool { return p.TLS != nil }) {
			each = tlsConnectionMemory
		}
	}
	if memory > 0 {
		total = int(min(int64(total), (memory-idleMemory)/each))
	}
	return min(max(total, fewestConnections), mostConnections)
}
