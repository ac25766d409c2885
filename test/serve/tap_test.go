package serve_test

import (
	"bytes"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/lab/serve"
)

// tap relays the controllers' connections to MariaDB, and can end a controller
// at a chosen commit: just before the server gets it, or just after it has made it.
type tap struct {
	mu      sync.Mutex
	ignored []string // a transaction that holds any of these texts is no step
	left    int      // half steps until the kill; 0 if none is due
	kill    func()
}

const tapAddress = "127.0.0.1:3307"

func startTap(s *serve.Site) *tap {
	listener, err := net.Listen("tcp", tapAddress)
	s.Must(err)
	s.Cleanup(func() { _ = listener.Close() })
	t := &tap{ignored: []string{`"renewals":`, `"liveness":`}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go t.relay(client)
		}
	}()
	return t
}

func (t *tap) ignore(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ignored = append(t.ignored, text)
}

// arm counts from 1: odd numbers are before a commit, and even ones after it.
func (t *tap) arm(halfSteps int, kill func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left, t.kill = halfSteps, kill
}

var writes = regexp.MustCompile(`INSERT INTO|REPLACE INTO|DELETE FROM`)

// strike reports whether the controller was to end at this commit, and now has.
// It holds the lock meanwhile, so that nobody disarms a kill that is under way.
func (t *tap) strike(transaction []byte, intercept func(commit bool)) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	ignored := slices.ContainsFunc(t.ignored, func(text string) bool { return bytes.Contains(transaction, []byte(text)) })
	if t.left == 0 || ignored || !writes.Match(transaction) {
		return false
	} else if t.left > 2 {
		t.left -= 2
		return false
	}
	intercept(t.left == 2)
	t.left = 0
	t.kill()
	return true
}

func (t *tap) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", "127.0.0.1:3306")
	if err != nil {
		return
	}
	defer server.Close()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = io.Copy(client, server)
	}()
	var transaction []byte
	for {
		packet := make([]byte, 4) // its length in three bytes, and its number
		if _, err := io.ReadFull(client, packet); err != nil {
			return
		}
		packet = append(packet, make([]byte, int(packet[0])|int(packet[1])<<8|int(packet[2])<<16)...)
		if _, err := io.ReadFull(client, packet[4:]); err != nil {
			return
		}
		intercept := func(commit bool) {
			_ = server.SetReadDeadline(time.Now()) // The controller gets no answer.
			if <-answered; commit {
				_ = server.SetReadDeadline(time.Time{})
				_, _ = server.Write(packet)
				_, _ = server.Read(packet)
			}
		}
		if query := string(packet[4:]); strings.HasPrefix(query, "\x03START TRANSACTION") {
			transaction = nil
		} else if query == "\x03COMMIT" && t.strike(transaction, intercept) {
			return
		}
		transaction = append(transaction, packet...)
		if _, err := server.Write(packet); err != nil {
			return
		}
	}
}
