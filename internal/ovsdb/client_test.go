package ovsdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// queue is a root table, and modelled in part.
type queue struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (queue) Table() string { return "Queue" }

func labelled(label string) map[string]string { return map[string]string{"label": label} }

// withClient also checks that the client prints nothing and leaves no goroutine.
func withClient(t *testing.T, watch *Watch, test func(*lab.OVS, *Client)) {
	t.Parallel()
	if !lab.Isolate(t, "ovsdb-server") {
		return
	}
	ovs := lab.StartOVS(t)
	printed, err := os.Create(t.TempDir() + "/stderr")
	if err != nil {
		t.Fatal(err)
	}
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = printed

	before := goleak.IgnoreCurrent()
	c, err := New(Remote{Endpoints: "unix:/run/openvswitch/db.sock"}, Database{"Open_vSwitch", []Row{queue{}}}, watch)
	if err != nil {
		t.Fatal(err)
	}
	test(ovs, c)
	c.Close()
	if err := c.Transact(t.Context()); err == nil {
		t.Error("a closed client still works")
	}
	ovs.Stop()
	goleak.VerifyNone(t, before)
	if text := lab.Sh(t, "cat "+printed.Name()); text != "" {
		t.Errorf("the client printed:\n%s", text)
	}
}

func count(t *testing.T, c *Client) int {
	t.Helper()
	var rows []queue
	if err := c.Transact(t.Context(), Select(&rows)); err != nil {
		t.Fatal(err)
	}
	return len(rows)
}

func TestOnlyOneGuardedInsertWins(t *testing.T) {
	withClient(t, nil, func(_ *lab.OVS, c *Client) {
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				err := c.Transact(t.Context(), Forbid[queue](Equal("external_ids", labelled("a"))), Insert("row", queue{ExternalIDs: labelled("a")}))
				if err != nil && !errors.Is(err, ErrUnmet) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if n := count(t, c); n != 1 {
			t.Errorf("there are %d rows", n)
		}
	})
}

func TestARefusedOperationFailsTheWhole(t *testing.T) {
	withClient(t, nil, func(_ *lab.OVS, c *Client) {
		for _, bad := range []Op{
			Set[queue]("dscp", new(99), Includes("external_ids", labelled("a"))),
			Set[queue]("no_such_column", 1),
			Require[queue](Equal("external_ids", labelled("b"))),
		} {
			if err := c.Transact(t.Context(), Insert("row", queue{ExternalIDs: labelled("a")}), bad); err == nil || count(t, c) != 0 {
				t.Errorf("the error is %v, and there are %d rows", err, count(t, c))
			}
		}
	})
}

func TestTheNextCallRecoversFromARestart(t *testing.T) {
	withClient(t, nil, func(ovs *lab.OVS, c *Client) {
		if err := c.Transact(t.Context(), Insert("row", queue{ExternalIDs: labelled("a")})); err != nil {
			t.Fatal(err)
		}
		ovs.Stop()
		if err := c.Transact(t.Context()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("without a server: %v", err)
		}
		ovs.Start()
		count(t, c)
		ovs.Restart()
		if n := count(t, c); n != 1 {
			t.Errorf("there are %d rows", n)
		}
	})
}

func TestAFrozenServerIsGivenUpOn(t *testing.T) {
	withClient(t, nil, func(_ *lab.OVS, c *Client) {
		count(t, c)
		lab.Sh(t, "kill -STOP $(cat /run/openvswitch/ovsdb-server.pid)")
		impatient, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		if err := c.Transact(impatient); !errors.Is(err, context.DeadlineExceeded) || c.session.ended.Err() != nil {
			t.Errorf("one caller's deadline must not end the session: %v", err)
		}
		if err := c.Transact(t.Context()); !errors.Is(err, errSilent) {
			t.Errorf("with a frozen server: %v", err)
		}
		lab.Sh(t, "kill -CONT $(cat /run/openvswitch/ovsdb-server.pid)")
		count(t, c)
	})
}

func TestAWatchSurvivesUnmodelledColumnsAndRestarts(t *testing.T) {
	var labels sync.Map
	watch := &Watch{Tables: []Row{queue{}}, Interrupted: func() {}, Changed: func(_, is Row) {
		if row, exists := is.(queue); exists {
			labels.Store(row.ExternalIDs["label"], true)
		}
	}}
	withClient(t, watch, func(ovs *lab.OVS, c *Client) {
		row := strings.TrimSpace(lab.Sh(t, "ovs-vsctl create Queue dscp=1"))
		for i, label := range []string{"before", "after"} {
			count(t, c)
			lab.Sh(t, fmt.Sprintf("ovs-vsctl set Queue %s dscp=%d external_ids:label=%s", row, i+2, label))
			lab.Eventually(t, "a hint", func() error {
				if _, told := labels.Load(label); !told {
					return errors.New("none has the label " + label)
				}
				return nil
			})
			ovs.Restart()
		}
	})
}
