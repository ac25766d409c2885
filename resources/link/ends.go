package link

import (
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// endNames is the names under which host ends were last seen. They are places
// to look for an end whose peer is out of reach, which spares listing the host.
type endNames struct{ names sync.Map }

type ownedKey struct {
	owner mark.Owner
	key   engine.Key
}

func (e *endNames) note(o mark.Owner, key engine.Key, name string) {
	e.names.Store(ownedKey{o, key}, name)
}

func (e *endNames) forget(o mark.Owner, key engine.Key) { e.names.Delete(ownedKey{o, key}) }

// findEnd returns the scope's host end for a sighting, or nil. It runs on the host.
func (h *handler) findEnd(s engine.Scope, at sighting) (*iface.Interface, error) {
	if is(at.inner, Veth) {
		end, err := iface.ByIndex(at.inner.ParentIndex)
		if err != nil {
			return nil, err
		}
		if paired(at.inner, end) && endsAt(end, s, at.key) {
			h.ends.note(mark.Of(s), at.key, end.Name)
			return end, nil
		}
	}
	names := []string{HostEnd(s.Instance, s.Name, at.key.Name)}
	if at.want != nil {
		names[0] = at.want.hostEndIn(s)
	}
	if last, seen := h.ends.names.Load(ownedKey{mark.Of(s), at.key}); seen {
		names = append(names, last.(string))
	}
	for _, name := range names {
		if end, err := iface.ByName(name); err != nil || endsAt(end, s, at.key) {
			return end, err
		}
	}
	return nil, nil
}
