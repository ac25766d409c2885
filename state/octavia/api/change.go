package api

import (
	"errors"
	"net/http"
	"slices"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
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
func (c *call) find(at address) (found place, err error) {
	err = c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		found, err = locate(tx, at, c.caller.MayRead)
		return err
	})
	return found, err
}

// change applies an edit to the tree that holds an object, and stores the
// result if it is sound. Reading, judging and writing are one transaction, so
// the edit always sees the latest tree. It may be called several times.
func (c *call) change(at address, edit func(place) error) (changed place, err error) {
	deleting := c.request.Method == http.MethodDelete
	err = c.admitting(func() error {
		return c.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
			if changed, err = locate(tx, at, c.caller.MayWrite); err != nil {
				return err
			}
			lb := changed.lb
			if status := lb.ProvisioningStatus; status != record.Active && (status != record.Error || !deleting || at.kind != record.KindLoadBalancer) {
				return conflict("Load Balancer %s is immutable and cannot be updated: it is %s.", lb.ID, status)
			}
			known := referencesIn(lb)
			if err := edit(changed); err != nil || !isPending(lb) {
				return err
			}
			if !deleting { // which needs no secret, and breaks no rule
				if err := c.judge(tx, lb, known); err != nil {
					return err
				}
			}
			lb.Begin()
			return tx.Put(lb)
		})
	})
	return changed, err
}

func isPending(lb *record.LoadBalancer) bool {
	for _, object := range lb.Objects() {
		if object.ProvisioningStatus.Pending() {
			return true
		}
	}
	return false
}

// use is an object's reference to a secret.
type use struct{ object, reference string }

func referencesIn(lb *record.LoadBalancer) map[use]bool {
	uses := map[use]bool{}
	for node := range record.Walk(lb) {
		for _, reference := range record.ReferencesOf(node) {
			uses[use{node.Head().ID, reference}] = true
		}
	}
	return uses
}

// judge decides whether an edited tree may be stored. known has the references that it had before.
func (c *call) judge(tx *store.Tx, lb *record.LoadBalancer, known map[use]bool) error {
	if err := violated(lb.Validate(c.admitted.secrets)); err != nil {
		return err
	}
	if err := c.checkQuota(tx, lb); err != nil {
		return err
	}
	var open questions
	for node := range record.Walk(lb) {
		status := node.Head().ProvisioningStatus
		if status != record.PendingCreate && status != record.PendingUpdate {
			continue
		}
		if m, is := node.(*record.Member); is && status == record.PendingCreate && m.SubnetID != "" {
			open = append(open, question{aboutSubnet, string(m.SubnetID)})
		}
		for _, reference := range record.ReferencesOf(node) {
			if known[use{node.Head().ID, reference}] {
				open = append(open, question{aboutKeptSecret, reference})
			} else {
				open = append(open, question{aboutNewSecret, reference})
			}
		}
	}
	if open = slices.DeleteFunc(open, func(q question) bool { return c.admitted.answered[q] }); len(open) > 0 {
		return open
	}
	return nil
}

// question is something that only another service can tell.
type question struct {
	about subject
	id    string
}

type subject int

const (
	aboutSubnet subject = iota
	aboutNewSecret
	aboutKeptSecret
)

// questions ends a transaction, during which no other service may be asked.
type questions []question

func (questions) Error() string { return "other services are yet to be asked" }

// admissions is what other services have answered during one request.
type admissions struct {
	answered map[question]bool
	secrets  map[string]secret.Secret
}

// admitting runs a transaction until it has no more questions.
func (c *call) admitting(transaction func() error) error {
	if c.admitted.answered == nil {
		c.admitted = admissions{map[question]bool{}, map[string]secret.Secret{}}
	}
	for {
		err := transaction()
		open, asks := errors.AsType[questions](err)
		if !asks {
			return err
		}
		for _, q := range open {
			if err := c.ask(q); err != nil {
				return err
			}
		}
	}
}

func (c *call) ask(q question) (err error) {
	switch {
	case c.admitted.answered[q]:
	case q.about == aboutSubnet:
		_, err = c.Networks.Subnet(c.ctx, c.caller, q.id)
	case q.about == aboutNewSecret:
		c.admitted.secrets[q.id], err = c.Secrets.Admit(c.ctx, c.caller, q.id)
	default:
		c.admitted.secrets[q.id], err = c.Secrets.Read(c.ctx, q.id)
	}
	c.admitted.answered[q] = true
	return err
}
