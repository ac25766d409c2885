package tenant

import "fmt"

// Failure is a sort of error, for [errors.Is]. The text of an error of any sort
// but [ErrUnavailable] is fit for the caller to read.
type Failure string

// The sorts, with the status that the API answers.
const (
	ErrUnauthenticated Failure = "not authenticated" // 401
	// ErrInvalid includes what does not exist, and what the caller may not see: these look alike.
	ErrInvalid   Failure = "invalid"    // 400
	ErrOverQuota Failure = "over quota" // 403
	ErrConflict  Failure = "conflict"   // 409: an address is taken, or none is left
	// ErrUnavailable means that nothing is known. Trying again may help, and what serves is left as it is.
	ErrUnavailable Failure = "unavailable" // 503
)

func (f Failure) Error() string { return string(f) }

// Errorf returns an error of this sort, whose text is only the message.
func (f Failure) Errorf(format string, arguments ...any) error {
	return failure{f, fmt.Errorf(format, arguments...)}
}

// HostError is an [ErrUnavailable] that an amphora on another host might not meet.
type HostError struct {
	Host string
	Err  error
}

func (e HostError) Error() string   { return e.Err.Error() }
func (e HostError) Unwrap() []error { return []error{ErrUnavailable, e.Err} }

type failure struct {
	sort Failure
	error
}

func (f failure) Unwrap() []error { return []error{f.sort, f.error} }
