package iptables

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/plumbline/plumbline/internal/netns"
)

// candidate is a wanted rule. The kernel judges it by the built-in chains that
// lead to it.
type candidate struct {
	text string
	from []string
}

// trial writes rules in a throwaway namespace and reads them back.
type trial struct {
	ipv6  bool
	table string
	real  savedTable // for the chains that a rule may jump to
}

// judge returns the printed form of each rule, or names one that is refused.
func (t trial) judge(ctx context.Context, rules []candidate) ([]string, error) {
	printed, err := t.run(ctx, rules)
	refused, isComplaint := errors.AsType[complaint](err)
	if !isComplaint {
		return printed, err
	}
	// Line numbers differ by back end and by stage, so search by halves.
	if half := len(rules) / 2; half > 0 {
		head, err := t.judge(ctx, rules[:half])
		if err != nil {
			return nil, err
		}
		tail, err := t.judge(ctx, rules[half:])
		return append(head, tail...), err
	}
	if _, err := t.run(ctx, []candidate{{"-j RETURN", rules[0].from}}); err != nil {
		return nil, fmt.Errorf("the table %s cannot be used: %w", t.table, err)
	}
	return nil, refusal(rules[0].text, refused.reason)
}

func (t trial) run(ctx context.Context, rules []candidate) ([]string, error) {
	s, scaffolding := t.script(rules)
	var output string
	err := netns.Fresh(func() (err error) {
		// Nobody shares this namespace, so leave the host's lock alone.
		if err := runRestore(ctx, t.ipv6, s, "XTABLES_LOCKFILE="+os.DevNull); err != nil {
			return err
		}
		output, err = runSave(ctx, t.ipv6)
		return err
	})
	if err != nil {
		return nil, err
	}
	tables, err := parseSave(output)
	if err != nil {
		return nil, err
	}
	printed := make([]string, len(rules))
	for i := range rules {
		made := tables[t.table].chains[trialChain(i)]
		if len(made) != 1 {
			return nil, complaint{programName(t.ipv6, "restore"), fmt.Sprintf("it makes %d rules instead of one", len(made))}
		}
		printed[i] = made[0]
	}
	if tables.countRules() != scaffolding+len(rules) {
		return nil, complaint{programName(t.ipv6, "restore"), "it reaches beyond its chain"}
	}
	return printed, nil
}

// script gives each rule a chain of its own, and counts the jumps to those.
func (t trial) script(rules []candidate) (s *script, jumps int) {
	s = &script{table: t.table}
	declared := builtinChains(t.table)
	for i, rule := range rules {
		for _, target := range arguments(rule.text, "-j", "--jump", "-g", "--goto") {
			if t.real.has(target) && !slices.Contains(declared, target) {
				s.add("-N %s", target)
				declared = append(declared, target)
			}
		}
		s.add("-N %s", trialChain(i))
		for _, from := range rule.from {
			s.add("-A %s -j %s", from, trialChain(i))
			jumps++
		}
		s.add("-A %s %s", trialChain(i), rule.text)
	}
	return s, jumps
}

func trialChain(i int) string { return fmt.Sprintf("%strial-%d", namePrefix, i) }

func (s save) countRules() (n int) {
	for _, table := range s {
		for _, rules := range table.chains {
			n += len(rules)
		}
	}
	return n
}
