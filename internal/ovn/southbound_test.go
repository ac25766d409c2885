package ovn

import (
	"errors"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

func TestMain(m *testing.M) { lab.Main(m) }

var (
	labChassis    = Chassis{Name: lab.OVNChassis, Hostname: lab.OVNHostname}
	labSouthbound = ovsdb.Remote{Endpoints: lab.OVNSouthbound}
)

func withOVN(t *testing.T, test func(*lab.OVN)) {
	t.Parallel()
	if lab.Isolate(t) {
		test(lab.StartOVN(t))
	}
}

func southbound(t *testing.T, remote ovsdb.Remote, hints *Hints) *Southbound {
	t.Helper()
	sb, err := NewSouthbound(remote, hints)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sb.Close)
	return sb
}

// inbox holds what has come and was not yet awaited.
type inbox struct{ sync.Map }

func (i *inbox) put(what string) { i.Store(what, true) }

func (i *inbox) await(t *testing.T, what string) {
	t.Helper()
	lab.Eventually(t, "news of "+what, func() error {
		if _, came := i.LoadAndDelete(what); !came {
			return errors.New("none came")
		}
		return nil
	})
}
