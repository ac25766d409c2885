package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Declarations says which hosts of a cluster have which load balancers of the OVN
// provider in their files: by chassis, then by ID, each one's [LoadBalancer.Digest].
// Any host writes their rows, and so must know when the others would not agree.
type Declarations map[string]map[string]string

// Digest is the same for equal load balancers, secrets aside.
func (lb LoadBalancer) Digest() string {
	text, _ := json.Marshal(lb) // It has no type that could fail.
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}

// Declared returns a host's entry in [Declarations].
func (i Intent) Declared() map[string]string {
	digests := map[string]string{}
	for _, lb := range i.LoadBalancers {
		if lb.Provider == ProviderOVN {
			digests[lb.ID] = lb.Digest()
		}
	}
	return digests
}

// Dissenter names a host that has a load balancer with another digest, if any
// does. For one that this host lacks, the digest is empty.
func (d Declarations) Dissenter(id, digest string) string {
	for _, chassis := range slices.Sorted(maps.Keys(d)) {
		if theirs, declared := d[chassis][id]; declared && theirs != digest {
			return chassis
		}
	}
	return ""
}
