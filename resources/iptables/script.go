package iptables

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// script is one transaction for iptables-restore --noflush.
type script struct {
	table string
	lines []string
}

func (s *script) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *script) String() string {
	return "*" + s.table + "\n" + strings.Join(s.lines, "\n") + "\nCOMMIT\n"
}

// rewrite returns the transaction that turns the holding into want, leaving
// alone, with their counters, the chains that are right. An unwanted chain
// that is pinned stays, and the reason is returned.
func (h holding) rewrite(want Table, printed map[string]string) (s *script, pinned string) {
	s = &script{table: want.Name}
	have := h.describe(Table{})
	for _, c := range want.Chains {
		chain := h.prefix + c.Name
		old, exists := have.chain(c.Name)
		switch {
		case !exists:
			s.add("-N %s", chain) // Unlike ":CHAIN" it fails if someone has made one since.
		case slices.Equal(old.Rules, asPrinted(c.Rules, printed)) && slices.Contains(h.chains[chain], h.signature):
			continue
		default:
			s.add("-F %s", chain)
		}
		for _, text := range c.Rules {
			s.add("-A %s %s", chain, text)
		}
		s.add("-A %s %s", chain, h.signature)
	}

	sources := slices.Collect(maps.Keys(h.jumps))
	for _, c := range want.Chains {
		sources = append(sources, c.From...)
	}
	slices.Sort(sources)
	for _, from := range slices.Compact(sources) {
		h.rewriteJumps(s, from, want)
	}

	var obsolete []string
	for _, name := range h.own {
		if _, wanted := want.chain(name); wanted {
			continue
		}
		if why := h.pinned(name); why != "" {
			pinned = why
			continue
		}
		s.add("-F %s", h.prefix+name)
		obsolete = append(obsolete, name)
	}
	for _, name := range obsolete {
		s.add("-X %s", h.prefix+name)
	}
	return s, pinned
}

// rewriteJumps replaces all our jumps in one chain if any is wrong.
func (h holding) rewriteJumps(s *script, from string, want Table) {
	var first, last, others []string
	for _, c := range want.Chains {
		switch {
		case !slices.Contains(c.From, from):
		case c.First:
			first = append(first, h.jump(c))
		case c.Last:
			last = append(last, h.jump(c))
		default:
			others = append(others, h.jump(c))
		}
	}
	overtaken := slices.ContainsFunc(first, func(jump string) bool {
		_, found := h.overtaker(from, jump)
		return found
	})
	wanted := slices.Concat(first, last, others)
	slices.Sort(wanted)
	if !overtaken && slices.Equal(wanted, slices.Sorted(slices.Values(h.jumps[from]))) {
		return
	}
	for _, text := range h.jumps[from] {
		s.add("-D %s %s", from, text)
	}
	for _, jump := range last {
		s.add("-A %s %s", from, jump)
	}
	for _, jump := range slices.Backward(others) {
		s.add("-I %s %d %s", from, h.top(from), jump)
	}
	for _, jump := range slices.Backward(first) {
		s.add("-I %s 1 %s", from, jump)
	}
}

// top is the highest place in a chain, without our jumps, that is not above
// another scope's jump that must be first.
func (h holding) top(chain string) int {
	place := 1
	for i, text := range slices.DeleteFunc(slices.Clone(h.chains[chain]), h.marks) {
		if _, first := markOf(text); first {
			place = i + 2
		}
	}
	return place
}
