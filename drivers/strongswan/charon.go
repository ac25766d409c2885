package strongswan

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

// Ping implements [process.Daemon].
func (Backend) Ping(ctx context.Context, s engine.Scope) error {
	return command(ctx, s, "version")
}

// Defect looks at the device of userspace ESP, which charon sets up at its
// start and never again.
func (b Backend) Defect(s engine.Scope, name string) (defect process.State, err error) {
	if b.ESP(s) != "userspace" {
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

// Reload implements [process.Daemon].
func (Backend) Reload(ctx context.Context, s engine.Scope) error {
	return command(ctx, s, "reload-settings")
}

// Obstacle looks for another IKE daemon. charon would share its ports without
// complaint, and take packets from it.
func (Backend) Obstacle(name string) (string, error) { return ike.PortsTaken(name) }

// Sweep implements [process.Daemon].
func (Backend) Sweep(s engine.Scope, name string) error {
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
