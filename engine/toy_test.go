package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

// toy is a resource of any kind in a [world]. Its size can be updated, but
// another shape takes a new one.
type toy struct {
	kind, name  string
	size, shape int
	on, after   Key
}

func (t toy) Key() Key { return Key{Kind: t.kind, Name: t.name} }

func (t toy) Needs() []Dep {
	var deps []Dep
	if t.on != (Key{}) {
		deps = append(deps, On(t.on))
	}
	if t.after != (Key{}) {
		deps = append(deps, After(t.after))
	}
	return deps
}

func box(name string) toy          { return toy{kind: "box", name: name} }
func item(name string, in toy) toy { return toy{kind: "item", name: name, on: in.Key()} }
func lamp(name string) toy         { return toy{kind: "lamp", name: name} }

func (t toy) sized(size int) toy   { t.size = size; return t }
func (t toy) shaped(shape int) toy { t.shape = shape; return t }
func (t toy) behind(other toy) toy { t.after = other.Key(); return t }

// world is a host of toys: boxes, items in them, and exclusive lamps.
type world struct {
	mu     sync.Mutex
	things map[Key]thing
	writes []string
	reads  map[string]int // observations of boxes, and so rounds, by scope
	// hook runs before each call, such as "apply box a", and may fail it.
	hook func(ctx context.Context, scope, call string) error
}

type thing struct {
	toy
	owner, pinned string
	stock         bool
}

func newWorld() *world { return &world{things: map[Key]thing{}, reads: map[string]int{}} }

func (w *world) engine() *Engine {
	return New("test", Register("box", toys{w, "box"}), Register("item", toys{w, "item"}), Register("lamp", toys{w, "lamp"}).Exclusive())
}

func (w *world) locked(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn()
}

func (w *world) put(owner string, all ...toy) {
	w.locked(func() {
		for _, t := range all {
			w.things[t.Key()] = thing{toy: t, owner: owner}
		}
	})
}

func (w *world) remove(t toy) { w.locked(func() { delete(w.things, t.Key()) }) }

func (w *world) has(t toy) (there bool) {
	w.locked(func() { there = w.things[t.Key()].toy == t })
	return there
}

func (w *world) roundsOf(scope string) (n int) {
	w.locked(func() { n = w.reads[scope] })
	return n
}

func (w *world) setHook(hook func(ctx context.Context, scope, call string) error) {
	w.locked(func() { w.hook = hook })
}

func (w *world) failing(calls ...string) {
	w.setHook(func(_ context.Context, _, call string) error {
		if slices.Contains(calls, call) {
			return fmt.Errorf("no %s today", call)
		}
		return nil
	})
}

// wrote fails the test unless these are the writes since it was last called.
func (w *world) wrote(t *testing.T, want ...string) {
	t.Helper()
	w.locked(func() {
		if !slices.Equal(w.writes, want) {
			t.Errorf("wrote  %s\nwanted %s", strings.Join(w.writes, ", "), strings.Join(want, ", "))
		}
		w.writes = nil
	})
}

type toys struct {
	*world
	kind string
}

func (h toys) call(ctx context.Context, s Scope, call string, effect func()) error {
	var hook func(context.Context, string, string) error
	h.locked(func() { hook = h.hook })
	if hook != nil {
		if err := hook(ctx, s.Name, call); err != nil {
			return err
		}
	}
	h.locked(effect)
	return nil
}

func (h toys) Survey(ctx context.Context, _ string) (marks []Mark, err error) {
	err = h.call(ctx, Scope{}, "survey "+h.kind, func() {
		for key, t := range h.things {
			if key.Kind == h.kind && t.owner != "" {
				marks = append(marks, Mark{Scope: t.owner, Key: key})
			}
		}
	})
	return marks, err
}

func (h toys) Observe(ctx context.Context, s Scope, want []toy) (found []Found[toy], err error) {
	err = h.call(ctx, s, "observe "+h.kind, func() {
		if h.kind == "box" {
			h.reads[s.Name]++
		}
		for key, t := range h.things {
			if key.Kind == h.kind && t.owner == s.Name {
				found = append(found, Found[toy]{Value: t.toy, Pinned: t.pinned})
			} else if slices.ContainsFunc(want, func(w toy) bool { return w.Key() == key }) {
				found = append(found, Found[toy]{Value: t.toy, Foreign: NotOurs, Adoptable: t.stock})
			}
		}
	})
	return found, err
}

func (toys) Diff(have, want toy) []Change {
	var c Changes
	c.Compare("size", have.size, want.size, InPlace)
	c.Compare("shape", have.shape, want.shape, Recreate)
	return c
}

func (h toys) Apply(ctx context.Context, s Scope, have *toy, want toy) error {
	return h.call(ctx, s, "apply "+want.Key().String(), func() {
		h.things[want.Key()] = thing{toy: want, owner: s.Name}
		h.writes = append(h.writes, map[bool]string{true: "+", false: "~"}[have == nil]+want.name)
	})
}

func (h toys) Delete(ctx context.Context, s Scope, have toy) error {
	return h.call(ctx, s, "delete "+have.Key().String(), func() {
		delete(h.things, have.Key())
		h.writes = append(h.writes, "-"+have.name)
	})
}

func specOf(name string, want ...toy) Spec {
	return Spec{Name: name, Revision: 1, Compile: func(context.Context) (*Desired, error) {
		d := &Desired{}
		for _, t := range want {
			if d.Add(t); t.kind != "lamp" { // The stock agent does without lamps.
				d.Audit(t.Key())
			}
		}
		return d, nil
	}}
}

func (w *world) converge(t *testing.T, o Options, specs ...Spec) Plan {
	t.Helper()
	results, err := w.engine().Converge(t.Context(), specs, o)
	if err != nil {
		t.Fatal(err)
	}
	return PlanOf(results)
}

// hasProblems fails the test unless each problem begins as given: "type: message".
func hasProblems(t *testing.T, p Plan, want ...string) {
	t.Helper()
	if !slices.EqualFunc(p.Problems, want, func(got Problem, want string) bool {
		return strings.HasPrefix(fmt.Sprintf("%s: %s", got.Type, got.Message), want)
	}) {
		t.Errorf("the problems are %v, want %q", p.Problems, want)
	}
}
