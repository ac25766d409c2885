package api

import (
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
)

// catalog serves objects that belong to no project, and that only administrators change.
type catalog[T any] struct {
	title, key, listKey string
	mayRead             func(tenant.Caller) bool
	table               func(*store.Tx) store.Table[T]
	// blank is a new object with the defaults, and settings points to the part of one that can be changed.
	blank    func(id string) T
	settings func(*T) any
	// idOf says what an object is stored under.
	idOf func(T) string
	// check judges an object before it is stored. old is nil for a new one.
	check func(c *call, tx *store.Tx, object T, old *T) error
	inUse func(tx *store.Tx, id string) (bool, error)
}

func (g catalog[T]) item() methods { return methods{get: g.show, put: g.update, remove: g.delete} }

func (g catalog[T]) get(tx *store.Tx, id string) (T, error) {
	object, err := g.table(tx).Get(id)
	if errors.Is(err, store.ErrNotFound) {
		err = notFound(g.title, id)
	}
	return object, err
}

func (g catalog[T]) list(c *call) (answer, error) {
	if !g.mayRead(c.caller) {
		return answer{}, errForbidden
	}
	var all []T
	if err := c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		all, err = g.table(tx).List()
		return err
	}); err != nil {
		return answer{}, err
	}
	return list(c, g.listKey, all)
}

func (g catalog[T]) show(c *call) (answer, error) {
	if !g.mayRead(c.caller) {
		return answer{}, errForbidden
	}
	var object T
	err := c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		object, err = g.get(tx, c.request.PathValue("id"))
		return err
	})
	return one(http.StatusOK, g.key, c.chosenFields(object)), err
}

func (g catalog[T]) create(c *call) (answer, error) {
	return g.write(c, http.StatusCreated, func(tx *store.Tx, given attributes) (T, error) {
		object := g.blank(uuid.NewString())
		if given.has("id") {
			return object, invalid("id: cannot be chosen")
		} else if err := given.fill(object, &object); err != nil {
			return object, err
		}
		return object, g.check(c, tx, object, nil)
	})
}

func (g catalog[T]) update(c *call) (answer, error) {
	id := c.request.PathValue("id")
	return g.write(c, http.StatusOK, func(tx *store.Tx, given attributes) (T, error) {
		old, err := g.get(tx, id)
		if err != nil {
			return old, err
		}
		object := old
		if err := given.fill(g.blank(id), g.settings(&object)); err != nil {
			return old, err
		}
		return object, g.check(c, tx, object, &old)
	})
}

func (g catalog[T]) write(c *call, status int, prepare func(*store.Tx, attributes) (T, error)) (answer, error) {
	if !c.caller.IsAdmin() {
		return answer{}, errForbidden
	}
	given, err := c.body(g.key)
	if err != nil {
		return answer{}, err
	}
	var object T
	err = c.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
		if object, err = prepare(tx, given); err != nil {
			return err
		}
		return g.table(tx).Put(g.idOf(object), object)
	})
	return one(status, g.key, object), err
}

func (g catalog[T]) delete(c *call) (answer, error) {
	if !c.caller.IsAdmin() {
		return answer{}, errForbidden
	}
	id := c.request.PathValue("id")
	return answer{status: http.StatusNoContent}, c.Store.Update(c.ctx, func(tx *store.Tx) error {
		if _, err := g.get(tx, id); err != nil {
			return err
		} else if used, err := g.inUse(tx, id); err != nil {
			return err
		} else if used {
			return errInUse(g.title, id)
		}
		return g.table(tx).Delete(id)
	})
}

func errInUse(title, id string) error {
	return conflict("%s %s is in use and cannot be modified.", title, id)
}
