package iptables

import (
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
)

func TestAnAuditRunsOneSaveAtMost(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		b.equal("runs without tables", b.runs(func() { b.apply() }), "")
		mangle := filter(dropClear)
		mangle.Name = "mangle"
		b.apply(filter(dropTelnet), mangle)
		b.kinds[2] = Kind()
		b.equal("runs of an audit", b.runs(func() { b.inSync(filter(dropTelnet), mangle) }), "iptables-save")
	})
}

func TestASaveIsReusedUntilACommit(t *testing.T) {
	on(t, "nft", func(b bench) {
		if _, known := currentRevision(); !known {
			b.Skip("the kernel has no namespace cookies")
		}
		want := filter(dropTelnet)
		b.apply(want)
		b.equal("runs of a resync", b.runs(func() { b.inSync(want) }), "")
		b.sh("iptables -A OUTPUT")
		b.equal("runs after a commit", b.runs(func() { b.inSync(want) }), "iptables-save")
	})
}

func TestASaveIsNotReusedInANewNamespace(t *testing.T) {
	on(t, "nft", func(b bench) {
		gw, want, other := namespace.Namespace{Name: "gw"}, filter(dropTelnet), filter(dropClear)
		want.Netns, other.Netns = "gw", "gw"
		conformance.Apply(b.T, b.kinds, gw, want)

		// The same name and the same number of commits, but other rules.
		others := []engine.Kind{namespace.Kind(), Kind()}
		b.sh("ip netns del gw")
		conformance.Apply(b.T, others, gw, other)
		if plan := conformance.DryRun(b.T, b.kinds, gw, want); len(plan.Changes) != 1 {
			b.Fatal(plan.Text(engine.Style{}))
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for i := range 2 * maxCached {
		c.put(i, i)
	}
	if _, kept := c.get(2*maxCached - 1); !kept || len(c.entries) != maxCached {
		t.Fatalf("%d entries; the newest is kept: %t", len(c.entries), kept)
	}
}
