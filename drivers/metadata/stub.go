package metadata

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

const stubKind = "namespace-stub"

// stub is what remains of a metadata namespace that was half deleted: an empty
// file with nothing mounted on it. It is never wanted. Nobody loses anything
// with it, and it would keep its network from being served.
type stub struct{ name string }

func (s stub) Key() engine.Key   { return engine.Key{Kind: stubKind, Name: s.name} }
func (stub) Needs() []engine.Dep { return nil }

// StubKind removes the remains of metadata namespaces.
func StubKind() engine.Kind { return engine.Register(stubKind, stubs{}).Exclusive() }

type stubs struct{}

// Observe gives a network its own, and the proxy's scope those of all networks.
func (stubs) Observe(_ context.Context, s engine.Scope, _ []stub) (found []engine.Found[stub], err error) {
	var names []string
	if network, is := networkOf(s.Name); is {
		names = []string{model.MetadataPrefix + network}
	} else if s.Name == model.MetadataProxyScope {
		names, err = rundir.List(netns.Dir)
	}
	for _, name := range names {
		if strings.HasPrefix(name, model.MetadataPrefix) && isStub(name) {
			found = append(found, engine.Found[stub]{Value: stub{name}})
		}
	}
	return found, err
}

func isStub(name string) bool {
	info, err := os.Lstat(filepath.Join(netns.Dir, name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > 0 {
		return false
	}
	_, err = netns.IDOf(name)
	return errors.Is(err, netns.ErrMissing)
}

func (stubs) Diff(_, _ stub) []engine.Change { return nil }

func (stubs) Apply(context.Context, engine.Scope, *stub, stub) error { return errors.ErrUnsupported }

// Delete cannot take a name that has been mounted on since: the kernel refuses that.
func (stubs) Delete(_ context.Context, _ engine.Scope, have stub) error {
	if !isStub(have.name) {
		return nil
	}
	if err := os.Remove(filepath.Join(netns.Dir, have.name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
