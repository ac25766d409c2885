// Package config reads OpenStack configuration files as oslo.config does.
//
// No error of this package quotes a value or a line.
package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// DefaultSection is the one section whose name is not in lower case.
const DefaultSection = "DEFAULT"

// Key names an option.
type Key struct{ Section, Name string }

func (k Key) String() string { return "[" + k.Section + "] " + k.Name }

func (k Key) variable() string { return strings.ToUpper("OS_" + k.Section + "__" + k.Name) }

// Option declares an option. One that is not declared can still be read.
type Option struct {
	Key
	Default  string // may refer to other options
	Formerly []Key  // deprecated names
}

// Declare returns an option whose former names, if it has any, were in the same section.
func Declare(section, name, fallback string, formerNames ...string) Option {
	option := Option{Key: Key{section, name}, Default: fallback}
	for _, former := range formerNames {
		option.Formerly = append(option.Formerly, Key{section, former})
	}
	return option
}

// Config is the files, and the process's environment on top of them.
type Config struct {
	files   []file
	options map[Key]Option
}

// Load reads paths in order. Its error has one line for each fault.
func Load(paths []Path, options []Option) (*Config, error) {
	c := &Config{options: map[Key]Option{}}
	for _, option := range options {
		c.options[option.Key] = option
	}
	var faults []error
	budget, count := maxInputSize, 0
	for _, path := range paths {
		names, err := path.files()
		if count += len(names); count > maxFiles {
			err = fmt.Errorf("the configuration has more than %d files", maxFiles)
		}
		if err != nil {
			faults = append(faults, fileFault(path.Name, err))
			continue
		}
		for _, name := range names {
			text, err := readText(name, &budget)
			if err != nil {
				faults = append(faults, fileFault(name, err))
				continue
			}
			parsed, syntaxFaults := parse(name, text)
			c.files, faults = append(c.files, parsed), append(faults, syntaxFaults...)
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return c, nil
}

// Get returns an option's last value, or else its default, after substitution.
func (c *Config) Get(key Key) (Value, error) {
	return c.finish(c.last(key))
}

// All returns every value of a repeatable option in order, and none if it is unset.
func (c *Config) All(key Key) ([]Value, error) {
	if value, ok := fromEnvironment(key); ok {
		value, err := c.finish(value)
		return []Value{value}, err
	}
	var values []Value
	for _, f := range c.files {
		for _, a := range c.assignments(f, key) {
			value, err := c.finish(a.value(key))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}

// Undeclared returns what the files set in a section beyond its declared options, unexpanded.
func (c *Config) Undeclared(section string) []Value {
	var values []Value
	for _, f := range c.files {
		for key, assignments := range f {
			if _, declared := c.options[key]; key.Section == section && !declared {
				values = append(values, assignments[0].value(key))
			}
		}
	}
	slices.SortFunc(values, func(a, b Value) int { return strings.Compare(a.origin, b.origin) })
	return values
}

func (c *Config) finish(value Value) (Value, error) {
	text, err := (&expansion{config: c}).expand(value)
	if err == nil && !utf8.ValidString(text) {
		err = value.Faultf("the value is not UTF-8")
	}
	if err != nil {
		return Value{Key: value.Key}, err
	}
	value.Text = text
	return value, nil
}

// last returns a value before substitution.
func (c *Config) last(key Key) Value {
	if value, ok := fromEnvironment(key); ok {
		return value
	}
	for _, f := range slices.Backward(c.files) {
		if found := c.assignments(f, key); len(found) > 0 {
			return found[len(found)-1].value(key)
		}
	}
	return Value{Key: key, Text: c.options[key].Default}
}

// assignments prefers, within one file, an option's name to its former ones.
func (c *Config) assignments(f file, key Key) []*assignment {
	for _, name := range append([]Key{key}, c.options[key].Formerly...) {
		if found := f[name]; len(found) > 0 {
			return found
		}
	}
	return nil
}

func (a *assignment) value(key Key) Value {
	return Value{Key: key, Text: strings.Join(a.lines, "\n"), origin: a.origin}
}

func fromEnvironment(key Key) (Value, bool) {
	text, ok := os.LookupEnv(key.variable())
	return Value{Key: key, Text: text, origin: "$" + key.variable()}, ok
}
