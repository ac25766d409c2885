// Package netwatch hears of changes in every network namespace through one
// socket for each netlink family. A socket in each namespace would keep it
// alive, and slow every event on the host.
//
// An event says only where to look.
package netwatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Listener is told of events, from several goroutines. It must not block.
type Listener interface {
	// NamespaceChanged covers a followed namespace's name, links, addresses,
	// routes, rules, forwarding, nftables and IPsec; and the host's, links aside.
	NamespaceChanged(name string)
	// HostLinkChanged is not called for a mere change of carrier.
	HostLinkChanged(name, alias string)
	// Lost means that anything may have changed.
	Lost()
}

// Watcher holds the subscriptions.
type Watcher struct {
	listener Listener
	sockets  []*os.File
	names    *fsnotify.Watcher
	hostID   atomic.Int32        // if the host has an id in itself, its own events carry it
	links    map[int32]linkState // of the host; only the routing socket's reader uses it

	mu    sync.Mutex
	byID  map[int32]string
	known map[string]identity
}

// identity is a namespace's id on our sockets, which the kernel reuses, and its own.
type identity struct {
	nsid int32
	netns.ID
}

// New subscribes, so that nothing which happens after it is missed.
func New(listener Listener) (_ *Watcher, err error) {
	w := &Watcher{listener: listener, links: map[int32]linkState{}, byID: map[int32]string{}, known: map[string]identity{}}
	defer func() {
		if err != nil {
			w.close()
			err = fmt.Errorf("subscribe to network events: %w", err)
		}
	}()
	if _, err := w.Follow(netns.Host); err != nil {
		return nil, err
	}
	routing, err := subscribe(unix.NETLINK_ROUTE, unix.RTNLGRP_LINK,
		unix.RTNLGRP_IPV4_IFADDR, unix.RTNLGRP_IPV4_ROUTE, unix.RTNLGRP_IPV4_RULE, unix.RTNLGRP_IPV4_NETCONF,
		unix.RTNLGRP_IPV6_IFADDR, unix.RTNLGRP_IPV6_ROUTE, unix.RTNLGRP_IPV6_RULE, unix.RTNLGRP_IPV6_NETCONF)
	if err != nil {
		return nil, err
	}
	w.sockets = append(w.sockets, routing)
	// Without nftables, only a resync finds a changed firewall.
	if nftables, err := subscribe(unix.NETLINK_NETFILTER, unix.NFNLGRP_NFTABLES); err == nil {
		w.sockets = append(w.sockets, nftables)
	}
	// The same goes for flushed SAs and policies.
	const xfrmSAs, xfrmPolicies = 3, 4 // XFRMNLGRP_SA and XFRMNLGRP_POLICY
	if ipsec, err := subscribe(unix.NETLINK_XFRM, xfrmSAs, xfrmPolicies); err == nil {
		w.sockets = append(w.sockets, ipsec)
	}

	if w.names, err = fsnotify.NewWatcher(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(netns.Dir, 0o755); err != nil {
		return nil, err
	}
	return w, w.names.Add(netns.Dir)
}

func (w *Watcher) close() {
	for _, socket := range w.sockets {
		_ = socket.Close()
	}
	if w.names != nil {
		_ = w.names.Close()
	}
}

// Run tells the listener of events until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var readers sync.WaitGroup
	for i, socket := range w.sockets {
		readers.Go(func() { w.read(socket, i == 0) })
	}
	defer readers.Wait()
	defer w.close()

	unmounted := map[string]time.Time{} // by name, when it appeared
	var look <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.names.Errors: //nolint:errcheck // Whichever it is, events may have been lost.
			w.listener.Lost()
		case event := <-w.names.Events:
			if name := filepath.Base(event.Name); event.Has(fsnotify.Create) {
				unmounted[name] = time.Now()
			} else {
				w.listener.NamespaceChanged(name)
			}
		case <-look:
			look = nil
			maps.DeleteFunc(unmounted, w.announce)
		}
		if len(unmounted) > 0 && look == nil {
			look = time.After(mountPoll)
		}
	}
}

// A name appears before its namespace is mounted on it, which raises no event.
const (
	mountPoll     = 10 * time.Millisecond
	mountPatience = 10 * time.Second
)

// announce tells of a new name once it has a namespace, and reports whether it did.
func (w *Watcher) announce(name string, appeared time.Time) bool {
	ns, err := netns.Open(name)
	if err == nil {
		ns.Close()
	} else if time.Since(appeared) < mountPatience {
		return false
	}
	w.listener.NamespaceChanged(name)
	return true
}

// Follow makes the namespace that now has a name heard, and forgets a name
// that has none. It reports whether that namespace was unheard until now.
func (w *Watcher) Follow(name string) (bool, error) {
	ns, err := netns.Open(name)
	if errors.Is(err, netns.ErrMissing) {
		w.Forget(name)
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer ns.Close()

	if name == netns.Host {
		id, err := idOf(ns, false)
		w.hostID.Store(id)
		return false, err
	}
	var now identity
	if now.ID, err = ns.ID(); err != nil {
		return false, err
	}
	if now.nsid, err = idOf(ns, true); err != nil {
		return false, fmt.Errorf("listen to namespace %s: %w", name, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.known[name] == now && w.byID[now.nsid] == name {
		return false, nil
	}
	w.forgetLocked(name)
	w.known[name], w.byID[now.nsid] = now, name
	return true, nil
}

// Forget undoes [Watcher.Follow].
func (w *Watcher) Forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forgetLocked(name)
}

func (w *Watcher) forgetLocked(name string) {
	if was, known := w.known[name]; known && w.byID[was.nsid] == name {
		delete(w.byID, was.nsid)
	}
	delete(w.known, name)
}

// idOf returns a namespace's id in ours, without which we hear nothing of it.
func idOf(ns *netns.Namespace, assign bool) (int32, error) {
	var id int
	err := netns.Netlink(netns.Host, func(h *netlink.Handle) (err error) {
		if id, err = h.GetNetNsIdByFd(ns.FD()); err != nil || id >= 0 || !assign {
			return err
		}
		const anyFree = -1
		if err := h.SetNetNsIdByFd(ns.FD(), anyFree); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
		id, err = h.GetNetNsIdByFd(ns.FD())
		return err
	})
	return int32(id), err
}
