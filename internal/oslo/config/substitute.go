package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxValueSize  = 64 << 10
	maxReferences = 100 // followed for one value
)

// reference matches $$, $name and ${name}. Any other $ stands for itself.
var reference = regexp.MustCompile(`\$(?:\$|[_a-zA-Z][._a-zA-Z0-9]*|\{[_a-zA-Z][._a-zA-Z0-9]*\})`)

// expansion is the substitution of one value.
type expansion struct {
	config   *Config
	within   []Key
	followed int
}

func (e *expansion) expand(value Value) (string, error) {
	if slices.Contains(e.within, value.Key) {
		return "", value.Faultf("the value refers to itself")
	}
	e.within = append(e.within, value.Key)
	defer func() { e.within = e.within[:len(e.within)-1] }()
	if len(value.Text) > maxValueSize {
		return "", tooLong(value)
	}

	text := strings.ReplaceAll(value.Text, `\$`, "$$")
	var result strings.Builder
	done := 0
	for _, span := range reference.FindAllStringIndex(text, -1) {
		replacement, err := e.replace(value, text[:span[0]], text[span[0]+1:span[1]])
		if err != nil {
			return "", err
		}
		result.WriteString(text[done:span[0]] + replacement)
		done = span[1]
	}
	result.WriteString(text[done:])
	if result.Len() > maxValueSize {
		return "", tooLong(value)
	}
	return result.String(), nil
}

func (e *expansion) replace(value Value, before, name string) (string, error) {
	if name == "$" {
		return name, nil
	}
	if e.followed++; e.followed > maxReferences {
		return "", value.Faultf("the value takes more than %d substitutions", maxReferences)
	}
	target, ok := e.config.resolve(value.Key.Section, strings.Trim(name, "{}"))
	if !ok {
		// The name is not quoted: most often it is the tail of a password.
		return "", value.Faultf("the $ at character %d of the value names no option; write $$ for a dollar sign",
			utf8.RuneCountInString(before)+1)
	}
	return e.expand(target)
}

// resolve finds the option that a value in section calls name. oslo.config
// knows every option of the program; here one is known if declared or set.
func (c *Config) resolve(section, name string) (Value, bool) {
	candidates := []Key{{section, name}, {DefaultSection, name}}
	if other, option, ok := strings.Cut(name, "."); ok {
		candidates = []Key{{strings.ToLower(other), option}} // which never finds [DEFAULT]
	}
	for _, key := range candidates {
		if _, declared := c.options[key]; declared {
			return c.last(key), true
		}
	}
	for _, key := range candidates {
		if value := c.last(key); value.IsSet() {
			return value, true
		}
	}
	return Value{}, false
}

func tooLong(value Value) error {
	return value.Faultf("the value is longer than %d KiB", maxValueSize>>10)
}
