package namespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const leaseKindName = "lease"

// A lease is a symlink to its owner, in a directory that all instances share.
const (
	leaseDir      = rundir.Root + "/.leases"
	namedPrefix   = "netns:"
	hostLeaseName = "(host)"
)

// Lease is a scope's exclusive use of a namespace that it does not own. It
// outlives the namespace. Should its file be lost, a process of the scope that
// runs there stands in for it.
type Lease struct {
	Netns string
	// From names a departing scope of the same instance to take it over from.
	// The routes, rules and chains there are the lessee's, whoever that is, so
	// they pass on without an instant of absence.
	From string

	lost bool
}

// LeaseKey identifies the lease on a namespace.
func LeaseKey(netns string) engine.Key {
	return engine.Key{Kind: leaseKindName, Name: cmp.Or(netns, hostLeaseName)}
}

func leaseAt(key engine.Key) Lease {
	if key.Name == hostLeaseName {
		return Lease{Netns: netns.Host}
	}
	return Lease{Netns: key.Name}
}

// Key implements [engine.Resource].
func (l Lease) Key() engine.Key { return LeaseKey(l.Netns) }

// Needs implements [engine.Resource].
func (l Lease) Needs() []engine.Dep { return []engine.Dep{engine.After(Key(l.Netns)).IfManaged()} }

// path knows the host's namespace by inode, since programs that share /run
// may each take another one for the host's.
func (l Lease) path() (string, error) {
	if l.Netns != netns.Host {
		return filepath.Join(leaseDir, namedPrefix+l.Netns), netns.CheckName(l.Netns)
	}
	host, err := netns.Open(netns.Host)
	if err != nil {
		return "", err
	}
	defer host.Close()
	id, err := host.ID()
	return filepath.Join(leaseDir, fmt.Sprintf("host:%d", id.Inode)), err
}

// holder returns [fs.ErrNotExist] if the lease is free.
func (l Lease) holder() (mark.Owner, error) {
	path, err := l.path()
	if err != nil {
		return mark.Owner{}, err
	}
	target, err := os.Readlink(path)
	return mark.Parse(target), err
}

// Lessee returns the scope of an instance that leases a namespace, if one does.
func Lessee(instance, netns string) string {
	if holder, _ := (Lease{Netns: netns}).holder(); holder.Instance == instance { // Observe reports a failure.
		return holder.Scope
	}
	return ""
}

// LeaseKind handles [Lease].
func LeaseKind() engine.Kind { return engine.Register[Lease](leaseKindName, leaseHandler{}) }

type leaseHandler struct{}

func (leaseHandler) Survey(_ context.Context, instance string) ([]engine.Mark, error) {
	files, err := rundir.List(leaseDir)
	if err != nil {
		return nil, err
	}
	leases := []Lease{{Netns: netns.Host}}
	for _, file := range files {
		if name, named := strings.CutPrefix(file, namedPrefix); named {
			leases = append(leases, Lease{Netns: name})
		}
	}
	var marks []engine.Mark
	for _, lease := range leases {
		holder, err := lease.holder()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if holder.Instance == instance {
			marks = append(marks, engine.Mark{Scope: holder.Scope, Key: lease.Key()})
		}
	}
	lost, err := lostLeases(instance)
	return append(marks, lost...), err
}

// lostLeases finds where scopes that have lost their files run processes
// outside a namespace of their own.
func lostLeases(instance string) ([]engine.Mark, error) {
	processes, err := MarkedProcesses(instance)
	var marks []engine.Mark
	for _, p := range processes {
		if _, err := os.Stat(rundir.Scope(instance, p.Scope)); err == nil {
			continue
		}
		if _, owner, _ := inspect(p.Netns); owner != (mark.Owner{Instance: instance, Scope: p.Scope}) {
			marks = append(marks, engine.Mark{Scope: p.Scope, Key: LeaseKey(p.Netns)})
		}
	}
	return marks, err
}

func (leaseHandler) Observe(_ context.Context, s engine.Scope, want []Lease) ([]engine.Found[Lease], error) {
	var all []engine.Found[Lease]
	for _, key := range keysToInspect(s, leaseKindName, want) {
		lease := leaseAt(key)
		holder, err := lease.holder()
		if errors.Is(err, fs.ErrNotExist) {
			holder = mark.Of(s)
			if lease.lost, err = hasProcessIn(s, lease.Netns); err == nil && !lease.lost {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		foreign := holder.ForeignTo(s)
		i := slices.IndexFunc(want, func(l Lease) bool { return l.Netns == lease.Netns })
		if i >= 0 && holder == (mark.Owner{Instance: s.Instance, Scope: want[i].From}) {
			lease.From, foreign = holder.Scope, ""
		}
		if foreign == "" || i >= 0 {
			all = append(all, engine.Found[Lease]{Value: lease, Foreign: foreign})
		}
	}
	return all, nil
}

func (leaseHandler) Diff(have, _ Lease) []engine.Change {
	var changes engine.Changes
	if have.From != "" {
		changes.Compare("holder", have.From, "this scope", engine.InPlace)
	}
	if have.lost {
		changes.Compare("record", "lost", "kept", engine.InPlace)
	}
	return changes
}

func (leaseHandler) Apply(_ context.Context, s engine.Scope, have *Lease, want Lease) error {
	path, err := want.path()
	if err != nil {
		return err
	}
	if have != nil && have.From != "" {
		if err := want.mustBeHeldBy(engine.Scope{Instance: s.Instance, Name: have.From}); err != nil {
			return err
		}
		return renameio.Symlink(mark.Of(s).String(), path)
	}
	return rundir.InDir(leaseDir, func() error {
		if err := os.Symlink(mark.Of(s).String(), path); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return want.mustBeHeldBy(s)
	})
}

func (leaseHandler) Delete(_ context.Context, s engine.Scope, have Lease) error {
	if err := have.mustBeHeldBy(s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		return nil
	}
	path, err := have.path()
	if err != nil {
		return err
	}
	return rundir.Remove(path)
}

func (l Lease) mustBeHeldBy(s engine.Scope) error {
	holder, err := l.holder()
	if err == nil && holder != mark.Of(s) {
		return engine.Conflict.Errorf("%s %s", l.Key(), holder.ForeignTo(s))
	}
	return err
}
