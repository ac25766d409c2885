package link

import (
	"context"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
)

// kernelPatience bounds a wait for the kernel's deferred work. Its link watcher
// alone may hold an event back for a second.
const kernelPatience = 3 * time.Second

// awaitCarrier runs in the link's namespace. A carrier appears at once, but only
// the link watcher starts the transmit queue and enables the bridge port, and
// it shows that by IFF_RUNNING. A link without a carrier is not waited for.
func (b *build) awaitCarrier(ctx context.Context) error {
	running := func(name string) error {
		return await(ctx, func() (bool, error) {
			i, err := iface.ByName(name)
			return i == nil || i.RawFlags&(unix.IFF_LOWER_UP|unix.IFF_RUNNING) != unix.IFF_LOWER_UP, err
		})
	}
	if err := running(b.Name); err != nil || b.Type != Veth {
		return err
	}
	return netns.Do(netns.Host, func() error { return running(b.hostEnd) })
}

// await repeats try until it is done or patience ends, and returns its last error.
func await(ctx context.Context, try func() (done bool, err error)) error {
	deadline := time.Now().Add(kernelPatience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if done, err := try(); done || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Announce tells a link's neighbours of all its addresses.
func Announce(key engine.Key) error {
	return netns.Do(key.Netns, func() error { return announceAll(key.Name) })
}

// announceAll has the neighbours follow a link that has a new MAC or place.
func announceAll(name string) error {
	i, err := iface.ByName(name)
	if i == nil {
		return err
	}
	addresses, err := i.Addresses()
	if err != nil {
		return err
	}
	var usable []netip.Addr
	for _, a := range addresses {
		if a.Flags&unix.IFA_F_TENTATIVE == 0 {
			usable = append(usable, a.Prefix.Addr())
		}
	}
	return i.Announce(usable...)
}
