package link

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/namespace"
)

// observed is what only a link that was read can say. The zero value is sound.
type observed struct {
	unfinished    bool // an alias is missing
	down          bool
	stp           bool
	otherMode     bool   // of a macvlan
	stranded      bool   // a veth's ends are not both where they belong
	adoptable     bool   // the stock agent's
	internalFault string // why an internal port does not work

	derivedMAC net.HardwareAddr
	parentMTU  int // of the wanted parent; 0 without one
	end        *observedEnd
}

type observedEnd struct {
	derivedName  string
	mtu          int
	mac, wantMAC net.HardwareAddr
	down, ipv6   bool
}

// sighting is a key, and what its namespace has there.
type sighting struct {
	key       engine.Key
	want      *Link
	inner     *iface.Interface // nil if there is nothing
	stockEnd  *iface.Interface // the host end of the stock agent's veth
	noOffload bool
}

func (h *handler) Observe(_ context.Context, s engine.Scope, want []Link) ([]engine.Found[Link], error) {
	if err := validate(want); err != nil {
		return nil, err
	}
	sightings, err := sight(s, want)
	if err != nil || len(sightings) == 0 {
		return nil, err
	}
	var all []engine.Found[Link]
	hostLinks := sync.OnceValues(iface.List) // only if a bridge is to go
	err = netns.Do(netns.Host, func() error {
		for _, at := range sightings {
			found, err := h.identify(s, at)
			if err != nil {
				return err
			}
			if found == nil {
				continue
			}
			if at.want == nil && at.key.Netns == netns.Host && is(at.inner, Bridge) && found.Foreign == "" {
				if found.Pinned, err = pinningGuest(s, at.inner, hostLinks); err != nil {
					return err
				}
			}
			all = append(all, *found)
		}
		return nil
	})
	return all, err
}

// pinningGuest names a link that others have attached to our bridge, and that
// would be cut off with it.
func pinningGuest(s engine.Scope, bridge *iface.Interface, hostLinks func() ([]*iface.Interface, error)) (string, error) {
	links, err := hostLinks()
	if err != nil {
		return "", err
	}
	_, notes := mark.ParseAlias(bridge.Alias)
	for _, i := range links {
		owner, unfinished := mark.OfLink(i, s.Instance)
		ours := unfinished || owner.Instance == s.Instance || slices.Contains(notes, wasUpNote+i.Name) || slices.Contains(notes, wasDownNote+i.Name)
		if i.MasterIndex == bridge.Index && !ours {
			return "holds the foreign link " + i.Name, nil
		}
	}
	return "", nil
}

// sight enters each namespace once. It lists those that the scope holds, but
// never the host's, whose length grows with the number of scopes.
func sight(s engine.Scope, want []Link) ([]sighting, error) {
	keys := map[string]map[string]*Link{} // by namespace and name; nil if unwanted
	add := func(key engine.Key, l *Link) {
		if keys[key.Netns] == nil {
			keys[key.Netns] = map[string]*Link{}
		}
		keys[key.Netns][key.Name] = l
	}
	for _, place := range namespace.Places(s, want) {
		keys[place.Netns] = map[string]*Link{}
	}
	for _, key := range s.Marked(KindName) {
		add(key, nil)
	}
	for _, l := range want {
		add(l.Key(), &l)
	}

	var all []sighting
	for _, ns := range slices.Sorted(maps.Keys(keys)) {
		seen := map[string]sighting{}
		for name, l := range keys[ns] {
			seen[name] = sighting{key: Key(ns, name), want: l}
		}
		if err := netns.IgnoreMissing(netns.Do(ns, func() error { return fill(s, ns, seen) })); err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(seen)) {
			all = append(all, seen[name])
		}
	}
	return all, nil
}

// fill adds to the sightings what is at their names, and the scope's other links.
func fill(s engine.Scope, ns string, seen map[string]sighting) error {
	interfaces, err := candidates(s, ns, seen)
	if err != nil {
		return err
	}
	// An unfinished link is for the namespace's owner to collect, if that is
	// one of the instance's scopes.
	collects := !slices.ContainsFunc(interfaces, func(i *iface.Interface) bool {
		owner, _ := mark.OfLink(i, s.Instance)
		return i.Flags&net.FlagLoopback != 0 && owner.Instance == s.Instance && owner.Scope != s.Name
	})
	for _, i := range interfaces {
		at, sought := seen[i.Name]
		owner, unfinished := mark.OfLink(i, s.Instance)
		ours := i.Flags&net.FlagLoopback == 0 && (owner == mark.Of(s) || unfinished && collects)
		if !sought && !ours {
			continue
		}
		at.key, at.inner = Key(ns, i.Name), i
		if is(i, Veth) {
			offload, err := i.ChecksumOffload()
			if err != nil {
				return err
			}
			at.noOffload = !offload
		}
		seen[i.Name] = at
	}
	return nil
}

func candidates(s engine.Scope, ns string, sought map[string]sighting) ([]*iface.Interface, error) {
	if ns != netns.Host && namespace.PlaceOf(s, ns).Held {
		return iface.List()
	}
	var all []*iface.Interface
	for name := range sought {
		i, err := iface.ByName(name)
		if err != nil {
			return nil, err
		}
		if i != nil {
			i.Name = name // It may have answered to an alternative name.
			all = append(all, i)
		}
	}
	return all, nil
}
