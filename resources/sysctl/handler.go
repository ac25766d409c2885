package sysctl

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/namespace"
)

const root = "/proc/sys"

// Kind handles [Sysctl].
func Kind() engine.Kind { return engine.Register[Sysctl](kindName, handler{}) }

type handler struct{}

// Observe reads only what is wanted, which is ours wherever it is.
func (handler) Observe(_ context.Context, s engine.Scope, want []Sysctl) ([]engine.Found[Sysctl], error) {
	for _, p := range want {
		if err := p.validate(); err != nil {
			return nil, err
		}
	}
	var all []engine.Found[Sysctl]
	for _, place := range namespace.Places(s, want) {
		here := slices.DeleteFunc(slices.Clone(want), func(p Sysctl) bool { return p.Netns != place.Netns })
		if len(here) == 0 {
			continue
		}
		err := netns.Do(place.Netns, func() error {
			for _, p := range here {
				value, err := os.ReadFile(p.path())
				switch {
				case errors.Is(err, fs.ErrNotExist) && p.missingInterface() != "":
				case err == nil, errors.Is(err, unix.EIO): // as stable_secret reads until it is set
					all = append(all, engine.Found[Sysctl]{Value: Sysctl{p.Netns, p.Name, string(value)}})
				default:
					return p.explain(err)
				}
			}
			return nil
		})
		if netns.IgnoreMissing(err) != nil {
			return nil, err
		}
	}
	return all, nil
}

func (handler) Diff(have, want Sysctl) []engine.Change {
	var changes engine.Changes
	changes.Compare("value", have.value(), want.value(), engine.InPlace)
	return changes
}

func (handler) Apply(_ context.Context, _ engine.Scope, _ *Sysctl, want Sysctl) error {
	return netns.Do(want.Netns, func() error {
		err := os.WriteFile(want.path(), []byte(want.value()+"\n"), 0)
		if errors.Is(err, fs.ErrNotExist) && want.missingInterface() != "" {
			return engine.Waiting.Errorf("there is no link %s", want.missingInterface())
		}
		return want.explain(err)
	})
}

func (handler) Delete(context.Context, engine.Scope, Sysctl) error { return nil }

func (p Sysctl) value() string { return strings.Join(strings.Fields(p.Value), " ") }

func (p Sysctl) path() string { return filepath.Join(root, slashed(p.Name)) }

func (p Sysctl) validate() error {
	switch path := slashed(p.Name); {
	case !fs.ValidPath(path):
		return engine.Invalid.Errorf("%q cannot name a parameter", p.Name)
	case p.Netns != netns.Host && !strings.HasPrefix(path, "net/"):
		return engine.Invalid.Errorf("%s is not a network parameter, so setting it in %s would change the whole host", p.Name, p.Netns)
	}
	return nil
}

// missingInterface names the interface for want of which the parameter is not
// there, as "eth0" in net/ipv4/conf/eth0/rp_filter.
func (p Sysctl) missingInterface() string {
	parts := strings.Split(slashed(p.Name), "/")
	if len(parts) != 5 || parts[2] != "conf" && parts[2] != "neigh" {
		return ""
	}
	exists := func(elem ...string) bool {
		_, err := os.Stat(filepath.Join(root, parts[0], parts[1], parts[2], filepath.Join(elem...)))
		return err == nil
	}
	if exists(parts[3]) || !exists("lo", parts[4]) {
		return ""
	}
	return parts[3]
}

func (p Sysctl) explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.EISDIR), errors.Is(err, unix.ENOTDIR):
		if p.Netns != netns.Host {
			return engine.Invalid.Errorf("the kernel has no parameter %s in a namespace", p.Name)
		}
		return engine.Invalid.Errorf("the kernel has no parameter %s", p.Name)
	case errors.Is(err, unix.EINVAL):
		return engine.Invalid.Errorf("the kernel refuses %q for %s", p.Value, p.Name)
	case errors.Is(err, fs.ErrPermission):
		return engine.Invalid.Errorf("the kernel does not let %s be managed here: %w", p.Name, err)
	}
	return err
}
