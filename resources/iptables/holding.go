package iptables

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
)

// holding is what one owner has in one saved table.
type holding struct {
	owner
	savedTable
	own   []string            // the short names of its chains, sorted
	jumps map[string][]string // its marked rules in other chains, by chain
}

func holdingOf(o owner, t savedTable) holding {
	h := holding{owner: o, savedTable: t, jumps: map[string][]string{}}
	reached := map[string]bool{}
	for chain, rules := range t.chains {
		for _, text := range rules {
			if !strings.HasPrefix(chain, o.prefix) && o.marks(text) {
				h.jumps[chain] = append(h.jumps[chain], text)
				for _, target := range targets(text) {
					reached[target] = true
				}
			}
		}
	}
	for chain, rules := range t.chains {
		// After a flush of the whole table nothing is left of a chain but its
		// name, and nothing of anybody else's can be lost by taking it.
		name, named := strings.CutPrefix(chain, o.prefix)
		if named && (reached[chain] || len(rules) == 0 || slices.Contains(rules, o.signature)) {
			h.own = append(h.own, name)
		}
	}
	slices.Sort(h.own)
	return h
}

func (h holding) empty() bool { return len(h.own) == 0 && len(h.jumps) == 0 }

func (h holding) owns(name string) bool { return slices.Contains(h.own, name) }

// foreign is the [engine.Found.Foreign] of a wanted table.
func (h holding) foreign(want Table) string {
	for _, c := range want.Chains {
		if h.has(h.prefix+c.Name) && !h.owns(c.Name) {
			return fmt.Sprintf("has a chain %s that is not ours", h.prefix+c.Name)
		}
	}
	return ""
}

// pinned is the [engine.Found.Pinned] of the named chains: the kernel keeps a
// chain that a rule leads to.
func (h holding) pinned(names ...string) string {
	for _, chain := range slices.Sorted(maps.Keys(h.chains)) {
		if name, named := strings.CutPrefix(chain, h.prefix); named && h.owns(name) {
			continue
		}
		for _, text := range h.chains[chain] {
			if !strings.Contains(text, h.prefix) || slices.Contains(h.jumps[chain], text) {
				continue
			}
			for _, name := range names {
				if slices.Contains(targets(text), h.prefix+name) {
					return fmt.Sprintf("has a foreign rule in %s that leads to our chain %s", chain, h.prefix+name)
				}
			}
		}
	}
	return ""
}

// overtaker returns a foreign rule in the chain that could accept a packet
// before our jump sees it.
func (h holding) overtaker(chain, jump string) (text string, found bool) {
	for _, text := range h.chains[chain] {
		if text == jump {
			break
		}
		if h.mayAccept(text) && !h.marks(text) && !h.harmlessPeer(text) {
			return text, true
		}
	}
	return "", false
}

// harmlessPeer recognises another scope's jump that must be first too, to a
// chain that accepts nothing. The two would otherwise swap places forever.
func (h holding) harmlessPeer(text string) bool {
	if _, first := markOf(text); !first {
		return false
	}
	return !slices.ContainsFunc(targets(text), func(target string) bool {
		return !h.has(target) || slices.ContainsFunc(h.chains[target], func(inner string) bool {
			return h.mayAccept(inner) && !strings.HasSuffix(inner, "-j RETURN")
		})
	})
}

// describe fills in the chains of a table that has only its key.
func (h holding) describe(t Table) Table {
	flaw := func(field, old, wanted string) {
		t.flaws = append(t.flaws, engine.Change{Field: field, Old: old, New: wanted})
	}
	for _, name := range h.own {
		rules := h.chains[h.prefix+name]
		c := Chain{Name: name, Rules: slices.Clone(rules)}
		if i := slices.Index(rules, h.signature); i >= 0 {
			c.Rules = slices.Delete(c.Rules, i, i+1)
		} else {
			flaw(name+" mark", "", h.signature)
		}
		t.Chains = append(t.Chains, c)
	}
	for _, from := range slices.Sorted(maps.Keys(h.jumps)) {
		for _, text := range h.jumps[from] {
			_, first := markOf(text)
			i := slices.IndexFunc(h.own, func(name string) bool { return text == h.jump(Chain{Name: name, First: first}) })
			if i < 0 || slices.Contains(t.Chains[i].From, from) || len(t.Chains[i].From) > 0 && t.Chains[i].First != first {
				flaw("extra rule in "+from, text, "")
				continue
			}
			c := &t.Chains[i]
			c.From, c.First = append(c.From, from), first
			if ahead, overtaken := h.overtaker(from, text); first && overtaken {
				flaw(c.Name+" place in "+from, "after "+ahead, "first")
			}
		}
	}
	return t
}
