package iptables

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// save is the parsed output of iptables-save, by table. It is never changed.
type save map[string]savedTable

type savedTable struct {
	// chains has the rules of every chain, each as the text after "-A CHAIN".
	chains map[string][]string
	// incompatible means that nft has written what iptables cannot print.
	incompatible bool
}

// parseSave fails on anything unexpected, lest a part be taken for the whole.
func parseSave(output string) (save, error) {
	tables := save{}
	var chains map[string][]string
	for output != "" {
		var line string
		line, output = cutLine(output)
		switch {
		case strings.HasPrefix(line, "# Table `") && strings.Contains(line, "incompatible"):
			name, _, _ := strings.Cut(strings.TrimPrefix(line, "# Table `"), "'")
			tables[name] = savedTable{incompatible: true}
		case line == "" || line[0] == '#':
		case line[0] == '*' && chains == nil:
			chains = map[string][]string{}
			tables[line[1:]] = savedTable{chains, tables[line[1:]].incompatible}
		case line[0] == ':' && chains != nil:
			name, _, _ := strings.Cut(line[1:], " ")
			chains[name] = nil
		case strings.HasPrefix(line, "-A ") && chains != nil:
			name, text, _ := strings.Cut(line[len("-A "):], " ")
			chains[name] = append(chains[name], strings.TrimSpace(text))
		case line == "COMMIT" && chains != nil:
			chains = nil
		default:
			return nil, fmt.Errorf("iptables-save printed the unexpected line %q", line)
		}
	}
	if chains != nil {
		return nil, errors.New("iptables-save stopped in the middle of a table")
	}
	return tables, nil
}

// cutLine keeps a rule whole, as a comment's line breaks are printed as they
// are. A quote within a word, as in an interface's name, opens nothing.
func cutLine(output string) (line, rest string) {
	isRule, quoted := strings.HasPrefix(output, "-A "), false
	for i := 0; i < len(output); i++ {
		switch b := output[i]; {
		case quoted && b == '\\':
			i++
		case isRule && b == '"':
			quoted = !quoted && output[i-1] == ' '
		case !quoted && b == '\n':
			return output[:i], output[i+1:]
		}
	}
	return output, ""
}

func (t savedTable) has(chain string) bool {
	_, exists := t.chains[chain]
	return exists
}

// mayAccept reports whether a packet can match the rule and then skip the
// rules after it without being dropped.
func (t savedTable) mayAccept(text string) bool {
	return slices.ContainsFunc(targets(text), func(target string) bool {
		switch target {
		case "ACCEPT", "RETURN", "QUEUE", "NFQUEUE", "TPROXY", "SNAT", "DNAT", "MASQUERADE", "REDIRECT", "NETMAP":
			return true
		}
		return t.has(target)
	})
}
