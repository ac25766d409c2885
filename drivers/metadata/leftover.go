package metadata

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/ovsport"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const leftoverKind = "metadata-leftover"

// leftover is a metadata namespace that is nobody's and serves no guest. It is
// either a stub, the empty file that remains of one that was half deleted, or
// the stock agent's for a network that is not to be served here.
//
// None is ever wanted. A scope finds them while it wants a search.
type leftover struct {
	name string
	stub bool
	search
}

// search says where to look. It is always there, and so in no plan.
type search struct {
	network string   // if set, only the stub that is in this network's way
	served  []string // namespaces that are for their own scopes to deal with
	ovs     string
}

func (l leftover) Key() engine.Key   { return engine.Key{Kind: leftoverKind, Name: l.name} }
func (leftover) Needs() []engine.Dep { return nil }

// LeftoverKind removes what remains of others' metadata namespaces.
func LeftoverKind(switches *ovsport.Switches) engine.Kind {
	return engine.Register(leftoverKind, leftovers{switches}).Exclusive()
}

type leftovers struct{ switches *ovsport.Switches }

func (leftovers) Observe(_ context.Context, s engine.Scope, want []leftover) ([]engine.Found[leftover], error) {
	if len(want) == 0 {
		return nil, nil
	}
	sought, found := want[0].search, []engine.Found[leftover]{{Value: want[0]}}
	names, err := sought.candidates()
	for _, name := range names {
		l := leftover{name: name, stub: isStub(name), search: sought}
		stock := false
		if !l.stub && sought.network == "" && s.Adopts() {
			if stock, err = namespace.IsStock(s, name); err != nil {
				return nil, err
			}
		}
		if l.stub || stock {
			found = append(found, engine.Found[leftover]{Value: l})
		}
	}
	return found, err
}

func (s search) candidates() ([]string, error) {
	if s.network != "" {
		return []string{model.MetadataPrefix + s.network}, nil
	}
	names, err := rundir.List(netns.Dir)
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, model.MetadataPrefix) || slices.Contains(s.served, name)
	}), err
}

func isStub(name string) bool {
	info, err := os.Lstat(filepath.Join(netns.Dir, name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > 0 {
		return false
	}
	_, err = netns.IDOf(name)
	return errors.Is(err, netns.ErrMissing)
}

func (leftovers) Diff(_, _ leftover) []engine.Change { return nil }

func (leftovers) Apply(context.Context, engine.Scope, *leftover, leftover) error {
	return errors.ErrUnsupported
}

func (h leftovers) Delete(ctx context.Context, s engine.Scope, have leftover) error {
	if have.stub {
		return removeStub(have.name)
	}
	if still, err := namespace.IsStock(s, have.name); err != nil || !still {
		return err
	}
	network := strings.TrimPrefix(have.name, model.MetadataPrefix)
	haproxy, err := stockProxy(network, have.name)
	if err == nil {
		err = process.End(ctx, haproxy)
	}
	if err == nil {
		err = h.switches.RemoveStock(ctx, have.ovs, stockName(network)+"0")
	}
	if err != nil {
		return err
	}
	return namespace.RemoveStock(ctx, s, have.name)
}

// removeStub cannot take a name that has just been mounted on: the kernel refuses that.
func removeStub(name string) error {
	if !isStub(name) {
		return nil
	}
	if err := os.Remove(filepath.Join(netns.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
