//go:build acceptance

package serve_test

import (
	"errors"
	"os"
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

	edition := func() string { // of the leader that the host follows
		text, _ := os.ReadFile("/run/plumbline/api/assignment")
		version, _, _ := strings.Cut(string(text), ".")
		return version
	}
	for range 4 {
		leader, last := both[0], edition()
		if strings.Contains(s.Database.SQL("SELECT document FROM octavia.documents WHERE kind = 'lease'"), ":9444") {
			leader = both[1]
		}
		began := time.Now()
		leader.Signal(syscall.SIGSTOP)
		s.Eventually("the next leader's assignment", func() error {
			if edition() == last {
				return errors.New("the host has the last one's")
			}
			return nil
		})
		t.Log("the host has the next leader after", time.Since(began).Round(10*time.Millisecond))
		leader.Signal(syscall.SIGCONT)
	}
	stop()
	both[1].Delete(lb)
}
