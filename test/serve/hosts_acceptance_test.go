//go:build acceptance

package serve_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// A frozen leader's connections stay open. With -v it prints how soon the host has the next one's assignment.
func TestAcceptanceHostLeavesAFrozenLeader(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t).OnMariaDB("127.0.0.1:3306")
	both := []*serve.Controller{
		s.Prepare("9876", "--no-agent", "--listen-hosts", "127.0.0.1:9443"),
		s.Prepare("9877", "--no-agent", "--listen-hosts", "127.0.0.1:9444"),
	}
	for _, c := range both { // They start at once, and the host must find that they have one CA.
		c.Launch()
	}
	s.Eventually("both controllers", func() error {
		if strings.Count(both[0].Logged()+both[1].Logged(), "answering hosts") < 2 {
			return errors.New("one answers no hosts yet")
		}
		return nil
	})
	token := s.Write("token", s.Stdout(append([]string{"host", "invite", "lb1"}, s.Flags...)...))
	s.NewDaemon(nil, "lb1", "run", "--controller", "127.0.0.1:9443,127.0.0.1:9444", "--token-file", token).Launch()
	s.Says(0, "alive", append([]string{"host", "list"}, s.Flags...)...)
	lb := both[0].Create(serve.Web(serve.LANMember))
	stop := s.KeepAsking(lb.URL())

	for round := range 4 {
		leader, next := both[0], both[1]
		if strings.Contains(s.Database.SQL("SELECT document FROM octavia.documents WHERE kind = 'lease'"), ":9444") {
			leader, next = next, leader
		}
		began := time.Now()
		leader.Signal(syscall.SIGSTOP)
		// Only a host that follows the next leader can finish this change.
		next.Do(http.MethodPut, serve.Root+"listeners/"+lb.Listeners[0].ID, fmt.Sprintf(`{"listener": {"connection_limit": %d}}`, 1000+round))
		next.Await(lb.Path(), "ACTIVE")
		t.Log("the host has the next leader after", time.Since(began).Round(10*time.Millisecond))
		leader.Signal(syscall.SIGCONT)
	}
	stop()
	both[1].Delete(lb)
}
