package iptables

import (
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/engine"
)

func (*handler) Diff(have, want Table) []engine.Change {
	var changes engine.Changes
	compare := func(name string, old, wanted Chain) {
		changes.Compare("chain", old.Name, wanted.Name, engine.InPlace)
		changes.Compare(name+" from", old.sources(), wanted.sources(), engine.InPlace)
		if wanted.first() != old.first() && len(wanted.From) > 0 {
			changes.Compare(name+" first", old.first(), wanted.first(), engine.InPlace)
		}
		changes = append(changes, diffRules(name, old.Rules, asPrinted(wanted.Rules, have.printed))...)
	}
	for _, c := range want.Chains {
		old, _ := have.chain(c.Name)
		compare(c.Name, old, c)
	}
	for _, old := range have.Chains {
		if _, wanted := want.chain(old.Name); !wanted {
			compare(old.Name, old, Chain{})
		}
	}
	return append(changes, have.flaws...)
}

func asPrinted(rules []string, printed map[string]string) []string {
	rules = slices.Clone(rules)
	for i, text := range rules {
		if canonical, known := printed[text]; known {
			rules[i] = canonical
		}
	}
	return rules
}

// diffRules lists the rules that go, come or give way to another. One that
// goes has its present number, and the others their future one.
func diffRules(chain string, have, want []string) []engine.Change {
	var changes []engine.Change
	note := func(index int, old, wanted string) {
		changes = append(changes, engine.Change{Field: fmt.Sprintf("%s rule %d", chain, index+1), Old: old, New: wanted})
	}
	for i, j := 0, 0; i < len(have) || j < len(want); {
		// How far each side's next rule is from its place on the other side.
		oldIn, newIn := distance(have[i:], want[j:]), distance(want[j:], have[i:])
		switch {
		case oldIn == 0:
			i, j = i+1, j+1
		case oldIn == nowhere && newIn == nowhere:
			note(j, shown(have[i]), want[j])
			i, j = i+1, j+1
		case oldIn >= newIn:
			note(i, shown(have[i]), "")
			i++
		default:
			note(j, "", want[j])
			j++
		}
	}
	return changes
}

const (
	exhausted = -1
	nowhere   = 1 << 30
)

func distance(rules, others []string) int {
	if len(rules) == 0 {
		return exhausted
	}
	if i := slices.Index(others, rules[0]); i >= 0 {
		return i
	}
	return nowhere
}

// shown names the rule that a bare "iptables -A CHAIN" makes, which has no text.
func shown(text string) string {
	if text == "" {
		return "(empty rule)"
	}
	return text
}
