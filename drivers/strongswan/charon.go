package strongswan

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

// charon implements [process.Daemon].
type charon struct{}

func (charon) Ping(ctx context.Context, s engine.Scope) error {
	return withSession(ctx, s, func(v session) error { return v.call("version", nil, nil) })
}

// Defect looks at the device of userspace ESP, which charon sets up at its
// start and never again.
func (charon) Defect(s engine.Scope, name string) (defect process.State, err error) {
	if espOf(s) != "userspace" {
		return "", nil
	}
	err = netns.Netlink(name, func(h *netlink.Handle) error {
		tun, err := h.LinkByName(tunName)
		if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
			defect, err = "running without "+tunName, nil
		} else if err == nil && tun.Attrs().Flags&net.FlagUp == 0 {
			defect = "running with " + tunName + " down"
		}
		return err
	})
	return defect, err
}

func (charon) Reload(ctx context.Context, s engine.Scope) error {
	return withSession(ctx, s, func(v session) error { return v.call("reload-settings", nil, nil) })
}

// Obstacle looks for another IKE daemon. charon would share its ports without
// complaint, and take packets from it.
func (charon) Obstacle(name string) (obstacle string, err error) {
	err = netns.Do(name, func() error {
		proc, err := procfs.NewFS("/proc/thread-self")
		if err != nil {
			return err
		}
		for _, list := range []func() (procfs.NetUDP, error){proc.NetUDP, proc.NetUDP6} {
			sockets, err := list()
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, socket := range sockets {
				if socket.LocalPort == 500 || socket.LocalPort == 4500 {
					obstacle = "cannot start: another IKE daemon has UDP port 500 or 4500 there"
				}
			}
		}
		return nil
	})
	return obstacle, err
}

func (charon) Sweep(s engine.Scope, name string) error {
	// charon would take whoever has that pid now for another charon.
	for _, leftover := range []string{"charon.pid", socketName} {
		if err := os.RemoveAll(filepath.Join(file.Dir(s.Instance, s.Name), leftover)); err != nil {
			return err
		}
	}
	err := netns.Netlink(name, func(h *netlink.Handle) error {
		for _, family := range []int{netlink.FAMILY_V4, netlink.FAMILY_V6} {
			rule := netlink.NewRule()
			rule.Family, rule.Table, rule.Priority = family, charonTable, charonPriority
			err := h.RuleDel(rule)
			if err != nil && !slices.ContainsFunc([]error{unix.ENOENT, unix.EAFNOSUPPORT}, func(e error) bool { return errors.Is(err, e) }) {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, netns.ErrMissing) {
		return nil
	}
	return err
}
