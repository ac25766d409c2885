package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// fault is an error that the caller is to read.
type fault struct {
	status int
	text   string
}

func (f fault) Error() string { return f.text }

func refuse(status int, format string, arguments ...any) error {
	return fault{status, fmt.Sprintf(format, arguments...)}
}

func invalid(format string, arguments ...any) error {
	return refuse(http.StatusBadRequest, format, arguments...)
}

func conflict(format string, arguments ...any) error {
	return refuse(http.StatusConflict, format, arguments...)
}

func unsupported(attribute string) error {
	return refuse(http.StatusNotImplemented, "%s: is not supported", attribute)
}

func notFound(title, id string) error {
	return refuse(http.StatusNotFound, "%s %.64s not found.", title, id)
}

var errForbidden = refuse(http.StatusForbidden, "Policy does not allow this request to be performed.")

// faultOf says nothing of an error that was not written for the caller.
func faultOf(err error) fault {
	if known, is := errors.AsType[fault](err); is {
		return fault{known.status, err.Error()}
	}
	switch sort, _ := errors.AsType[tenant.Failure](err); {
	case sort == tenant.ErrUnauthenticated:
		return fault{http.StatusUnauthorized, "The request you have made requires authentication."}
	case sort == tenant.ErrInvalid:
		return fault{http.StatusBadRequest, err.Error()}
	case sort == tenant.ErrOverQuota:
		return fault{http.StatusForbidden, err.Error()}
	case sort == tenant.ErrConflict:
		return fault{http.StatusConflict, err.Error()}
	case sort == tenant.ErrUnavailable, errors.Is(err, context.DeadlineExceeded):
		return fault{http.StatusServiceUnavailable, "The database or another service does not answer. Please try again."}
	}
	return fault{http.StatusInternalServerError, "The request failed. The server's log has the cause."}
}

func (f fault) answer() answer {
	const maxFault = 2000 // It may quote a request.
	code := "Client"
	if f.status >= http.StatusInternalServerError {
		code = "Server"
	}
	return answer{f.status, struct {
		Code      string  `json:"faultcode"`
		Text      string  `json:"faultstring"`
		DebugInfo *string `json:"debuginfo"`
	}{Code: code, Text: fmt.Sprintf("%.*s", maxFault, f.text)}}
}

// violated turns the violation that is most worth mending first into a fault. It is nil if there is none.
func violated(violations []model.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	first := slices.MinFunc(violations, func(a, b model.Violation) int { return cmp.Compare(a.Sort, b.Sort) })
	status := map[model.ViolationSort]int{
		model.ViolationInvalid:     http.StatusBadRequest,
		model.ViolationUnsupported: http.StatusNotImplemented,
		model.ViolationConflict:    http.StatusConflict,
	}[first.Sort]
	return refuse(status, "%s: %s", attributeOf(first.Path), apiNames.Replace(first.Cause))
}

// apiNames has the attributes whose names in the model are shorter.
var apiNames = strings.NewReplacer("_containers", "_container_refs", "_container", "_container_ref")

// attributeOf leaves out IDs and indices, which the caller has not chosen.
func attributeOf(path []string) string {
	var names []string
	for _, step := range path {
		switch {
		case uuid.Validate(step) == nil, strings.Trim(step, "0123456789") == "":
		case strings.HasSuffix(step, "_pool"):
			names = append(names, step+"_id")
		default:
			names = append(names, apiNames.Replace(step))
		}
	}
	return strings.Join(names, ".")
}
