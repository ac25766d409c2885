package iptables

import (
	"strings"
	"testing"
)

func TestDiffNamesOnlyTheRulesThatDiffer(t *testing.T) {
	for _, c := range []struct{ have, want, changes string }{
		{"a b c", "a b c", ""},
		{"", "a b", "1:>a 2:>b"},
		{"a b c", "a c", "2:b>"},
		{"a c", "a b c", "2:>b"},
		{"a b c", "a x c", "2:b>x"},
		{"a b c d", "d a b c", "1:>d 4:d>"},
		{"a b c d", "b c d a", "1:a> 4:>a"},
		{"a a", "a", "2:a>"},
	} {
		var got []string
		for _, change := range new(handler).Diff(filter(strings.Fields(c.have)...), filter(strings.Fields(c.want)...)) {
			got = append(got, strings.TrimPrefix(change.Field, "in rule ")+":"+change.Old+">"+change.New)
		}
		if strings.Join(got, " ") != c.changes {
			t.Errorf("from %q to %q: got %q, want %q", c.have, c.want, got, c.changes)
		}
	}
}
