package engine

import (
	"context"
	"slices"
)

// Handler reads and writes one kind of resource. Calls for different scopes
// run concurrently; calls for one scope never do.
type Handler[R Resource] interface {
	// Observe returns all that the scope owns, and whatever else occupies a
	// wanted key. It is complete or fails, and it writes nothing. What lives
	// in a missing container is absent, not an error.
	Observe(ctx context.Context, s Scope, want []R) ([]Found[R], error)
	// Diff is pure, and empty when have needs no change. A plan describes a
	// resource that it creates or deletes by its Diff from the zero R.
	Diff(have, want R) []Change
	// Apply creates want, or updates have, which is nil on create. Wherever
	// it is cut short, Observe must be able to describe what it left.
	Apply(ctx context.Context, s Scope, have *R, want R) error
	// Delete checks the owner's mark once more. Already absent is success.
	Delete(ctx context.Context, s Scope, have R) error
}

// Surveyor is a [Handler] whose marks can be listed across the host. The
// survey finds orphaned scopes, and tells the others where to look.
type Surveyor interface {
	Survey(ctx context.Context, instance string) ([]Mark, error)
}

// Mark says that a scope owns something at a key.
type Mark struct {
	Scope string
	Key   Key
}

// Found is an observed resource and whether it is the scope's own.
type Found[R Resource] struct {
	Value R
	// Foreign is empty for the scope's own resource. Otherwise it completes
	// the sentence that begins with the key: "exists and is not ours".
	Foreign string
	// Adoptable says that a foreign resource is the stock agent's work. To a
	// scope that adopts it counts as its own: Apply gets it as have and marks
	// it, and Delete may get it unmarked.
	Adoptable bool
	// Pinned, if set, completes that sentence with why the scope's own
	// resource must not be deleted: "holds the foreign link eth7".
	Pinned string
	// Err keeps a wanted key from being acted on, and spares the kind's others.
	Err error
}

// NotOurs is the usual [Found.Foreign].
const NotOurs = "exists and is not ours"

// Scope tells a handler on whose behalf it acts.
type Scope struct {
	Instance string
	Name     string // "host", or a service and a name: "vpn/site-a"

	adopts bool
	marked []Key
	owned  []Key
	found  map[Key]Found[Resource]
}

// Marked lists the keys of a kind at which the scope may own something, by
// the last survey and the passes since. They are places to look, not facts.
func (s Scope) Marked(kind string) []Key { return ofKind(s.marked, kind) }

// Owned lists what this observation has found to be the scope's own, among
// the kinds registered before the caller's. It is how ownership passes from a
// container to its contents. In Apply and Delete it also reflects the steps
// done so far.
func (s Scope) Owned(kind string) []Key { return ofKind(s.owned, kind) }

// Adopts reports whether the scope takes over the stock agent's work.
func (s Scope) Adopts() bool { return s.adopts }

// Owns reports whether key is among [Scope.Owned].
func (s Scope) Owns(key Key) bool { return slices.Contains(s.owned, key) }

// Observed returns the scope's own resources of an earlier kind, as this
// observation found them.
func Observed[R Resource](s Scope, kind string) []R {
	var values []R
	for _, key := range s.Owned(kind) {
		if value, ok := s.found[key].Value.(R); ok {
			values = append(values, value)
		}
	}
	return values
}

func ofKind(keys []Key, kind string) []Key {
	var matching []Key
	for _, key := range keys {
		if key.Kind == kind {
			matching = append(matching, key)
		}
	}
	return matching
}

// Kind is a [Handler] with its type erased.
type Kind struct {
	name      string
	exclusive bool
	surveyor  Surveyor
	observe   func(ctx context.Context, s Scope, want []Resource) ([]Found[Resource], error)
	diff      func(have, want Resource) []Change
	apply     func(ctx context.Context, s Scope, have, want Resource) error
	delete    func(ctx context.Context, s Scope, have Resource) error
}

// Register makes a [Kind] of the handler for resources whose keys name it.
func Register[R Resource](name string, h Handler[R]) Kind {
	surveyor, _ := h.(Surveyor)
	return Kind{
		name:     name,
		surveyor: surveyor,
		observe: func(ctx context.Context, s Scope, want []Resource) ([]Found[Resource], error) {
			typed := make([]R, len(want))
			for i, r := range want {
				typed[i] = r.(R)
			}
			found, err := h.Observe(ctx, s, typed)
			erased := make([]Found[Resource], len(found))
			for i, f := range found {
				erased[i] = Found[Resource]{Value: f.Value, Foreign: f.Foreign, Adoptable: f.Adoptable, Pinned: f.Pinned, Err: f.Err}
			}
			return erased, err
		},
		diff: func(have, want Resource) []Change {
			typed, _ := have.(R)
			return h.Diff(typed, want.(R))
		},
		apply: func(ctx context.Context, s Scope, have, want Resource) error {
			if typed, exists := have.(R); exists {
				return h.Apply(ctx, s, &typed, want.(R))
			}
			return h.Apply(ctx, s, nil, want.(R))
		},
		delete: func(ctx context.Context, s Scope, have Resource) error {
			return h.Delete(ctx, s, have.(R))
		},
	}
}

// Exclusive marks a kind whose obsolete resources can be in the way of new
// ones under other keys, as a process holds a port. They are deleted first
// instead of last.
func (k Kind) Exclusive() Kind {
	k.exclusive = true
	return k
}

// Intercepted returns the kind with each read and write passed through around,
// which decides whether to make the call. Op is "observe", "apply" or
// "delete"; an observation's key has only its Kind.
func (k Kind) Intercepted(around func(op string, s Scope, key Key, call func() error) error) Kind {
	inner := k
	k.observe = func(ctx context.Context, s Scope, want []Resource) (found []Found[Resource], err error) {
		err = around("observe", s, Key{Kind: inner.name}, func() (err error) {
			found, err = inner.observe(ctx, s, want)
			return err
		})
		return found, err
	}
	k.apply = func(ctx context.Context, s Scope, have, want Resource) error {
		return around("apply", s, want.Key(), func() error { return inner.apply(ctx, s, have, want) })
	}
	k.delete = func(ctx context.Context, s Scope, have Resource) error {
		return around("delete", s, have.Key(), func() error { return inner.delete(ctx, s, have) })
	}
	return k
}
