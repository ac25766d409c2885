package model

import (
	"maps"
	"slices"
	"strings"
)

// BuiltInChains lists the built-in chains of each iptables table.
func BuiltInChains() map[string][]string {
	return map[string][]string{
		"filter":   {"INPUT", "FORWARD", "OUTPUT"},
		"nat":      {"PREROUTING", "INPUT", "OUTPUT", "POSTROUTING"},
		"mangle":   {"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"},
		"raw":      {"PREROUTING", "OUTPUT"},
		"security": {"INPUT", "FORWARD", "OUTPUT"},
	}
}

func checkTables(f *field, tables Tables) {
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		builtIn, known := BuiltInChains()[table]
		if !known {
			f.at(table).refuse("%q is not an iptables table", table)
			continue
		}
		for _, chain := range slices.Sorted(maps.Keys(tables[table])) {
			at := f.at(table).at(chain)
			if !slices.Contains(builtIn, chain) {
				at.refuse("%q is not a built-in chain of table %s", chain, table)
			}
			for index, rule := range tables[table][chain] {
				checkRule(at.item(index), rule)
			}
		}
	}
}

func checkRule(f *field, rule string) {
	words, balanced := ruleWords(rule)
	switch {
	case !isOneLine(rule):
		f.refuse("%q is not one line of text", rule)
	case !balanced:
		f.refuse("%q has a double quote that is not closed", rule)
	case len(words) == 0:
		f.refuse("the rule is empty")
	case isIPTablesCommand(words[0]) || (words[0] != "!" && !strings.HasPrefix(words[0], "-")):
		f.refuse("%q begins with %s: write only what follows \"-A CHAIN\"", rule, words[0])
	case slices.ContainsFunc(words, namesTable):
		f.refuse("%q names a table: put the rule under that table's key instead", rule)
	}
}

// ruleWords splits as iptables-restore does, where only double quotes group
// and a backslash escapes only inside them. A quoted word keeps its quotes.
func ruleWords(rule string) (words []string, balanced bool) {
	quoted, escaped := false, false
	words = strings.FieldsFunc(rule, func(r rune) bool {
		switch {
		case escaped:
			escaped = false
		case quoted && r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		}
		return !quoted && (r == ' ' || r == '\t')
	})
	return words, !quoted
}

func isIPTablesCommand(word string) bool {
	if len(word) >= 2 && word[0] == '-' && strings.ContainsRune("ACDEFILNPRSXZ", rune(word[1])) {
		return true
	}
	option, _, _ := strings.Cut(word, "=")
	return slices.Contains([]string{
		"--append", "--check", "--delete", "--delete-chain", "--flush", "--insert", "--list",
		"--list-rules", "--new", "--new-chain", "--policy", "--rename-chain", "--replace", "--zero",
	}, option)
}

// namesTable recognises -t, -tnat, --table and its abbreviations.
func namesTable(word string) bool {
	option, _, _ := strings.Cut(strings.Trim(word, `"`), "=")
	return strings.HasPrefix(word, "-t") || slices.Contains([]string{"-t", "--t", "--ta", "--tab", "--tabl", "--table"}, option)
}
