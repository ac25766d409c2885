package serve_test

import (
	"database/sql"
	"fmt"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// crashes kills a controller while it creates or deletes a load balancer, and
// checks what the next one makes of that. Another load balancer takes requests throughout.
type crashes struct {
	*serve.Controller
	witness      serve.Object
	host, stored string // with only the witness
}

func newCrashes(s *serve.Site) *crashes {
	c := &crashes{Controller: s.Serve("9876")}
	c.witness = c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(c.witness.URL())
	c.host, c.stored = s.Snapshot(), c.rows()
	return c
}

func embeddedStore(s *serve.Site) *sql.DB {
	store, err := sql.Open("sqlite", "file:/var/lib/plumbline/api/store.db?mode=rw&_pragma=busy_timeout(60000)")
	s.Must(err)
	s.Cleanup(func() { _ = store.Close() })
	return store
}

// rows lists the objects and addresses that the store has.
func (c *crashes) rows() string {
	const query = "SELECT id FROM loadbalancers UNION ALL SELECT id FROM objects UNION ALL SELECT address FROM addresses ORDER BY 1"
	if c.Database != nil {
		return c.Database.SQL("USE octavia; SELECT id FROM documents WHERE kind = 'claim' UNION ALL " + query)
	}
	store := embeddedStore(c.Site)
	defer store.Close()
	var rows string
	c.Must(store.QueryRow("SELECT group_concat(id) FROM (" + query + ")").Scan(&rows))
	return rows
}

// trigger sees to it that kill is called at some point, and returns what calls that off.
type trigger func(kill func()) (disarm func())

// interrupt makes a request, and reports whether the trigger came before all was done.
func (c *crashes) interrupt(arm trigger, method, path, body string, done func(serve.Object) bool) (acknowledged, killed bool) {
	process, dead := c.Process, make(chan struct{})
	disarm := arm(func() {
		_ = process.Kill()
		close(dead)
	})
	_, err := c.Call(method, path, body, nil)
	c.Eventually("the kill, or the end of the work", func() error {
		var all []serve.Object
		if _, err := c.Call("GET", serve.Root+"loadbalancers", "", &all); err == nil && !done(c.subject(all)) {
			return fmt.Errorf("there are %v", all)
		}
		return nil
	})
	disarm()
	select {
	case <-dead:
		c.AwaitKilled()
		c.Start()
		return err == nil, true
	default:
		c.Must(err)
		return true, false
	}
}

// subject is zero if there is only the witness.
func (c *crashes) subject(all []serve.Object) serve.Object {
	for _, lb := range all {
		if lb.ID != c.witness.ID {
			return lb
		}
	}
	return serve.Object{}
}

func (c *crashes) whileCreating(arm trigger) (killed bool) {
	acknowledged, killed := c.interrupt(arm, "POST", serve.Root+"loadbalancers", serve.Web(serve.BackMember), func(lb serve.Object) bool { return lb.Provisioning == "ACTIVE" })
	lb := c.subject(c.List(serve.Root + "loadbalancers"))
	c.Logf("creating: killed %t, acknowledged %t, stored %t", killed, acknowledged, lb.ID != "")
	if lb.ID != "" {
		c.Await(lb.Path(), "ACTIVE")
		c.AwaitAnswer(lb.URL(), "10.2.0.11")
		c.Delete(lb)
	} else if acknowledged {
		c.Fatal("an acknowledged creation is lost")
	}
	c.nothingLeaks()
	return killed
}

func (c *crashes) whileDeleting(arm trigger) (killed bool) {
	lb := c.Create(serve.Web(serve.BackMember))
	acknowledged, killed := c.interrupt(arm, "DELETE", lb.Path()+"?cascade=true", "", func(lb serve.Object) bool { return lb.ID == "" })
	undone := c.subject(c.List(serve.Root+"loadbalancers")).Provisioning == "ACTIVE"
	c.Logf("deleting: killed %t, acknowledged %t, undone %t", killed, acknowledged, undone)
	if undone && acknowledged {
		c.Fatal("an acknowledged deletion is lost")
	} else if undone {
		c.AwaitAnswer(lb.URL(), "10.2.0.11")
		c.Delete(lb)
	}
	c.Await(lb.Path(), "DELETED")
	c.nothingLeaks()
	return killed
}

func (c *crashes) nothingLeaks() {
	if c.Database != nil { // A claim may be another controller's, and so is left for two minutes.
		c.Database.SQL(`UPDATE octavia.documents SET document = JSON_SET(CONVERT(document USING utf8mb4), '$.made', '2020-01-01T00:00:00Z') WHERE kind = 'claim'`)
	}
	c.Eventually("the store to be as it was", func() error {
		if rows := c.rows(); rows != c.stored {
			return fmt.Errorf("it has %s\nand had %s", rows, c.stored)
		}
		return nil
	})
	c.AwaitSnapshot(c.host)
}

func TestKillBetweenCommits(t *testing.T) { checkKillsAtCommits(t, []int{4, 8}, []int{6}) }

// checkKillsAtCommits takes half steps, as [serve.Tap.Arm] does. A creation commits its
// claim, its VIP, its record, its amphora, its member port, and ACTIVE. A deletion commits its
// order, its amphora's retirement, the release of its addresses, and the end of its record.
func checkKillsAtCommits(t *testing.T, creating, deleting []int) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t).OnMariaDB("127.0.0.1" + serve.TapPort)
	tap := s.StartTap("127.0.0.1")
	c := newCrashes(s)
	tap.Ignore(c.witness.ID)
	at := func(halfStep int) trigger {
		return func(kill func()) func() {
			tap.Arm(halfStep, kill)
			return func() { tap.Arm(0, nil) }
		}
	}
	for _, halfStep := range creating {
		if !c.whileCreating(at(halfStep)) {
			t.Errorf("creation has no half step %d", halfStep)
		}
	}
	for _, halfStep := range deleting {
		if !c.whileDeleting(at(halfStep)) {
			t.Errorf("deletion has no half step %d", halfStep)
		}
	}
}
