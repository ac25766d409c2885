package iptables

import (
	"context"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// speller learns how iptables-save prints the wanted rules, and in doing so
// that iptables takes each as exactly one rule.
type speller struct{ printed cache[spelling, string] }

// spelling is a rule with all that decides whether it is accepted.
type spelling struct {
	ipv6        bool
	table, from string
	// text is the rule, or the shape of all the rules that differ from it only
	// in their addresses and are printed as they are written.
	text  string
	shape bool
}

// spell maps each wanted rule to its printed form.
func (sp *speller) spell(ctx context.Context, want Table, h holding) (map[string]string, error) {
	if err := want.check(); err != nil {
		return nil, err
	}
	printed := map[string]string{}
	var untried []candidate
	for _, c := range want.Chains {
		present := map[string]bool{}
		for _, text := range h.chains[h.prefix+c.Name] {
			present[text] = true
		}
		for _, text := range c.Rules {
			rule := candidate{text, c.sources()}
			if present[text] {
				printed[text] = text
			} else if canonical, known := sp.recall(want, rule); known {
				printed[text] = canonical
			} else {
				untried = append(untried, rule)
			}
		}
	}
	if len(untried) == 0 {
		return printed, nil
	}
	results, err := trial{want.IPv6, want.Name, h.savedTable}.judge(ctx, untried)
	if err != nil {
		return nil, err
	}
	for i, rule := range untried {
		printed[rule.text] = results[i]
		if exact, shape := spellings(want, rule); results[i] == rule.text {
			sp.printed.put(shape, "")
		} else {
			sp.printed.put(exact, results[i])
		}
	}
	return printed, nil
}

func (sp *speller) recall(t Table, rule candidate) (string, bool) {
	exact, shape := spellings(t, rule)
	if _, verbatim := sp.printed.get(shape); verbatim {
		return rule.text, true
	}
	return sp.printed.get(exact)
}

func spellings(t Table, rule candidate) (exact, shape spelling) {
	exact = spelling{ipv6: t.IPv6, table: t.Name, from: strings.Join(rule.from, " "), text: rule.text}
	shape = exact
	shape.text, shape.shape = shapeOf(rule.text, t.IPv6), true
	return exact, shape
}

var leadingAddresses = regexp.MustCompile(`^(?:(?:! )?-s (\S+) )?(?:(?:! )?-d (\S+) )?`)

// shapeOf blanks a rule's source and destination where iptables would print
// them unchanged, so that one trial serves a thousand gateways. The blank is a
// byte that no rule may have.
func shapeOf(text string, ipv6 bool) string {
	match := leadingAddresses.FindStringSubmatchIndex(text)
	for _, span := range slices.Backward([][]int{match[2:4], match[4:6]}) {
		if span[0] >= 0 && printsUnchanged(text[span[0]:span[1]], ipv6) {
			text = text[:span[0]] + "\x00" + text[span[1]:]
		}
	}
	return text
}

// printsUnchanged excludes a /0, which is not printed, and what the C library
// might print with an IPv4 address inside.
func printsUnchanged(address string, ipv6 bool) bool {
	prefix, err := netip.ParsePrefix(address)
	return err == nil && prefix.Addr().Is6() == ipv6 && prefix.Bits() > 0 &&
		prefix.Masked().String() == address && !strings.HasPrefix(address, "::")
}
