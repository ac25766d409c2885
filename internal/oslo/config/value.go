package config

import (
	"fmt"
	"strings"
)

// Value is an option's text and where it came from.
type Value struct {
	Key    Key
	Text   string
	origin string // FILE:LINE or $VARIABLE; empty for a default
}

// IsSet says whether a file or the environment gave the value.
func (v Value) IsSet() bool { return v.origin != "" }

// Faultf returns an error that names the option and where it was set.
func (v Value) Faultf(format string, arguments ...any) error {
	cause := fmt.Errorf(format, arguments...)
	if !v.IsSet() {
		return fmt.Errorf("%s: %w", v.Key, cause)
	}
	return fmt.Errorf("%s: %s: %w", v.origin, v.Key, cause)
}

// Bool reads the value as a boolean.
func (v Value) Bool() (bool, error) {
	switch strings.ToLower(v.Text) {
	case "true", "1", "on", "yes":
		return true, nil
	case "false", "0", "off", "no":
		return false, nil
	}
	return false, v.Faultf("expected true or false, and nothing after it")
}

// List splits the value at its commas.
func (v Value) List() []string {
	text := strings.TrimRight(trim(v.Text), ",")
	if text == "" {
		return nil
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = trim(item)
	}
	return items
}

// OneLine fails if the value is continued, which is how an option that was
// indented by mistake is read.
func (v Value) OneLine() error {
	if strings.Contains(v.Text, "\n") {
		return v.Faultf("the value runs on into the next line, which is indented")
	}
	return nil
}
