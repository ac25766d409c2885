package api

import (
	"errors"
	"net/http"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

// address names one object of some tree.
type address struct {
	kind record.Kind
	id   string
	// parent, unless empty, is the ID that the object's parent must have.
	parent string
}

// place is an object in its tree.
type place struct {
	lb           *record.LoadBalancer
	node, parent record.Node
}

var titles = map[record.Kind]string{
	record.KindLoadBalancer: "Load Balancer", record.KindListener: "Listener", record.KindPool: "Pool", record.KindMember: "Member",
	record.KindMonitor: "Health Monitor", record.KindPolicy: "L7Policy", record.KindRule: "L7Rule",
}

// locate is the only way to an object by its ID, and so is where projects are kept apart.
func locate(tx *store.Tx, at address, may func(project string) bool) (place, error) {
	lb, err := tx.Holder(at.id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return place{}, notFound(titles[at.kind], at.id)
	case err != nil:
		return place{}, err
	case !may(lb.ProjectID):
		return place{}, errForbidden
	}
	node, parent, found := record.Find[record.Node](lb, at.id)
	if !found || node.Kind() != at.kind || at.parent != "" && parent.Head().ID != at.parent {
		return place{}, notFound(titles[at.kind], at.id)
	}
	return place{lb, node, parent}, nil
}

// find reads an object that the caller may see.
func (c *call) find(at address) (place, error) { return c.reach(at, c.caller.MayRead) }

func (c *call) reach(at address, may func(project string) bool) (found place, err error) {
	err = c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		found, err = locate(tx, at, may)
		return err
	})
	return found, err
}

// change applies an edit to the tree that holds an object, and stores the result if it is sound.
//
// Judging may take long, and all projects share the store's lock. So the edit is judged on a
// draft, and made again in the transaction, unless another change has come in between.
func (c *call) change(at address, edit func(place) error) (changed place, err error) {
	draft, err := c.reach(at, c.caller.MayWrite)
	if err != nil {
		return draft, err
	} else if !c.mayChange(draft) {
		return draft, immutable(draft.lb.ID, "it is "+string(draft.lb.ProvisioningStatus))
	}
	known := referencesIn(draft.lb)
	if err := edit(draft); err != nil || !isPending(draft.lb) {
		return draft, err
	}
	if c.request.Method != http.MethodDelete { // which needs no secret, and breaks no rule
		if _, err := c.judge(draft.lb, known); err != nil {
			return draft, err
		}
	}
	err = c.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
		if changed, err = locate(tx, at, c.caller.MayWrite); err != nil {
			return err
		} else if changed.lb.Revision != draft.lb.Revision {
			return immutable(draft.lb.ID, "another change has come first")
		} else if err := edit(changed); err != nil {
			return err
		} else if err := c.checkQuota(tx, changed.lb); err != nil {
			return err
		}
		changed.lb.Begin()
		return tx.Put(changed.lb)
	})
	return changed, err
}

// mayChange is the lock. A load balancer in ERROR can be deleted, and updated if it is still served.
func (c *call) mayChange(at place) bool {
	if at.lb.ProvisioningStatus == record.Error && at.node.Kind() == record.KindLoadBalancer {
		return c.request.Method == http.MethodDelete || c.request.Method == http.MethodPut && !at.lb.Withheld
	}
	return at.lb.ProvisioningStatus == record.Active
}

func immutable(loadBalancer, reason string) error {
	return conflict("Load Balancer %s is immutable and cannot be updated: %s.", loadBalancer, reason)
}

func isPending(lb *record.LoadBalancer) bool {
	for _, object := range lb.Objects() {
		if object.ProvisioningStatus.Pending() {
			return true
		}
	}
	return false
}
