package api

import (
	"fmt"

	"github.com/plumbline/plumbline/internal/octavia/record"
)

// builder adds to a tree the objects of one request, which may be nested.
type builder struct {
	lb *record.LoadBalancer
	// pools are those of this request, by name.
	pools     map[string][]*record.Pool
	citations []citation
}

// citation is a reference to a pool by a name, which may be defined further on.
type citation struct {
	name string
	id   *record.Optional
}

func newBuilder(lb *record.LoadBalancer) *builder {
	return &builder{lb: lb, pools: map[string][]*record.Pool{}}
}

// readNew fills in a new object's spec, which holds the defaults, and what is nested in it.
func readNew[S any](b *builder, given attributes, spec *S, nested any, required ...string) error {
	project, given, err := given.take("project_id")
	if err != nil {
		return err
	} else if project != "" && project != b.lb.ProjectID {
		return invalid("project_id: %q is not the load balancer's project", project)
	} else if err := given.fill(*spec, spec, nested); err != nil {
		return err
	}
	return given.require(required...)
}

// addEach adds the objects of a nested list.
func addEach[T any](b *builder, parent record.Node, name string, list []attributes, add func(*builder, record.Node, attributes) (T, error)) error {
	for index, given := range list {
		if _, err := add(b, parent, given); err != nil {
			return within(fmt.Sprintf("%s[%d]", name, index), err)
		}
	}
	return nil
}

// usePool settles a reference to a pool, which is an existing one's ID, a new one's name, a new one, or none.
func (b *builder) usePool(name string, id *record.Optional, nested attributes) error {
	switch {
	case nested == nil:
		return checkPoolExists(b.lb, *id)
	case *id != "":
		return invalid("%s: cannot be given together with %[1]s_id", name)
	case len(nested) == 1 && nested.sets("name"):
		cited, _, err := nested.take("name")
		b.citations = append(b.citations, citation{cited, id})
		return within(name, err)
	}
	pool, err := addPool(b, b.lb, nested)
	if err != nil {
		return within(name, err)
	}
	*id = record.Optional(pool.ID)
	return nil
}

func checkPoolExists(lb *record.LoadBalancer, id record.Optional) error {
	for _, pool := range lb.Pools {
		if pool.ID == string(id) {
			return nil
		}
	}
	if id == "" {
		return nil
	}
	return notFound(titles[record.KindPool], string(id))
}

// finish resolves the citations.
func (b *builder) finish() error {
	for _, name := range sortedKeys(b.pools) {
		if name != "" && len(b.pools[name]) > 1 {
			return invalid("Pool names must be unique within one request, and %q is not.", name)
		}
	}
	for _, c := range b.citations {
		if len(b.pools[c.name]) == 0 {
			return invalid("Missing details for pool object: %s", c.name)
		}
		*c.id = record.Optional(b.pools[c.name][0].ID)
	}
	return nil
}
