package ike

import (
	"errors"
	"io/fs"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// NobodyListens reports whether a dial failed because the daemon is not running.
func NobodyListens(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ECONNREFUSED)
}

// PortsTaken looks for another IKE daemon, as a [Backend]'s Obstacle.
func PortsTaken(name string) (obstacle string, err error) {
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
