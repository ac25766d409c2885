package model

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Source is where a daemon's intent comes from. One may stand on another, as the
// scheduler does on the file.
type Source interface {
	fmt.Stringer
	// Watch delivers readings, one at a time, until ctx ends. A signal on reload
	// asks for another. An error ends the daemon.
	Watch(ctx context.Context, reload <-chan os.Signal, deliver func(Reading)) error
}

// Reading is what a source yields each time that it looks.
type Reading struct {
	Intent Intent
	// Err is why the source cannot be followed in full. The absence of a scope
	// from the intent then never means "remove it".
	Err error
	// Usable means that, despite Err, the intent holds the scopes that are sound.
	Usable bool
	// Invalid names the scopes that were left out for their faults.
	Invalid  []string
	Warnings []string
	// Complaint is why a part of the source is not being followed, though the intent is whole.
	Complaint error
	// Confirmed means that an absence is meant, and nothing was merely cut off.
	Confirmed bool
	// Independent means that no scope is another under a new name, so that an
	// edit need not wait for a removal.
	Independent bool
	// Moved names the scopes that a scheduler has put on another host, or that were
	// deleted by name. They go from this one whatever else is in doubt.
	Moved []string
	// Elsewhere has a scope for each gateway on another host, and whether the source
	// still wants it. They count towards the size of a removal.
	Elsewhere map[string]bool
}

// Fault is nil while all of the source is being followed.
func (r Reading) Fault() error { return errors.Join(r.Err, r.Complaint) }
