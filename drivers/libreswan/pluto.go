package libreswan

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
)

// Ping implements [process.Daemon].
func (Backend) Ping(ctx context.Context, s engine.Scope) error {
	v := newSession(ctx, s)
	if _, err := os.Stat(filepath.Join(v.dir, socketName)); err != nil {
		return err // While pluto starts, that spares many a process.
	}
	_, err := v.whack("--briefstatus")
	return err
}

// Defect implements [process.Daemon]. A reload mends all that can be wrong with pluto.
func (Backend) Defect(engine.Scope, string) (process.State, error) { return "", nil }

// Reload implements [process.Daemon].
func (Backend) Reload(ctx context.Context, s engine.Scope) error {
	_, err := newSession(ctx, s).whack("--rereadsecrets")
	return err
}

// Obstacle implements [process.Daemon].
func (Backend) Obstacle(netns string) (string, error) { return ike.PortsTaken(netns) }

// Abrupt implements [process.Abrupt]: given the chance, version 5 flushes XFRM.
func (Backend) Abrupt() {}

// Prepare implements [process.Preparer]. pluto does not start without an NSS
// database, although ours stays empty.
func (Backend) Prepare(ctx context.Context, s engine.Scope, netns string) error {
	v := newSession(ctx, s)
	if major, err := v.version(); err != nil {
		return err
	} else if major >= 5 && !s.Owns(namespace.Key(netns)) {
		if err := refuseToFlush(netns); err != nil {
			return err
		}
	}
	for _, dir := range []string{databaseDir, connectionDir} {
		if err := os.Mkdir(filepath.Join(v.dir, dir), 0o700); err != nil {
			return err
		}
	}
	_, err := v.run(certutilPath, "-N", "--empty-password", "-d", "sql:"+databaseDir)
	return err
}

// refuseToFlush takes all that it finds for someone else's, since what a dead
// pluto of ours left has been swept.
func refuseToFlush(netns string) error {
	const refusal = "Libreswan 5 would flush the IPsec %s from %s to %s, which is not ours: use strongswan, or a namespace of the VPN's own"
	x, err := ike.ReadXFRM(netns)
	if err != nil {
		return err
	}
	if len(x.Policies) > 0 {
		return engine.Conflict.Errorf(refusal, "policy", x.Policies[0].Src, x.Policies[0].Dst)
	}
	if len(x.States) > 0 {
		return engine.Conflict.Errorf(refusal, "SA", x.States[0].Src, x.States[0].Dst)
	}
	return nil
}

// Sweep implements [process.Daemon]. No key outlasts pluto.
func (Backend) Sweep(s engine.Scope, netns string) error {
	dir := file.Dir(s.Instance, s.Name)
	_, err := os.Stat(filepath.Join(dir, databaseDir))
	if err == nil { // Without it, no pluto of ours has run.
		err = ike.RemoveXFRM(netns, isNeighbourHole)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, leftover := range []string{"pluto.pid", socketName, connectionDir, databaseDir} {
		if err := os.RemoveAll(filepath.Join(dir, leftover)); err != nil {
			return err
		}
	}
	return nil
}

// isNeighbourHole recognises the policies with which pluto keeps neighbour
// discovery out of every tunnel. The source port is the ICMPv6 type.
func isNeighbourHole(p netlink.XfrmPolicy) bool {
	return p.Proto == unix.IPPROTO_ICMPV6 && (p.SrcPort == 135 || p.SrcPort == 136) && p.Priority == 1 && len(p.Tmpls) == 0
}
