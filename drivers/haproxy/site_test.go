package haproxy_test

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/state/model"
)

const (
	vip = "10.1.0.100"
	// patience is so long that only a real failure exhausts it.
	patience = 2 * time.Minute
)

// site is a lab in which the program runs the load balancer web. The lab's own
// namespace is on its bridge, as the clients 1 to 4 and the members a, b and c.
type site struct {
	dir     string
	ca      pki.Identity
	members map[string]*server
}

func newSite(t *testing.T) *site {
	lab.Sh(t, `ip link add lan address 02:00:00:00:00:01 type bridge; ip link set lan up
		for n in 1 2 3 4 11 12 13; do ip address add 10.1.0.$n/24 dev lan; ip address add fd00::$n/64 dev lan nodad; done`)
	s := &site{dir: t.TempDir(), ca: pki.NewCA(t, "Lab CA"), members: map[string]*server{}}
	for i, name := range []string{"a", "b", "c"} {
		s.members[name] = startServer(t, name, s.ca, fmt.Sprint("10.1.0.", 11+i), fmt.Sprint("fd00::", 11+i))
	}
	return s
}

func (s *site) write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *site) declare(t *testing.T, yaml string) {
	t.Helper()
	s.write(t, "web.yaml", yaml)
	lab.Sh(t, lab.Binary(t)+" reconcile -f "+s.dir+"/web.yaml")
}

func status(t *testing.T) model.LoadBalancerStatus {
	t.Helper()
	var all struct {
		LoadBalancers map[string]model.LoadBalancerStatus `json:"loadbalancers"`
	}
	must(t, json.Unmarshal([]byte(lab.Sh(t, lab.Binary(t)+" status -o json")), &all))
	return all.LoadBalancers["web"]
}

// awaitMembers takes the start of each member's status and reason, as in "ERROR it answered".
func awaitMembers(t *testing.T, pool string, want map[string]string) {
	t.Helper()
	lab.Eventually(t, "the members of "+pool, func() error {
		got := status(t).Pools[pool].Members
		if !maps.EqualFunc(got, want, func(m model.MemberStatus, start string) bool {
			return strings.HasPrefix(string(m.OperatingStatus)+" "+m.Reason, start)
		}) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

// request is sent on a connection of its own.
type request struct {
	port     int
	to, from string // default: the first VIP, and any address
	path     string
	header   http.Header
	tls      *tls.Config
}

type response struct {
	seen
	status int
	header http.Header
	proto  string
	tls    *tls.ConnectionState
}

func (r request) try() (got response, err error) {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(r.from)}}
	transport := &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: r.tls.Clone(), DisableKeepAlives: true, TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience}
	scheme := "http"
	if r.tls != nil {
		scheme, transport.ForceAttemptHTTP2 = "https", len(r.tls.NextProtos) > 1
	}
	out, err := http.NewRequest(http.MethodGet, scheme+"://"+net.JoinHostPort(cmp.Or(r.to, vip), fmt.Sprint(r.port))+r.path, http.NoBody)
	if err != nil {
		return got, err
	}
	maps.Copy(out.Header, r.header)
	out.Host = r.header.Get("Host")
	in, err := transport.RoundTrip(out)
	if err != nil {
		return got, err
	}
	defer in.Body.Close()
	got = response{status: in.StatusCode, header: in.Header, proto: in.Proto, tls: in.TLS}
	if in.StatusCode == http.StatusOK {
		err = json.NewDecoder(in.Body).Decode(&got.seen)
	}
	return got, err
}

func (r request) send(t *testing.T) response {
	t.Helper()
	got, err := r.try()
	must(t, err)
	return got
}

// tally counts the answers to so many requests, by member or else by status.
func (r request) tally(t *testing.T, times int) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for range times {
		got := r.send(t)
		counts[cmp.Or(got.Member, fmt.Sprint(got.status))]++
	}
	return counts
}

// awaitTally is for monitored pools, whose members a busy machine can take down for a moment.
func (r request) awaitTally(t *testing.T, want map[string]int) {
	t.Helper()
	times := 0
	for _, n := range want {
		times += n
	}
	lab.Eventually(t, "the answers", func() error {
		if got := r.tally(t, times); !maps.Equal(got, want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

// dial opens a connection to a TCP listener.
func dial(t *testing.T, port int) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", net.JoinHostPort(vip, fmt.Sprint(port)))
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// greeting reads the name that a member's echo port begins with.
func greeting(t *testing.T, conn net.Conn) string {
	t.Helper()
	name := make([]byte, 1)
	_, err := io.ReadFull(conn, name)
	must(t, err)
	return string(name)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
