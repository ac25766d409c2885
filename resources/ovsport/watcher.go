package ovsport

import (
	"sync"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const everyScope = ""

// watcher turns changes of rows into the scopes that they concern. A nil one
// watches nothing.
type watcher struct {
	dirty     func(scope string)
	instances sync.Map // those that have observed; the others' rows are not ours
}

func (w *watcher) follow(instance string) {
	if w != nil {
		w.instances.Store(instance, true)
	}
}

func (w *watcher) watch() *ovsdb.Watch {
	if w == nil {
		return nil
	}
	return &ovsdb.Watch{
		Tables:      []ovsdb.Row{bridgeRow{}, portRow{}, interfaceRow{}},
		Changed:     w.changed,
		Interrupted: func() { w.dirty(everyScope) },
	}
}

func (w *watcher) changed(was, is ovsdb.Row) {
	// A port that comes is our own work, and one that loses its mark had it before.
	switch row := was.(type) {
	case portRow:
		w.touched(row.ExternalIDs)
	case interfaceRow:
		w.touched(row.ExternalIDs)
	case bridgeRow:
		w.dirty(everyScope)
	case nil:
		if _, isBridge := is.(bridgeRow); isBridge {
			w.dirty(everyScope)
		}
	}
}

func (w *watcher) touched(externalIDs map[string]string) {
	owner := mark.InExternalIDs(externalIDs)
	if _, followed := w.instances.Load(owner.Instance); followed {
		w.dirty(owner.Scope)
	}
}
