package serve

import (
	"bytes"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Tap relays the controllers' connections to MariaDB, and can end a controller
// at a chosen commit: just before the server gets it, or just after it has made it.
type Tap struct {
	server string

	mu      sync.Mutex
	ignored []string // a transaction that holds any of these texts is no step
	left    int      // half steps until the kill; 0 if none is due
	kill    func()
}

// TapPort is where a tap listens.
const TapPort = ":3307"

// StartTap stands before the server, at the same IP address.
func (s *Site) StartTap(ip string) *Tap {
	listener, err := net.Listen("tcp", ip+TapPort)
	s.Must(err)
	s.Cleanup(func() { _ = listener.Close() })
	t := &Tap{server: ip + ":3306", ignored: []string{"renewals", "liveness"}} // The lease and the hosts' records.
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

// Ignore makes no step of a transaction that holds the text.
func (t *Tap) Ignore(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ignored = append(t.ignored, text)
}

// Arm counts from 1: odd numbers are before a commit, and even ones after it. 0 disarms it.
func (t *Tap) Arm(halfSteps int, kill func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left, t.kill = halfSteps, kill
}

var writes = regexp.MustCompile(`INSERT INTO|REPLACE INTO|DELETE FROM`)

// strike reports whether the controller was to end at this commit, and now has.
// It holds the lock meanwhile, so that nobody disarms a kill that is under way.
func (t *Tap) strike(transaction []byte, intercept func(commit bool)) bool {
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

func (t *Tap) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", t.server)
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
