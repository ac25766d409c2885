package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
)

const maxListedFaults = 50

// Fault is one thing wrong with the input. It never holds a secret.
type Fault struct {
	File         string
	Line, Column int    // from 1; zero for a fault of the whole file
	Field        string // such as vpns.site-a.routes[0].via; may be empty
	Message      string
}

// Error reads "file:line:column: field: message", less the parts that it lacks.
func (f Fault) Error() string {
	place := f.File
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	}
	if f.Field != "" {
		place += ": " + f.Field
	}
	return place + ": " + f.Message
}

func inFileOrder(faults []Fault) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return faults
}

func joinFaults(faults []Fault) error {
	joined := &multierror.Error{ErrorFormat: onePerLine}
	for _, fault := range inFileOrder(faults) {
		joined = multierror.Append(joined, fault)
	}
	return joined.ErrorOrNil()
}

func onePerLine(faults []error) string {
	var lines []string
	for _, fault := range faults[:min(len(faults), maxListedFaults)] {
		lines = append(lines, fault.Error())
	}
	if more := len(faults) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
