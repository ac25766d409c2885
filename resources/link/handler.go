package link

import (
	"context"
	"os"
	"strings"
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// hostScope collects the unfinished links on the host.
const hostScope = "host"

// Kind handles [Link].
func Kind() engine.Kind {
	return engine.Register[Link](KindName, &handler{machine: machineName()}).Exclusive()
}

type handler struct {
	machine string
	// unmarked is read-locked from making a link until its alias is set, so that
	// another scope does not collect it as what a crash left.
	unmarked sync.RWMutex
	ends     endNames
}

// machineName prefers the machine's id to its host name, which can change.
func machineName() string {
	if id, err := os.ReadFile("/etc/machine-id"); err == nil && len(id) > 0 {
		return strings.TrimSpace(string(id))
	}
	name, _ := os.Hostname()
	return name
}

func (h *handler) Survey(_ context.Context, instance string) (marks []engine.Mark, err error) {
	err = netns.Do(netns.Host, func() error {
		all, err := iface.List()
		for _, i := range all {
			key, isHostEnd := peerKey(i)
			if !isHostEnd {
				key = Key(netns.Host, i.Name)
			}
			switch owner, unfinished := mark.OfLink(i, instance); {
			case owner.Instance == instance:
				marks = append(marks, engine.Mark{Scope: owner.Scope, Key: key})
				if isHostEnd {
					h.ends.note(owner, key, i.Name)
				}
			case unfinished && !bornAsHostEnd(i): // A host end is found by its peer.
				marks = append(marks, engine.Mark{Scope: hostScope, Key: key})
			}
		}
		return err
	})
	return marks, err
}

func (h *handler) Delete(_ context.Context, s engine.Scope, have Link) error {
	if have.seen.unfinished {
		h.unmarked.Lock()
		defer h.unmarked.Unlock()
	}
	err := netns.Do(have.Netns, func() error {
		i, err := iface.ByName(have.Name)
		if i == nil {
			return err
		}
		if owner, unfinished := mark.OfLink(i, s.Instance); owner == mark.Of(s) || unfinished && have.seen.unfinished || unmarked(i) && have.seen.adoptable {
			return i.Delete()
		}
		return nil // Ours has gone, and this one took its name.
	})
	if err = netns.IgnoreMissing(err); err != nil || have.Type != Veth {
		return err
	}
	return netns.Do(netns.Host, func() error {
		end, err := iface.ByName(have.HostEnd)
		if endsAt(end, s, have.Key()) {
			err = end.Delete()
		}
		if err == nil {
			h.ends.forget(mark.Of(s), have.Key())
		}
		return err
	})
}
