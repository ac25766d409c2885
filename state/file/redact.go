package file

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	quoteHint      = "put the value in single quotes"
	secretKeys     = `(psk|content|shared_secret)`
	hidden         = "(not shown: it may be part of a secret)"
	maxQuotedRunes = 120
)

// A missing space or colon joins a secret to its key: "psk:hunter2".
var joinedSecretPattern = regexp.MustCompile(`(?i)(^|\s)` + secretKeys + `\s*[:=]|^` + secretKeys + `\s+\S`)

// markSecrets notes the nodes of a mapping that may hold a secret, wherever in
// the file it lies, because a misplaced secret is a secret still.
func (d *document) markSecrets(mapping *yaml.Node) {
	spilling := false
	for key, value := range pairs(mapping) {
		if spilling && !isSiblingOfSecret(key, value) {
			d.markSecret(key)
			d.markSecret(value)
		}
		if slices.Contains([]string{"psk", "content", "shared_secret"}, strings.ToLower(key.Value)) {
			d.markSecret(value)
			// Between braces, a comma ends an unquoted value and the rest becomes keys.
			spilling = spilling || (mapping.Style&yaml.FlowStyle != 0 && isPlain(value))
		}
	}
}

// isSiblingOfSecret reports whether an entry is, or is a slip for, one that may
// follow a secret.
func isSiblingOfSecret(key, value *yaml.Node) bool {
	siblings := slices.Concat(connectionKeys(), novaKeys(), []string{"mode"})
	if slices.Contains(siblings, key.Value) {
		return true
	}
	_, misspelt := suggest(key.Value, siblings)
	return misspelt && !isNull(value)
}

func (d *document) markSecret(node *yaml.Node) {
	if d.secrets[node] {
		return
	}
	d.secrets[node] = true
	for _, child := range node.Content {
		d.markSecret(child)
	}
}

func (d *document) mayBeSecret(node *yaml.Node) bool {
	return d.secrets[node] || joinedSecretPattern.MatchString(node.Value)
}

// redact takes a node's text out of a message if it may be secret, and
// shortens it if it is long.
func (d *document) redact(message string, node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Value == "" {
		return message
	}
	if d.mayBeSecret(node) {
		return strings.ReplaceAll(message, strconv.Quote(node.Value), hidden)
	}
	return strings.ReplaceAll(message, strconv.Quote(node.Value), strconv.Quote(shorten(node.Value)))
}

func shorten(text string) string {
	count := 0
	for offset := range text {
		if count++; count > maxQuotedRunes {
			return text[:offset] + "..."
		}
	}
	return text
}
