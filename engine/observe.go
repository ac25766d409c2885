package engine

import "context"

// observation is one fresh reading of a scope.
type observation struct {
	found   map[Key]Found[Resource]
	owned   []Key
	unknown map[string]error // by kind; nothing may be concluded about these
	adopted []Key            // owned only once they are marked
	yielded bool             // something could have been adopted, and was not
}

func observe(ctx context.Context, ks kinds, s Scope, g *graph) observation {
	want := map[string][]Resource{}
	for _, key := range g.order {
		want[key.Kind] = append(want[key.Kind], g.wanted[key].Resource)
	}
	o := observation{found: map[Key]Found[Resource]{}, unknown: map[string]error{}}
	for _, kind := range ks {
		s.owned, s.found = o.owned, o.found
		found, err := kind.observe(ctx, s, want[kind.name])
		if err != nil {
			o.unknown[kind.name] = err
			continue
		}
		for _, f := range found {
			key := f.Value.Key()
			if o.owns(key) {
				continue // A foreign twin does not hide what is ours.
			}
			if f.Adoptable && s.adopts {
				f.Foreign, o.adopted = "", append(o.adopted, key)
			} else if f.Adoptable {
				f.Foreign, o.yielded = f.Foreign+adoptionHint, true
			}
			o.found[key] = f
			if o.owns(key) {
				o.owned = append(o.owned, key)
			}
		}
	}
	return o
}

func (o observation) owns(key Key) bool {
	f, exists := o.found[key]
	return exists && f.Foreign == "" && f.Err == nil
}

func (o observation) values() []Resource {
	values := make([]Resource, 0, len(o.owned))
	for _, key := range o.owned {
		if !o.found[key].Adoptable {
			values = append(values, o.found[key].Value)
		}
	}
	return values
}
