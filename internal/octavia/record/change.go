package record

import (
	"encoding/json"
	"reflect"
	"slices"
)

// A change has three steps. The API adds objects, or calls Edit or Remove on
// them, and then Begin. The controller ends it with Succeed or Fail.

// Edit is called before an object's settings are changed.
func Edit(node Node) {
	head := node.Head()
	head.ProvisioningStatus, head.UpdatedAt = PendingUpdate, Now()
	head.Before, _ = json.Marshal(node.Settings()) // These types always can be.
}

// Remove marks an object and all below it.
func Remove(root Node) {
	for node := range Walk(root) {
		node.Head().ProvisioningStatus, node.Head().UpdatedAt = PendingDelete, Now()
	}
}

// Begin locks the load balancer, and marks all else that the change affects.
func (lb *LoadBalancer) Begin() {
	lb.Revision++
	markParents(lb)
	lb.affect()
	for _, pool := range lb.Pools {
		for _, l := range lb.Listeners {
			if pool.ProvisioningStatus.Pending() && l.Uses(pool) && !l.Withheld {
				l.affect()
			}
		}
	}
	// What failed together is tried together: a policy short of a rule would match too much.
	for node, parent := range Walk(lb) {
		if node.Head().Withheld && parent != nil && parent.Head().Withheld && parent.Head().ProvisioningStatus.Pending() {
			node.Head().affect()
		}
	}
}

func markParents(node Node) {
	for _, child := range node.children() {
		if markParents(child); child.Head().ProvisioningStatus.Pending() {
			node.Head().affect()
		}
	}
}

func (o *Object) affect() {
	if !o.ProvisioningStatus.Pending() {
		o.ProvisioningStatus, o.UpdatedAt = PendingUpdate, Now()
	}
}

// Succeed ends a change that is being served: what was to go is dropped, and
// the rest is ACTIVE. A load balancer that is itself to go is the caller's to delete.
func (lb *LoadBalancer) Succeed() {
	lb.Listeners, lb.Pools = those(lb.Listeners, (*Object).stays), those(lb.Pools, (*Object).stays)
	for _, pool := range lb.Pools {
		pool.Members = those(pool.Members, (*Object).stays)
		if pool.Monitor != nil && !pool.Monitor.stays() {
			pool.Monitor = nil
		}
	}
	for _, l := range lb.Listeners {
		if !slices.ContainsFunc(lb.Pools, func(pool *Pool) bool { return pool.ID == string(l.DefaultPoolID) }) {
			l.DefaultPoolID = ""
		}
		l.Policies = those(l.Policies, (*Object).stays)
		for _, policy := range l.Policies {
			policy.Rules, policy.PositionBefore = those(policy.Rules, (*Object).stays), 0
		}
	}
	for _, object := range lb.Objects() {
		if object.ProvisioningStatus.Pending() {
			object.ProvisioningStatus, object.UpdatedAt, object.Before, object.Withheld = Active, Now(), nil, false
		}
	}
}

// Fail ends a change that cannot be served, and undoes it, so that
// [LoadBalancer.Model] is what it was before. The objects that the change was
// about are left in ERROR, and those that it only affected are ACTIVE again.
func (lb *LoadBalancer) Fail() {
	lb.Revision++
	for node := range Walk(lb) {
		object := node.Head()
		if !object.ProvisioningStatus.Pending() {
			continue
		}
		object.Withheld = object.Withheld || object.ProvisioningStatus == PendingCreate
		outcome := Error
		if object.Before != nil {
			reflect.ValueOf(node.Settings()).Elem().SetZero()
			_ = json.Unmarshal(object.Before, node.Settings()) // Edit wrote it from this type.
		} else if object.ProvisioningStatus == PendingUpdate && !object.Withheld {
			outcome = Active
		}
		object.ProvisioningStatus, object.UpdatedAt, object.Before = outcome, Now(), nil
	}
	for _, l := range lb.Listeners {
		l.restoreOrder()
	}
	for _, pool := range lb.Pools {
		pool.dropReplacements()
	}
}

func (l *Listener) restoreOrder() {
	if at := slices.IndexFunc(l.Policies, func(p *Policy) bool { return p.PositionBefore > 0 }); at >= 0 {
		moved := l.Policies[at]
		l.Policies = slices.Insert(slices.Delete(l.Policies, at, at+1), moved.PositionBefore-1, moved)
		moved.PositionBefore = 0
	}
}

// dropReplacements removes each member that was to take an older one's address and
// port. With both there, every later change would be refused.
func (p *Pool) dropReplacements() {
	taken := map[Endpoint]bool{}
	p.Members = slices.DeleteFunc(p.Members, func(m *Member) bool {
		again := taken[m.Endpoint()]
		taken[m.Endpoint()] = true
		return again
	})
}

func (o *Object) stays() bool { return o.ProvisioningStatus != PendingDelete }

func (o *Object) served() bool { return o.stays() && (!o.Withheld || o.ProvisioningStatus.Pending()) }
