package config

import (
	"cmp"
	"errors"
	"slices"
)

// Reader reads options and collects their faults, so that one run shows them all.
type Reader struct {
	Files  *Config
	faults []error
}

// Check notes a fault once, however many options refer to the faulty one.
func (r *Reader) Check(err error) {
	if err != nil && !slices.ContainsFunc(r.faults, func(f error) bool { return f.Error() == err.Error() }) {
		r.faults = append(r.faults, err)
	}
}

// Err has a line for each fault.
func (r *Reader) Err() error { return errors.Join(r.faults...) }

// Line returns an option that may not be continued.
func (r *Reader) Line(key Key) Value {
	value, err := r.Files.Get(key)
	r.Check(cmp.Or(err, value.OneLine()))
	return value
}

// Bool is false for an option that is empty.
func (r *Reader) Bool(key Key) bool {
	value := r.Line(key)
	if value.Text == "" {
		return false
	}
	on, err := value.Bool()
	r.Check(err)
	return on
}
