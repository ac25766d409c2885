package haproxy_test

import (
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

func (s *site) monitors(t *testing.T) {
	for i, c := range []struct {
		pool     string
		members  map[string]string
		status   model.OperatingStatus
		answerer string
	}{
		{"by-http", map[string]string{"a": "ONLINE", "b": "ERROR", "c": "DRAINING", "d": "OFFLINE"}, "DEGRADED", "a"},
		{"by-https", map[string]string{"a": "ONLINE", "b": "ERROR the TLS handshake failed"}, "DEGRADED", "a"},
		{"by-tcp", map[string]string{"a": "ONLINE", "b": "ERROR the connection was refused"}, "DEGRADED", "a"},
		{"by-hello", map[string]string{"a": "ONLINE", "b": "ERROR the TLS handshake failed"}, "DEGRADED", "a"},
		{"by-ping", map[string]string{"a": "ONLINE", "b": "ERROR it does not answer pings", "c": "DRAINING"}, "DEGRADED", "a"},
		// A check at a monitor address has no PROXY header, which that port wants.
		{"by-proxy", map[string]string{"a": "ONLINE", "b": "ERROR"}, "DEGRADED", "a"},
		{"by-h2", map[string]string{"a": "ONLINE", "b": "ERROR the TLS handshake failed"}, "DEGRADED", "a"},
		{"by-code", map[string]string{"a": "ONLINE"}, "ONLINE", "a"},
		{"by-hang", map[string]string{"a": "ERROR it did not answer in time"}, "ERROR", "503"},
		{"unchecked", map[string]string{"a": "NO_MONITOR"}, "ONLINE", "a"},
	} {
		awaitMembers(t, c.pool, c.members)
		request{port: 300 + i}.awaitTally(t, map[string]int{c.answerer: 4})
		lab.Eventually(t, "the status of "+c.pool, func() error {
			if got := status(t).Pools[c.pool].OperatingStatus; got != c.status {
				return fmt.Errorf("got %s, want %s", got, c.status)
			}
			return nil
		})
	}

	// The first is Octavia's bug 2119489.
	for path, want := range map[string]string{
		"/check?a=%20&b='$c'": `HEAD HTTP/1.1, Host "a.example", SNI ""`,
		"/secure":             `GET HTTP/1.1, Host "a.example:8443", SNI "a.example"`,
		"/status/202":         `GET HTTP/1.0, Host "", SNI ""`,
		"/h2":                 `GET HTTP/2.0, Host "", SNI ""`,
	} {
		stored, _ := s.members["a"].requests.Load(path)
		check, _ := stored.(seen)
		equal(t, "the check of "+path, fmt.Sprintf("%s %s, Host %q, SNI %q", check.Method, check.Proto, check.Host, check.SNI), want)
	}
}

func (s *site) backups(t *testing.T) {
	backed := request{port: 206}
	backed.awaitTally(t, map[string]int{"a": 4})

	s.members["a"].sick.Store(true)
	awaitMembers(t, "backed", map[string]string{"a": "ERROR it answered with status 503", "b": "ONLINE", "c": "ONLINE"})
	backed.awaitTally(t, map[string]int{"b": 2, "c": 2})

	s.members["a"].sick.Store(false)
	awaitMembers(t, "backed", map[string]string{"a": "ONLINE", "b": "ONLINE", "c": "ONLINE"})
	backed.awaitTally(t, map[string]int{"a": 4})
}
