package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-multierror"
)

// kinds is the registered kinds, in order.
type kinds []Kind

func (ks kinds) rank(name string) int {
	return slices.IndexFunc(ks, func(k Kind) bool { return k.name == name })
}

func (ks kinds) of(key Key) Kind { return ks[ks.rank(key.Kind)] }

func (ks kinds) compare(a, b Key) int {
	return cmp.Or(cmp.Compare(ks.rank(a.Kind), ks.rank(b.Kind)), a.compare(b))
}

// provision says, for each key that a scope wants, whether it is there.
type provision map[Key]bool

// graph is a [Desired] that has been checked and put in order.
type graph struct {
	order     []Key
	wanted    map[Key]wanted
	holds     []hold
	faults    []error
	audited   []Key
	traceless bool
	upstream  provision
}

func newGraph(ks kinds, d *Desired, upstream provision) (*graph, error) {
	g := &graph{wanted: map[Key]wanted{}, holds: d.holds, faults: d.faults, audited: d.audited, traceless: d.traceless, upstream: upstream}
	var faults *multierror.Error
	for _, w := range d.resources {
		if g.has(w.Key()) {
			faults = multierror.Append(faults, fmt.Errorf("%s is wanted twice", w.Key()))
		} else if ks.rank(w.Key().Kind) < 0 {
			faults = multierror.Append(faults, fmt.Errorf("%s is of no known kind", w.Key()))
		}
		g.wanted[w.Key()] = w
	}
	for _, w := range d.resources {
		for _, dep := range w.deps {
			if _, shared := upstream[dep.key]; !dep.optional && !shared && !g.has(dep.key) {
				faults = multierror.Append(faults, fmt.Errorf("%s needs %s, which nothing makes", w.Key(), dep.key))
			}
		}
	}

	var cycle []Key
	g.order, cycle = ordered(slices.SortedFunc(maps.Keys(g.wanted), ks.compare), func(k Key) []Dep { return g.wanted[k].deps })
	if len(cycle) > 0 {
		faults = multierror.Append(faults, fmt.Errorf("%s depends on itself", cycle[0]))
	}
	return g, inOneLine(faults)
}

func (g *graph) has(key Key) bool {
	_, isWanted := g.wanted[key]

	return isWanted || slices.ContainsFunc(g.holds, func(h hold) bool { return h.key == key })
}

// ordered keeps the order of keys, but moves each one's dependencies among
// them ahead of it. It also returns the keys at which a cycle closed.
func ordered(keys []Key, deps func(Key) []Dep) (order, cycle []Key) {
	const waiting, visiting, placed = 1, 2, 3
	state := make(map[Key]int, len(keys))
	for _, key := range keys {
		state[key] = waiting
	}
	var visit func(Key)
	visit = func(key Key) {
		switch state[key] {
		case visiting:
			cycle = append(cycle, key)
		case waiting:
			state[key] = visiting
			for _, dep := range deps(key) {
				visit(dep.key)
			}
			state[key] = placed
			order = append(order, key)
		}
	}
	for _, key := range keys {
		visit(key)
	}
	return order, cycle
}
