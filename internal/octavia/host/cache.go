package host

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// cache keeps the last assignment, with its secrets, for an agent that starts while
// no leader answers. It ends with the boot, so that no VIP which has moved comes back.
type cache struct {
	instance   string
	log        *slog.Logger
	sent, last *hostapi.Assignment
	written    *hostapi.Assignment // what the file has, or nil
	read       bool
}

func cachePath(instance string) string { return rundir.Instance(instance, "assignment") }

// Forget is for whoever else changes an instance's load balancers, and holds its lock.
func Forget(instance string) error { return rundir.Remove(cachePath(instance)) }

// keep returns the assignment that is in force, now that a leader has sent one.
func (c *cache) keep(sent *hostapi.Assignment) *hostapi.Assignment {
	if sent == c.sent {
		return c.last
	}
	c.sent, c.last = sent, completed(sent, c.recall())
	if sameIntent(c.last, c.written) {
		return c.last
	}
	c.written = c.last
	if err := c.write(c.last); err != nil { // An outdated one is worse than none.
		c.written = nil
		c.log.Warn("after a restart, nothing will be repaired until a leader answers", "error", errors.Join(err, Forget(c.instance)))
	}
	return c.last
}

// completed takes from the last assignment the load balancers that the next cannot describe.
func completed(next, last *hostapi.Assignment) *hostapi.Assignment {
	if last == nil || len(next.Unknown) == 0 {
		return next
	}
	a := *next
	a.LoadBalancers, a.Unknown = slices.Clone(a.LoadBalancers), maps.Clone(a.Unknown)
	for _, lb := range last.LoadBalancers {
		if _, unknown := a.Unknown[lb.ID]; unknown {
			a.LoadBalancers = append(a.LoadBalancers, lb)
			delete(a.Unknown, lb.ID)
		}
	}
	slices.SortFunc(a.LoadBalancers, func(x, y model.LoadBalancer) int { return cmp.Compare(x.ID, y.ID) })
	return &a
}

func (c *cache) write(a *hostapi.Assignment) error {
	if len(a.LoadBalancers)+len(a.Spares)+len(a.Remove)+len(a.Leave)+len(a.Clear) == 0 {
		return Forget(c.instance)
	}
	kept := intentOf(a)
	kept.Version = a.Version
	text, err := kept.Encode()
	if err != nil {
		return err
	}
	return rundir.Write(c.instance, cachePath(c.instance), text, 0o600)
}

// recall returns nil if there is none. What it returns has no version, since
// the next leader may have another store.
func (c *cache) recall() *hostapi.Assignment {
	if c.read {
		return c.last
	}
	c.read = true
	text, err := os.ReadFile(cachePath(c.instance))
	if err == nil {
		c.last, err = hostapi.Decode(text)
	}
	if err == nil {
		c.last.Version = ""
	} else if !errors.Is(err, fs.ErrNotExist) {
		c.log.Warn("the last assignment cannot be read, so nothing is repaired until a leader answers", "error", err)
	}
	return c.last
}
