package address

import (
	"context"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/link"
)

// Kind handles [Address].
func Kind() engine.Kind { return engine.Register[Address](kindName, handler{}) }

type handler struct{}

func (handler) Observe(_ context.Context, s engine.Scope, _ []Address) ([]engine.Found[Address], error) {
	var all []engine.Found[Address]
	for _, key := range s.Owned(link.KindName) {
		err := netns.Do(key.Netns, func() error {
			i, err := iface.ByName(key.Name) // One that is to be adopted has no mark yet.
			if i == nil {
				return err
			}
			addresses, err := i.Addresses()
			for _, a := range addresses {
				if !kernelMade(a) {
					all = append(all, engine.Found[Address]{Value: Address{key.Netns, key.Name, a.Prefix, a.Peer}})
				}
			}
			return err
		})
		if netns.IgnoreMissing(err) != nil {
			return nil, err
		}
	}
	return all, nil
}

// readLink returns nil unless the link is there and still the scope's.
func readLink(s engine.Scope, name string) (*iface.Interface, []iface.Address, error) {
	i, err := iface.ByName(name)
	if i == nil || !mark.Claimable(i, s) {
		return nil, nil, err
	}
	addresses, err := i.Addresses()
	return i, addresses, err
}

// kernelMade knows autoconfigured addresses by their lifetime, and the kernel's
// link-local one from a declared one by the flag that all of ours have.
func kernelMade(a iface.Address) bool {
	address := a.Prefix.Addr()
	return address.Is6() && (a.Flags&unix.IFA_F_PERMANENT == 0 || address.IsLinkLocalUnicast() && a.Flags&unix.IFA_F_NODAD == 0)
}

func (handler) Diff(have, want Address) []engine.Change {
	var changes engine.Changes
	changes.Compare("peer", have.peer, want.peer, engine.Recreate)
	return changes
}

func (handler) Apply(_ context.Context, s engine.Scope, _ *Address, want Address) error {
	return netns.Do(want.Netns, func() error {
		i, addresses, err := readLink(s, want.Link)
		if err != nil {
			return err
		} else if i == nil {
			return fmt.Errorf("%s is not a link of ours", want.Link)
		}
		// A link has an IPv6 address only once, whatever the length.
		for _, a := range addresses {
			if a.Prefix.Addr().Is6() && a.Prefix.Addr() == want.Prefix.Addr() && a.Prefix != want.Prefix {
				if err := i.DeleteAddress(a); err != nil {
					return err
				}
			}
		}
		if err := i.AddAddress(want.Prefix); err != nil {
			return err
		}
		return i.Announce(want.Prefix.Addr())
	})
}

func (handler) Delete(_ context.Context, s engine.Scope, have Address) error {
	return netns.IgnoreMissing(netns.Do(have.Netns, func() error {
		i, _, err := readLink(s, have.Link)
		if i == nil {
			return err
		}
		// Otherwise a subnet's first IPv4 address takes the later ones with it.
		if err := i.SetFlag("ipv4", "promote_secondaries", true); err != nil {
			return err
		}
		return i.DeleteAddress(iface.Address{Prefix: have.Prefix, Peer: have.peer})
	}))
}
