package ovsdb

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/plumbline/plumbline/internal/lab"
)

// inLab is for tests that start their own servers. No goroutine may be left.
func inLab(t *testing.T, test func()) {
	t.Parallel()
	if lab.Isolate(t, "ovsdb-server", "ovsdb-tool", "ovsdb-client") {
		before := goleak.IgnoreCurrent()
		t.Cleanup(func() { goleak.VerifyNone(t, before) })
		test()
	}
}

func socket(server string) string { return "unix:/run/" + server + ".sock" }

func serve(t *testing.T, server, args string) {
	t.Helper()
	lab.Sh(t, fmt.Sprintf("cd /run; ovsdb-server --detach --no-chdir -vsyslog:off --pidfile=/run/%[1]s.pid --unixctl=/run/%[1]s.ctl --remote=p%s %s",
		server, socket(server), args))
}

func awaitConnected(t *testing.T, server string) {
	t.Helper()
	lab.Sh(t, "ovsdb-client --timeout=60 wait "+socket(server)+" Open_vSwitch connected")
}

// kill returns once the server can be started again.
func kill(t *testing.T, server string) {
	t.Helper()
	lab.Sh(t, "pid=$(cat /run/"+server+".pid); kill -KILL $pid; while [ -e /proc/$pid ]; do sleep 0.01; done")
}

func startCluster(t *testing.T, members ...string) Remote {
	t.Helper()
	var endpoints []string
	for i, member := range members {
		if i == 0 {
			lab.Sh(t, fmt.Sprintf("ovsdb-tool create-cluster /run/%[1]s.db /usr/share/openvswitch/vswitch.ovsschema unix:/run/%[1]s.raft", member))
		} else {
			lab.Sh(t, fmt.Sprintf("ovsdb-tool join-cluster /run/%[1]s.db Open_vSwitch unix:/run/%[1]s.raft unix:/run/%s.raft", member, members[0]))
		}
		serve(t, member, member+".db")
		awaitConnected(t, member)
		endpoints = append(endpoints, socket(member))
	}
	return Remote{Endpoints: strings.Join(endpoints, ",")}
}

func connect(t *testing.T, remote Remote, watch *Watch) *Client {
	t.Helper()
	c, err := New(remote, Database{"Open_vSwitch", []Row{queue{}}}, watch)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func serverOf(t *testing.T, c *Client) (server string) {
	t.Helper()
	lab.Eventually(t, "a session", func() error {
		s, err := c.connected(t.Context())
		if err == nil {
			server = strings.TrimSuffix(strings.TrimPrefix(s.endpoint, "unix:/run/"), ".sock")
		}
		return err
	})
	return server
}

// put outlasts an election, and adds one row however often it has to try.
func put(t *testing.T, c *Client, label string) {
	t.Helper()
	lab.Eventually(t, "a write", func() error {
		err := c.Transact(t.Context(), Forbid[queue](Equal("external_ids", labelled(label))), Insert("row", queue{ExternalIDs: labelled(label)}))
		if errors.Is(err, ErrUnmet) {
			return nil
		}
		return err
	})
}

func awaitRows(t *testing.T, c *Client, want int) {
	t.Helper()
	var rows []queue
	lab.Eventually(t, "a read", func() error { return c.Transact(t.Context(), Select(&rows)) })
	if len(rows) != want {
		t.Fatalf("there are %d rows, want %d", len(rows), want)
	}
}

func awaitFailure(t *testing.T, c *Client, want error) {
	t.Helper()
	lab.Eventually(t, want.Error(), func() error {
		err := c.Transact(t.Context())
		if err == nil || !strings.Contains(err.Error(), want.Error()) || errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the error is %w", err)
		}
		return nil
	})
}

func TestAClusterServesWhileItHasAMajority(t *testing.T) {
	inLab(t, func() {
		var interruptions, changes atomic.Int32
		c := connect(t, startCluster(t, "a", "b", "c"), &Watch{
			Tables:      []Row{queue{}},
			Interrupted: func() { interruptions.Add(1) },
			Changed: func(was, _ Row) {
				if was != nil {
					changes.Add(1)
				}
			},
		})
		put(t, c, "first")
		first := serverOf(t, c)
		kill(t, first)
		awaitRows(t, c, 1)
		put(t, c, "second")
		lab.Eventually(t, "a hint from another member", func() error {
			err := c.Transact(t.Context(), Set[queue]("external_ids", map[string]string{"label": "first", "salt": rand.Text()}, Includes("external_ids", labelled("first"))))
			if changes.Load() == 0 {
				return errors.Join(errors.New("none came"), err)
			}
			return nil
		})

		// Our member lives on alone. That must show without a call.
		last := serverOf(t, c)
		before := interruptions.Load()
		kill(t, strings.NewReplacer(first, "", last, "").Replace("abc"))
		lab.Eventually(t, "an interruption", func() error {
			if interruptions.Load() == before {
				return errors.New("none came")
			}
			return nil
		})
		awaitFailure(t, c, errCutOff)

		serve(t, first, first+".db")
		awaitRows(t, c, 2)
	})
}

func TestASilentRelayIsLeftForAnother(t *testing.T) {
	inLab(t, func() {
		source := startCluster(t, "source")
		for _, relay := range []string{"a", "b"} {
			serve(t, relay, "relay:Open_vSwitch:"+source.Endpoints)
			awaitConnected(t, relay)
		}
		relays := Remote{Endpoints: socket("a") + "," + socket("b")}
		c := connect(t, relays, nil)
		put(t, c, "first")
		frozen := serverOf(t, c)
		lab.Sh(t, "kill -STOP $(cat /run/"+frozen+".pid)")
		if n := count(t, c); n != 1 || serverOf(t, c) == frozen {
			t.Errorf("%d rows came from %s, and %s is frozen", n, serverOf(t, c), frozen)
		}

		fresh := connect(t, relays, nil)
		fresh.endpoints = []string{socket(frozen), socket(serverOf(t, c))}
		count(t, fresh)
	})
}

func TestOlderDataIsRefusedUnlessTheClusterIsNew(t *testing.T) {
	inLab(t, func() {
		c := connect(t, startCluster(t, "a"), nil)
		lab.Sh(t, "cp /run/a.db /run/old.db")
		for _, label := range []string{"1", "2", "3", "4"} {
			put(t, c, label)
		}
		kill(t, "a")
		serve(t, "a", "old.db")
		awaitFailure(t, c, errBehind)

		kill(t, "a")
		serve(t, "a", "a.db")
		awaitRows(t, c, 4)

		kill(t, "a")
		lab.Sh(t, "rm /run/a.db")
		startCluster(t, "a")
		awaitRows(t, c, 0)
	})
}
