package namespace

import (
	"context"
	"errors"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/internal/stock"
)

// adoptedNote stays in the alias of lo for the life of the namespace.
const adoptedNote = "adopted"

// isStock knows the stock agent's namespace by its name, and by its holding no
// link that the agent would not have put there.
func isStock(s engine.Scope, name string) (is bool, err error) {
	if !stock.IsNamespace(name) {
		return false, nil
	}
	err = netns.Netlink(name, func(h *netlink.Handle) error {
		links, err := netns.Dump(h.LinkList)
		is = !slices.ContainsFunc(links, func(l netlink.Link) bool { return !expendable(s, l) && !stock.IsPort(name, l.Attrs().Name) })
		return err
	})
	return is, err
}

// IsStock reports whether a namespace is one that could be adopted.
func IsStock(s engine.Scope, name string) (bool, error) {
	have, owner, err := inspect(name)
	if err != nil || have.stub || owner != (mark.Owner{}) {
		return false, netns.IgnoreMissing(err)
	}
	return isStock(s, name)
}

// RemoveStock removes such a namespace and its ports, unless a process is in it.
func RemoveStock(ctx context.Context, s engine.Scope, name string) error {
	if is, err := IsStock(s, name); err != nil || !is {
		return err
	} else if err := evict(ctx, s, name); err != nil {
		return err
	}
	// The kernel would free their names on the host only in its own time.
	if err := netns.Netlink(name, func(h *netlink.Handle) error {
		links, err := netns.Dump(h.LinkList)
		for _, l := range links {
			if stock.IsPort(name, l.Attrs().Name) {
				err = errors.Join(err, h.LinkDel(l))
			}
		}
		return err
	}); err != nil {
		return err
	}
	return removeName(name)
}

// Adopted reports whether the scope owns a namespace that the stock agent made,
// and that may therefore hold what its daemons left.
func Adopted(s engine.Scope, name string) (bool, error) {
	if stock.Router(name) == "" {
		return false, nil
	}
	have, owner, err := inspect(name)
	return have.adopted && owner == mark.Of(s), err
}
