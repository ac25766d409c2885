// Package iptables manages a scope's chains beside other people's rules, with
// either back end.
//
// The traps that it guards against: a chain's name proves nothing about its
// owner; a comment survives an edit of its rule; iptables prints a rule in
// other words than it was given; iptables-restore ends with success on some
// options without having written anything; and a table that iptables-save
// cannot express is left out with only a comment.
package iptables

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "iptables"

// Table is all of a scope's chains in one table of one family. It changes in
// one transaction.
type Table struct {
	Netns  string
	IPv6   bool
	Name   string // "filter", "nat", ...
	Chains []Chain

	// Only an observed table has these.
	printed map[string]string // how iptables-save prints each wanted rule
	flaws   []engine.Change   // drift that the fields above cannot express
}

// Chain is a chain of our own and the jumps to it.
type Chain struct {
	Name  string   // at most 14 bytes, and unique in the table: "in", "INPUT"
	From  []string // the built-in chains that jump to it
	First bool     // no foreign rule that could accept a packet may precede the jumps
	Last  bool     // the jumps are added at the end, which renumbers no foreign rule; they are not kept there
	Rules []string // each is the text after "-A CHAIN"
}

// Key implements [engine.Resource].
func (t Table) Key() engine.Key {
	name := t.Name
	if t.IPv6 {
		name += " (IPv6)"
	}
	return engine.Key{Kind: kindName, Netns: t.Netns, Name: name}
}

// Needs implements [engine.Resource].
func (t Table) Needs() []engine.Dep { return namespace.Needs(t.Netns) }

func (t Table) family() family { return family{t.Netns, t.IPv6} }

// family is what one run of iptables-save covers.
type family struct {
	netns string
	ipv6  bool
}

func (t Table) chain(name string) (Chain, bool) {
	if i := slices.IndexFunc(t.Chains, func(c Chain) bool { return c.Name == name }); i >= 0 {
		return t.Chains[i], true
	}
	return Chain{}, false
}

// first is false without a jump, since only a jump records it.
func (c Chain) first() bool { return c.First && len(c.From) > 0 }

func (c Chain) sources() []string { return slices.Compact(slices.Sorted(slices.Values(c.From))) }

var chainName = regexp.MustCompile(fmt.Sprintf(`^[\w.-]{1,%d}$`, maxShortName))

// check refuses what must never reach iptables-restore, even for a trial.
func (t Table) check() error {
	builtins := builtinChains(t.Name)
	if builtins == nil {
		return engine.Invalid.Errorf("iptables has no table %q", t.Name)
	}
	for i, c := range t.Chains {
		if !chainName.MatchString(c.Name) {
			return engine.Invalid.Errorf("the chain name %q is not 1 to %d letters, digits, dots, dashes or underscores", c.Name, maxShortName)
		}
		if slices.ContainsFunc(t.Chains[:i], func(earlier Chain) bool { return earlier.Name == c.Name }) {
			return engine.Invalid.Errorf("two chains are called %s", c.Name)
		}
		for _, from := range c.From {
			if !slices.Contains(builtins, from) {
				return engine.Invalid.Errorf("the table %s has no built-in chain %q", t.Name, from)
			}
		}
		for _, text := range c.Rules {
			if err := checkRule(text); err != nil {
				return refusal(text, err.Error())
			}
		}
	}
	return nil
}

func refusal(text, reason string) error {
	return engine.Invalid.Errorf("the rule %q is refused: %s", text, reason)
}

func builtinChains(table string) []string {
	switch table {
	case "filter", "security":
		return []string{"INPUT", "FORWARD", "OUTPUT"}
	case "nat":
		return []string{"PREROUTING", "INPUT", "OUTPUT", "POSTROUTING"}
	case "mangle":
		return []string{"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"}
	case "raw":
		return []string{"PREROUTING", "OUTPUT"}
	}
	return nil
}
