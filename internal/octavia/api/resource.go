package api

import (
	"net/http"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

// resource serves the objects of type T, which users see as a V.
type resource[T record.Node, V any] struct {
	key, listKey string
	// nestedIn is the kind whose ID is in the path, if one is.
	nestedIn record.Kind
	// parents are the attributes of which one must say where a new object goes, if the path does not.
	parents []parentAttribute
	view    func(place, T) V
	add     func(b *builder, parent record.Node, given attributes) (T, error)
	edit    func(place, T, attributes) error
	// mayGo, unless nil, can refuse a deletion.
	mayGo func(*call, place, T) error
}

type parentAttribute struct {
	name string
	kind record.Kind
}

// common is what every view has.
type common struct {
	record.State
	ProjectID      string `json:"project_id"`
	LoadBalancerID string `json:"-" filter:"loadbalancer_id"`
}

func (p place) common() common { return common{p.node.Head().State, p.lb.ProjectID, p.lb.ID} }

func (p place) child(node record.Node) place { return place{p.lb, node, p.node} }

// reference is how a related object is shown.
type reference struct {
	ID string `json:"id"`
}

func references[T record.Node](objects ...T) []reference {
	all := make([]reference, len(objects))
	for i, object := range objects {
		all[i].ID = object.Head().ID
	}
	return all
}

func (r resource[T, V]) item() methods { return methods{get: r.show, put: r.update, remove: r.delete} }

func (resource[T, V]) address(c *call) address {
	var none T
	return address{none.Kind(), c.request.PathValue("id"), c.request.PathValue("parent")}
}

func (r resource[T, V]) answer(c *call, status int, at place) answer {
	return one(status, r.key, c.chosenFields(r.view(at, at.node.(T))))
}

func (r resource[T, V]) show(c *call) (answer, error) {
	found, err := c.find(r.address(c))
	if err != nil {
		return answer{}, err
	}
	return r.answer(c, http.StatusOK, found), nil
}

func (r resource[T, V]) list(c *call) (answer, error) {
	roots, err := r.roots(c)
	if err != nil {
		return answer{}, err
	}
	var views []V
	for _, root := range roots {
		for node, parent := range record.Walk(root.node) {
			if object, is := node.(T); is {
				views = append(views, r.view(place{root.lb, node, parent}, object))
			}
		}
	}
	return list(c, r.listKey, views)
}

// roots returns the objects below which the caller's list is gathered.
func (r resource[T, V]) roots(c *call) (roots []place, err error) {
	if r.nestedIn != "" {
		parent, err := c.find(address{kind: r.nestedIn, id: c.request.PathValue("parent")})
		return []place{parent}, err
	}
	project, err := c.listedProject(c.caller.MayRead)
	if err != nil {
		return nil, err
	}
	err = c.Store.View(c.ctx, func(tx *store.Tx) error {
		all, err := tx.LoadBalancers(project)
		roots = make([]place, len(all))
		for i, lb := range all {
			roots[i] = place{lb: lb, node: lb}
		}
		return err
	})
	return roots, err
}

// listedProject is the one to which a list is confined, or empty for none.
func (c *call) listedProject(may func(project string) bool) (string, error) {
	asked := c.request.URL.Query()["project_id"]
	for _, project := range asked {
		if !may(project) {
			return "", errForbidden
		}
	}
	switch {
	case may("") && len(asked) == 1:
		return asked[0], nil
	case may(""):
		return "", nil
	case may(c.caller.Project):
		return c.caller.Project, nil
	}
	return "", errForbidden
}

func (r resource[T, V]) create(c *call) (answer, error) {
	given, err := c.body(r.key)
	if err != nil {
		return answer{}, err
	}
	parents, given, err := r.parentsOf(c, given)
	if err != nil {
		return answer{}, err
	}
	var created T
	parent, err := c.change(parents[0], func(parent place) (err error) {
		for _, other := range parents[1:] {
			if other.id != parent.lb.ID {
				return invalid("%s %s is not of load balancer %s", titles[parents[0].kind], parents[0].id, other.id)
			}
		}
		b := newBuilder(parent.lb)
		if created, err = r.add(b, parent.node, given); err != nil {
			return err
		}
		return b.finish()
	})
	if err != nil {
		return answer{}, err
	}
	return r.answer(c, http.StatusCreated, parent.child(created)), nil
}

// parentsOf returns those that the request names, the nearest first, and the other attributes.
func (r resource[T, V]) parentsOf(c *call, given attributes) (named []address, rest attributes, err error) {
	if r.nestedIn != "" {
		return []address{{kind: r.nestedIn, id: c.request.PathValue("parent")}}, given, nil
	}
	for _, attribute := range r.parents {
		var id string
		if id, given, err = given.take(attribute.name); err != nil {
			return nil, nil, err
		} else if id != "" {
			named = append(named, address{kind: attribute.kind, id: id})
		}
	}
	if len(named) == 0 {
		return nil, nil, invalid("%s: is required", r.parents[len(r.parents)-1].name)
	}
	return named, given, nil
}

func (r resource[T, V]) update(c *call) (answer, error) {
	given, err := c.body(r.key)
	if err != nil {
		return answer{}, err
	}
	changed, err := c.change(r.address(c), func(at place) error {
		record.Edit(at.node)
		return r.edit(at, at.node.(T), given)
	})
	if err != nil {
		return answer{}, err
	}
	return r.answer(c, http.StatusOK, changed), nil
}

func (r resource[T, V]) delete(c *call) (answer, error) {
	_, err := c.change(r.address(c), func(at place) error {
		record.Remove(at.node)
		if r.mayGo == nil {
			return nil
		}
		return r.mayGo(c, at, at.node.(T))
	})
	return answer{status: http.StatusNoContent}, err
}
