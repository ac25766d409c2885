package record

import (
	"iter"
	"slices"
)

// Node is any object of a tree.
type Node interface {
	Head() *Object
	Kind() Kind
	// Settings points to the struct of those that can be changed.
	Settings() any
	children() []Node
}

// Head is the part that all kinds have.
func (o *Object) Head() *Object { return o }

func (*LoadBalancer) Kind() Kind { return KindLoadBalancer }
func (*Listener) Kind() Kind     { return KindListener }
func (*Pool) Kind() Kind         { return KindPool }
func (*Member) Kind() Kind       { return KindMember }
func (*Monitor) Kind() Kind      { return KindMonitor }
func (*Policy) Kind() Kind       { return KindPolicy }
func (*Rule) Kind() Kind         { return KindRule }

func (lb *LoadBalancer) Settings() any { return &lb.LoadBalancerSettings }
func (l *Listener) Settings() any      { return &l.ListenerSettings }
func (p *Pool) Settings() any          { return &p.PoolSettings }
func (m *Member) Settings() any        { return &m.MemberSettings }
func (m *Monitor) Settings() any       { return &m.MonitorSettings }
func (p *Policy) Settings() any        { return &p.PolicySettings }
func (r *Rule) Settings() any          { return &r.RuleSettings }

func (*Object) children() []Node          { return nil }
func (lb *LoadBalancer) children() []Node { return append(nodes(lb.Listeners), nodes(lb.Pools)...) }
func (l *Listener) children() []Node      { return nodes(l.Policies) }
func (p *Policy) children() []Node        { return nodes(p.Rules) }

func (p *Pool) children() []Node {
	if p.Monitor == nil {
		return nodes(p.Members)
	}
	return append(nodes(p.Members), p.Monitor)
}

func nodes[T Node](objects []T) []Node {
	all := make([]Node, len(objects))
	for i, object := range objects {
		all[i] = object
	}
	return all
}

// Walk yields a node and all below it, each before its children and with its parent, which is nil for the first.
func Walk(root Node) iter.Seq2[Node, Node] {
	return func(yield func(node, parent Node) bool) { walk(root, nil, yield) }
}

func walk(node, parent Node, yield func(node, parent Node) bool) bool {
	return yield(node, parent) && !slices.ContainsFunc(node.children(), func(child Node) bool { return !walk(child, node, yield) })
}

// Objects yields every object of the tree, the load balancer first.
func (lb *LoadBalancer) Objects() iter.Seq2[Kind, *Object] {
	return func(yield func(Kind, *Object) bool) {
		walk(lb, nil, func(node, _ Node) bool { return yield(node.Kind(), node.Head()) })
	}
}

// Find returns the object that has this type and ID, and its parent.
func Find[T Node](lb *LoadBalancer, id string) (object T, parent Node, found bool) {
	for node, parent := range Walk(lb) {
		if object, fits := node.(T); fits && node.Head().ID == id {
			return object, parent, true
		}
	}
	return object, nil, false
}

// Uses reports whether a listener sends to a pool, by default or by a policy.
func (l *Listener) Uses(pool *Pool) bool {
	return string(l.DefaultPoolID) == pool.ID || l.RedirectsTo(pool)
}

// RedirectsTo reports whether a policy of the listener sends to a pool.
func (l *Listener) RedirectsTo(pool *Pool) bool {
	return slices.ContainsFunc(l.Policies, func(p *Policy) bool { return string(p.RedirectPoolID) == pool.ID })
}

// those returns the objects that pass a test, in a new slice.
func those[T Node](objects []T, passes func(*Object) bool) []T {
	return slices.DeleteFunc(slices.Clone(objects), func(object T) bool { return !passes(object.Head()) })
}
