package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/go-multierror"
)

// markIndex is where each scope may own something. It only tells handlers
// where to look, so a stale entry costs one read and never causes a write.
type markIndex struct {
	mu      sync.Mutex
	byScope map[string][]Key
}

func (m *markIndex) of(scope string) []Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.byScope[scope])
}

// orphan returns the spec of a scope that is no longer declared.
func (m *markIndex) orphan(scope string, declared []Spec) Spec {
	orphan, marked := Spec{Name: scope}, m.of(scope)
	for _, spec := range declared {
		if slices.ContainsFunc(spec.Inherits, func(key Key) bool { return slices.Contains(marked, key) }) {
			orphan.After = append(orphan.After, spec.Name)
		}
	}
	return orphan
}

func (m *markIndex) scopes() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.byScope))
}

func (m *markIndex) add(ks kinds, scope string, keys []Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.addLocked(ks, scope, keys)
}

func (m *markIndex) set(ks kinds, scope string, keys []Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byScope, scope)
	m.addLocked(ks, scope, keys)
}

func (m *markIndex) addLocked(ks kinds, scope string, keys []Key) {
	for _, key := range keys {
		if ks.of(key).surveyor != nil && !slices.Contains(m.byScope[scope], key) {
			m.byScope[scope] = append(m.byScope[scope], key)
		}
	}
}

// Survey lists the instance's marks across the host, and returns the scopes
// that have any. After an error some may be missing.
func (e *Engine) Survey(ctx context.Context) ([]string, error) {
	var failures *multierror.Error
	for _, kind := range e.kinds {
		if kind.surveyor == nil {
			continue
		}
		marks, err := kind.surveyor.Survey(ctx, e.instance)
		if err != nil {
			failures = multierror.Append(failures, fmt.Errorf("look for every %s of ours: %w", kind.name, err))
		}
		for _, mark := range marks {
			if e.Ignores == nil || !e.Ignores(mark.Scope) {
				e.marks.add(e.kinds, mark.Scope, []Key{mark.Key})
			}
		}
	}
	return e.marks.scopes(), inOneLine(failures)
}
