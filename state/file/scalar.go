package file

import (
	"math"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// scalar returns the text as it was written, whatever type YAML gives it.
func (v *value) scalar(expected string) (text string, ok bool) {
	switch {
	case v == nil || !v.checkTag():
	case v.node.Kind != yaml.ScalarNode:
		v.refuseKind(expected)
	case isNull(v.node) && v.node.Value == "":
		v.refuseKey("has no value: expected %s", expected)
	case isNull(v.node):
		v.refuse("%q means no value in YAML: expected %s", v.node.Value, expected)
	default:
		return v.node.Value, true
	}
	return "", false
}

// parsed reads a scalar with parse. It returns the fallback if the value is left
// out, or is not what is expected.
func parsed[T any](v *value, expected string, fallback T, parse func(string) (T, error)) T {
	text, ok := v.scalar(expected)
	if !ok {
		return fallback
	}
	result, err := parse(text)
	if err != nil {
		v.refuse("%q is not %s", text, expected)
		return fallback
	}
	return result
}

func (v *value) refuseKind(expected string) {
	switch v.node.Kind {
	case yaml.MappingNode:
		v.refuse("expected %s, found a mapping", expected)
	case yaml.SequenceNode:
		v.refuse("expected %s, found a list", expected)
	default:
		v.refuse("expected %s, found %q", expected, v.node.Value)
	}
}

// checkTag refuses the tags that would change or swallow what was written.
func (v *value) checkTag() bool {
	if v.node.Style&yaml.TaggedStyle == 0 {
		return true
	}
	switch v.node.Tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
		return true
	}
	v.refuse(`"!" begins a YAML tag, and none is supported here: %s`, quoteHint)
	return false
}

func (v *value) text() string {
	text, _ := v.scalar("text")
	return text
}

// name reads text that the model would take for absent if it were empty.
func (v *value) name() string {
	const unreadable = "?"
	text, ok := v.scalar("a name")
	if ok && text == "" {
		v.refuse("the name is empty")
	}
	if v != nil && text == "" {
		return unreadable
	}
	return text
}

// remark checks a description, which is for whoever reads the file.
func (v *value) remark() {
	if v != nil && !isNull(v.node) {
		v.text()
	}
}

func (v *value) boolean(fallback bool) bool {
	return parsed(v, "true or false", fallback, parseBoolean)
}

func parseBoolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, strconv.ErrSyntax
}

// wholeNumber takes digits as decimal, even after a zero, and any other
// spelling as YAML does. Numbers beyond 32 bits are no use to any field.
func wholeNumber(text string) (int, error) {
	if number, err := strconv.ParseInt(text, 10, 32); err == nil {
		return int(number), nil
	}
	node := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	var float float64
	if node.ShortTag() == "!!null" || node.Decode(&float) != nil || float != math.Trunc(float) || math.Abs(float) > math.MaxInt32 {
		return 0, strconv.ErrSyntax
	}
	return int(float), nil
}

func (v *value) number(fallback int) int {
	return parsed(v, "a whole number", fallback, wholeNumber)
}

func (v *value) duration(fallback time.Duration) time.Duration {
	const expected = "whole seconds, or a duration such as 90s, 30m or 8h"
	text, ok := v.scalar(expected)
	if !ok {
		return fallback
	}
	if seconds, err := wholeNumber(text); err == nil {
		return time.Duration(seconds) * time.Second
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		v.refuse("%q is not a usable duration: expected %s", text, expected)
	}
	return duration
}

// choice reads one of the choices, in any case. It returns "" if the value is
// left out or is none of them.
func choice[T ~string](v *value, choices ...T) T {
	text, ok := v.scalar("a word")
	if !ok {
		return ""
	}
	for _, candidate := range choices {
		if strings.EqualFold(text, string(candidate)) {
			return candidate
		}
	}
	v.refuse("unknown value %q; %s", text, advise(text, choices))
	return ""
}

// choiceOr is choice, with a default for a value that is left out.
func choiceOr[T ~string](v *value, fallback T, choices []T) T {
	if v == nil {
		return fallback
	}
	return choice(v, choices...)
}

// is reports whether the value is the word, in any case.
func (v *value) is(word string) bool {
	return v != nil && v.node.Kind == yaml.ScalarNode && strings.EqualFold(v.node.Value, word)
}
