package link

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/internal/stock"
)

// IsInternal reports whether an observed link is an internal port of Open vSwitch.
func (l Link) IsInternal() bool { return stock.IsInternal(string(l.Type)) }

// recognise describes a foreign link if it is the stock agent's port: an internal
// one, or a veth whose host end is the wanted one. It runs on the host.
func (h *handler) recognise(s engine.Scope, at sighting, found *engine.Found[Link]) error {
	if !at.want.Detached || !unmarked(at.inner) || !stock.IsPort(at.key.Netns, at.key.Name) {
		return nil
	}
	if !stock.IsInternal(at.inner.Type) || at.want.HostEnd != at.key.Name {
		end, err := iface.ByName(at.want.HostEnd)
		if !paired(at.inner, end) || !unmarked(end) && !endsAt(end, s, at.key) {
			return err
		}
		at.stockEnd = end
	}
	err := h.describe(s, at, &found.Value)
	found.Adoptable, found.Value.seen.adoptable = true, true
	return err
}

func unmarked(i *iface.Interface) bool { return i.Alias == "" && i.Group == 0 }

// internalFault runs on the host. A userspace switch that restarts leaves its
// old tap without a carrier, and makes a new one there.
func internalFault(at sighting) (string, error) {
	if at.want == nil || !stock.IsInternal(at.inner.Type) {
		return "", nil
	}
	twin, err := iface.ByName(at.key.Name)
	if at.want.Internal == NoInternalPort || twin != nil || at.inner.Up() && at.inner.RawFlags&unix.IFF_LOWER_UP == 0 {
		return "cut off from the switch", err
	}
	return "", err
}

// adopt marks the link itself last, since that is what makes it ours.
func (b *build) adopt() error {
	if b.Type == Veth {
		if err := b.markStock(netns.Host, b.hostEnd, b.endAlias); err != nil {
			return err
		}
	}
	return b.markStock(b.Netns, b.Name, b.alias)
}

func (b *build) markStock(namespace, name, alias string) error {
	return netns.Do(namespace, func() error {
		switch i, err := iface.ByName(name); {
		case err != nil:
			return err
		case i == nil:
			return fmt.Errorf("%s has gone", name)
		case !unmarked(i) && !mark.Claimable(i, b.scope):
			return engine.Conflict.Errorf("%s %s", name, engine.NotOurs)
		default:
			return i.Set(iface.Number(unix.IFLA_GROUP, int(mark.Group(b.scope.Instance))), iface.Alias(alias))
		}
	})
}
