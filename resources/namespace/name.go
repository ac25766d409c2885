package namespace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// A namespace's name is a file with the namespace mounted on it. Ours holds
// the same mark as the alias of lo. So a stub that a crash left, before the
// mount or after the unmount, is told from another program's, which is empty.

const loopbackIndex = 1

func loopback() netlink.Link {
	return &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopbackIndex}}
}

func listNames() ([]string, error) {
	entries, err := os.ReadDir(netns.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// inspect reads what has the name, or returns [netns.ErrMissing].
func inspect(name string) (have Namespace, owner mark.Owner, err error) {
	if name == netns.Host {
		return have, owner, engine.Invalid.Errorf("a namespace needs a name")
	}
	have.Name = name
	var alias string
	err = netns.Netlink(name, func(h *netlink.Handle) error {
		lo, err := h.LinkByIndex(loopbackIndex)
		if err != nil {
			return fmt.Errorf("read lo in %s: %w", name, err)
		}
		alias, have.loopbackDown = lo.Attrs().Alias, lo.Attrs().Flags&net.FlagUp == 0
		return nil
	})
	if errors.Is(err, netns.ErrMissing) {
		have.stub = true
		alias, err = readStub(filepath.Join(netns.Dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			err = netns.ErrMissing
		}
	}
	owner, notes := mark.ParseAlias(alias)
	have.adopted = slices.Contains(notes, adoptedNote)
	return have, owner, err
}

func readStub(path string) (string, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 512))
	return string(text), err
}

func create(name string, owner mark.Owner) error {
	alias, err := owner.Alias()
	if err != nil {
		return err
	}
	if err := shareDir(); err != nil {
		return fmt.Errorf("make %s a shared mount: %w", netns.Dir, err)
	}
	path := filepath.Join(netns.Dir, name)
	return netns.Fresh(func() error {
		if _, err := netns.Request(unix.RTM_SETLINK, unix.NLM_F_ACK,
			&nl.IfInfomsg{IfInfomsg: unix.IfInfomsg{Index: loopbackIndex, Flags: unix.IFF_UP, Change: unix.IFF_UP}},
			nl.NewRtAttr(unix.IFLA_IFALIAS, []byte(alias)),
		); err != nil {
			return fmt.Errorf("set up lo: %w", err)
		}
		// It would otherwise forward if the host does, and before it has a firewall.
		for _, name := range []string{"ipv4/ip_forward", "ipv6/conf/all/forwarding"} {
			if err := os.WriteFile("/proc/sys/net/"+name, []byte("0"), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if err := writeStub(path, alias); errors.Is(err, fs.ErrExist) {
			return engine.Conflict.Errorf("%s %s", Key(name), engine.NotOurs)
		} else if err != nil {
			return fmt.Errorf("create %s: %w", path, err)
		}
		if err := unix.Mount("/proc/thread-self/ns/net", path, "none", unix.MS_BIND, ""); err != nil {
			return errors.Join(fmt.Errorf("mount %s: %w", path, err), os.Remove(path))
		}
		return nil
	})
}

// writeStub makes the file appear with its content, unless the name is taken.
func writeStub(path, alias string) error {
	file, err := os.OpenFile(netns.Dir, os.O_WRONLY|unix.O_TMPFILE, 0o444)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(alias + "\n"); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", file.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// shareDir makes the directory a shared mount point under iproute2's lock.
// Otherwise a later "ip netns add" would do so and mask our mounts.
func shareDir() error {
	share := func(flags uintptr) error { return unix.Mount("", netns.Dir, "none", unix.MS_SHARED|flags, "") }
	if share(0) == nil {
		return nil
	}
	if err := os.MkdirAll(netns.Dir, 0o755); err != nil {
		return err
	}
	dir, err := os.Open(netns.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	if err := share(unix.MS_REC); !errors.Is(err, unix.EINVAL) { // not a mount point
		return err
	}
	if err := unix.Mount(netns.Dir, netns.Dir, "none", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	return share(unix.MS_REC)
}

func removeName(name string) error {
	path := filepath.Join(netns.Dir, name)
	err := unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	if err == nil || errors.Is(err, unix.EINVAL) { // a stub
		err = unix.Unlink(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove %s: %w", path, err)
	}
	return nil
}
