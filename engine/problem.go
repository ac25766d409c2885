package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-multierror"
)

// ProblemType says why something could not converge, and so when to try again.
type ProblemType string

// The problem types.
const (
	Conflict ProblemType = "conflict" // something foreign is in the way
	Waiting  ProblemType = "waiting"  // something that we do not make is missing
	Invalid  ProblemType = "invalid"  // only other intent can help
	Unknown  ProblemType = "unknown"  // it could not be observed
	Failed   ProblemType = "failed"   // a write went wrong

	Inconsistent ProblemType = "inconsistent" // an audit's finding outside the host's resources
)

// Problem is one reason why a scope is not as it was declared.
type Problem struct {
	Type    ProblemType `json:"type"`
	Scope   string      `json:"scope"`
	Message string      `json:"message"`
	Key     Key         `json:"-"` // zero if it concerns the whole scope

	written bool // a write at Key was tried
}

// Errorf returns an error that becomes a problem of this type. Any other error
// is [Unknown] from a read and [Failed] from a write.
func (t ProblemType) Errorf(format string, args ...any) error {
	return typedError{t, fmt.Errorf(format, args...)}
}

type typedError struct {
	problemType ProblemType
	error
}

func (e typedError) Unwrap() error { return e.error }

func newProblem(scope string, key Key, fallback ProblemType, err error) Problem {
	if typed, ok := errors.AsType[typedError](err); ok {
		fallback = typed.problemType
	}
	return Problem{Type: fallback, Scope: scope, Key: key, Message: err.Error()}
}

// inOneLine gives gathered errors a message that fits a problem or a log line.
func inOneLine(errs *multierror.Error) error {
	if errs != nil {
		errs.ErrorFormat = func(all []error) string { return strings.ReplaceAll(errors.Join(all...).Error(), "\n", "; ") }
	}
	return errs.ErrorOrNil()
}
