package iptables

import "sync"

// maxCached leaves room for both families of two thousand namespaces.
const maxCached = 4096

// cache is a bounded map for concurrent use. When full it drops an arbitrary
// entry, which unlike the oldest does not defeat a cyclic resync.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.entries[key]
	return value, found
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	delete(c.entries, key)
	for victim := range c.entries {
		if len(c.entries) < maxCached {
			break
		}
		delete(c.entries, victim)
	}
	c.entries[key] = value
}

func (c *cache[K, V]) forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
