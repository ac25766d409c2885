package store

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/oslo/db"
)

func TestMain(m *testing.M) { lab.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, o Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func tree(project string, members int) *record.LoadBalancer {
	pool := &record.Pool{Object: record.NewObject()}
	for range members {
		pool.Members = append(pool.Members, &record.Member{Object: record.NewObject()})
	}
	return &record.LoadBalancer{Object: record.NewObject(), ProjectID: project, Pools: []*record.Pool{pool}}
}

var checks = map[string]func(*testing.T, Options){
	"trees": checkTrees, "turns": checkTurns, "claims": checkClaims, "keys": checkKeys, "newer": checkNewerSchema, "lease": checkLease,
	"readers": checkReaders,
}

func TestSQLite(t *testing.T) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(t, Options{Path: filepath.Join(t.TempDir(), "a b?%", "store.db")}) })
	}
}

func TestMariaDB(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	server := lab.StartMariaDB(t)
	fresh := func(name string) Options {
		server.SQL("CREATE DATABASE `" + name + "`")
		return Options{Server: db.Database{Network: "unix", Address: lab.MariaDBSocket, Name: name, User: "root"}}
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(t, fresh(name)) })
	}
	t.Run("a migration that was cut short", func(t *testing.T) {
		o := fresh("cut")
		open(t, o)
		server.SQL("USE cut; DROP TABLE documents; DELETE FROM plumbline_schema WHERE version_id > 0")
		checkKeys(t, o)
	})
	t.Run("a writer that stands still", func(t *testing.T) {
		o := fresh("still")
		frozen, other := open(t, o), open(t, o)
		err := frozen.Update(t.Context(), func(*Tx) error {
			_, err := other.TakeLease(t.Context(), Lease{}, "other", "")
			must(t, err)
			return nil
		})
		if !errors.Is(err, ErrUnavailable) {
			t.Errorf("its write: %v", err)
		}
	})
	t.Run("away at the start", func(t *testing.T) {
		o := fresh("late")
		server.Stop()
		s := open(t, o)
		list := func(tx *Tx) error { _, err := tx.LoadBalancers(""); return err }
		if err := s.View(t.Context(), list); !errors.Is(err, ErrUnavailable) {
			t.Errorf("with the server away: %v", err)
		}
		server.Start()
		must(t, s.View(t.Context(), list))
	})
}

func checkTrees(t *testing.T, o Options) {
	s, lb := open(t, o), tree("a", 2*batch+1)
	lb.Name = "caf\u00e9 \U0001F600 '\"\\\x00"
	put := func(lb *record.LoadBalancer) error {
		return s.Update(t.Context(), func(tx *Tx) error { return tx.Put(lb) })
	}
	must(t, put(lb))
	must(t, put(tree("b", 1)))
	dropped := lb.Pools[0].Members[0]
	lb.Pools[0].Members = lb.Pools[0].Members[batch+1:]
	must(t, put(lb))
	refused := errors.New("refused")
	if err := s.Update(t.Context(), func(tx *Tx) error { must(t, tx.Delete(lb.ID)); return refused }); !errors.Is(err, refused) {
		t.Errorf("a refusal came back as %v", err)
	}

	must(t, open(t, o).Update(t.Context(), func(tx *Tx) error {
		got, err := tx.Holder(lb.Pools[0].Members[0].ID)
		if diff := cmp.Diff(lb, got, cmp.Comparer(func(a, b netip.Addr) bool { return a == b })); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
		if _, err := tx.Holder(dropped.ID); !errors.Is(err, ErrNotFound) {
			t.Errorf("a dropped member: %v", err)
		}
		if n, err := tx.Count("a", record.KindMember); n != batch {
			t.Errorf("%d members: %v", n, err)
		}
		must(t, tx.Delete(lb.ID))
		if n, err := tx.Count("a", record.KindMember); n != 0 {
			t.Errorf("%d members are left: %v", n, err)
		}
		if left, err := tx.LoadBalancers(""); len(left) != 1 || left[0].ProjectID != "b" {
			t.Errorf("left are %v: %v", left, err)
		}
		return nil
	}))
}

// checkTurns has two controllers migrate at once, and then fill a quota.
func checkTurns(t *testing.T, o Options) {
	const quota = 15
	if o.Path != "" {
		open(t, o) // A file has only one controller to make it.
	}
	var all errgroup.Group
	for range 2 {
		all.Go(func() error {
			s, err := Open(t.Context(), o)
			if err != nil {
				return err
			}
			defer s.Close()
			var writers errgroup.Group
			for range quota {
				writers.Go(func() error {
					return s.Update(t.Context(), func(tx *Tx) error {
						if n, err := tx.Count("a", record.KindLoadBalancer); err != nil || n >= quota {
							return err
						}
						return tx.Put(tree("a", 1))
					})
				})
			}
			return writers.Wait()
		})
	}
	must(t, all.Wait())
	must(t, open(t, o).View(t.Context(), func(tx *Tx) error {
		if ticks, err := tx.Ticks(); err != nil || len(ticks) != quota {
			return errors.Join(err, fmt.Errorf("%d load balancers under a quota of %d", len(ticks), quota))
		}
		return nil
	}))
}

func checkClaims(t *testing.T, o Options) {
	s := open(t, o)
	redeem := func(id string) error { return s.Update(t.Context(), func(tx *Tx) error { return tx.Redeem(id) }) }
	must(t, s.Claim(t.Context(), "kept"))
	must(t, s.Claim(t.Context(), "dropped"))
	must(t, redeem("kept"))
	s.Abandon(t.Context(), "kept")
	s.Abandon(t.Context(), "dropped")
	if err := redeem("dropped"); !errors.Is(err, ErrUnavailable) {
		t.Errorf("an abandoned claim: %v", err)
	}
	must(t, s.View(t.Context(), func(tx *Tx) error {
		claims, err := tx.Claims().List()
		if len(claims) != 1 || claims[0].ID != "dropped" {
			t.Errorf("the claims are %v", claims)
		}
		return err
	}))
}

// checkKeys uses projects that a collation or a type's affinity would take for one.
func checkKeys(t *testing.T, o Options) {
	projects := []string{"p", "P", "p ", "10", "010", "1e1", "' OR ''='", strings.Repeat("\U0001F600", 255)}
	must(t, open(t, o).Update(t.Context(), func(tx *Tx) error {
		for _, project := range projects {
			must(t, tx.Put(tree(project, 0)))
			must(t, tx.Quotas().Put(project, record.Quota{ProjectID: project}))
		}
		for _, project := range projects {
			trees, err := tx.LoadBalancers(project)
			must(t, err)
			if quota, err := tx.Quotas().Get(project); len(trees) != 1 || quota.ProjectID != project {
				t.Errorf("project %q has %d load balancers, and the quota of %q: %v", project, len(trees), quota.ProjectID, err)
			}
		}
		return nil
	}))
}

func checkNewerSchema(t *testing.T, o Options) {
	running := open(t, o)
	must(t, running.Update(t.Context(), func(tx *Tx) error {
		return tx.exec("INSERT INTO plumbline_schema (version_id, is_applied) VALUES (9999, 1)")
	}))
	if err := running.Claim(t.Context(), "a"); !errors.Is(err, ErrNewerSchema) {
		t.Errorf("a write under a newer schema: %v", err)
	}
	if _, err := Open(t.Context(), o); !errors.Is(err, ErrNewerSchema) || !strings.Contains(err.Error(), "9999") {
		t.Errorf("a newer schema: %v", err)
	}
}

func TestAFileThatHasGoneTakesNoWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	s := open(t, Options{Path: path})
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
	must(t, os.Remove(path))
	if err := s.Claim(t.Context(), "a"); !errors.Is(err, ErrUnavailable) {
		t.Errorf("with the file gone: %v", err)
	}
}

func TestAFileThatIsNoStoreIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	must(t, os.WriteFile(path, []byte(strings.Repeat("version: 1\n", 100)), 0o600))
	if _, err := Open(t.Context(), Options{Path: path}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func checkLease(t *testing.T, o Options) {
	a, b, ctx := open(t, o), open(t, o), t.Context()
	read := func() (lease Lease) {
		must(t, b.View(ctx, func(tx *Tx) (err error) { lease, err = tx.Lease(); return err }))
		return lease
	}
	deposed := func(what string, err error) {
		if !errors.Is(err, ErrDeposed) {
			t.Errorf("%s: %v", what, err)
		}
	}
	nothing := func(*Tx) error { return nil }
	first, err := a.TakeLease(ctx, read(), "a", "")
	must(t, err)
	must(t, a.Update(Under(ctx, first), nothing))
	seen := read()
	must(t, a.RenewLease(ctx, first))
	_, err = b.TakeLease(ctx, seen, "b", "")
	deposed("taking a lease that has been renewed since", err)

	second, err := b.TakeLease(ctx, read(), "b", "")
	must(t, err)
	deposed("a write of the last term", a.Update(Under(ctx, first), nothing))
	deposed("its renewal", a.RenewLease(ctx, first))
	deposed("its release", a.ReleaseLease(ctx, first))
	must(t, a.Update(ctx, nothing))
	must(t, b.ReleaseLease(ctx, second))
	deposed("a write after the release", b.Update(Under(ctx, second), nothing))
}

// checkReaders has more slow readers than there are connections. They must not cost a leader its lease.
func checkReaders(t *testing.T, o Options) {
	s := open(t, o)
	term, err := s.TakeLease(t.Context(), Lease{}, "first", "")
	must(t, err)
	var slow errgroup.Group
	reading, done := make(chan struct{}, 2*connections), make(chan struct{})
	defer func() { close(done); must(t, slow.Wait()) }()
	for range cap(reading) {
		slow.Go(func() error {
			return s.View(t.Context(), func(*Tx) error {
				reading <- struct{}{}
				<-done
				return nil
			})
		})
	}
	for range readers {
		<-reading
	}
	for range 3 {
		must(t, s.RenewLease(t.Context(), term))
		must(t, s.Update(t.Context(), func(*Tx) error { return nil }))
	}
}
