package haproxy_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// TestTraffic declares testdata/traffic.yaml to the program, and then uses each of its listeners.
func TestTraffic(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "ip", "ping") {
		return
	}
	s := newSite(t)
	clients := s.writeCertificates(t)
	yaml, err := os.ReadFile("testdata/traffic.yaml")
	must(t, err)
	s.declare(t, strings.Replace(string(yaml), "RULES", rulePolicies(t), 1))
	for _, to := range []string{vip, "fd00::100"} {
		lab.Eventually(t, "an answer", func() error {
			_, err := request{port: 80, to: to}.try()
			return err
		})
	}

	t.Run("protocols", s.protocols)
	t.Run("algorithms", algorithms)
	t.Run("persistence", persistence)
	t.Run("limits", limits)
	t.Run("headers", forwardedHeaders)
	t.Run("policies", policies)
	t.Run("rules", clients.rules)
	t.Run("termination", clients.termination)
	t.Run("negotiation", clients.negotiation)
	t.Run("client-certificates", clients.certificates)
	t.Run("reencryption", clients.reencryption)
	t.Run("monitors", s.monitors)
	t.Run("backups", s.backups)
	t.Run("statistics", statistics)
}

func (s *site) protocols(t *testing.T) {
	equal(t, "HTTP", request{port: 80}.tally(t, 4), map[string]int{"a": 2, "b": 2})
	equal(t, "the additional VIP", request{port: 80, to: "fd00::100"}.tally(t, 2), map[string]int{"a": 1, "b": 1})
	equal(t, "an IPv6 member", request{port: 105}.send(t).Member, "c")

	conn := dial(t, 100)
	_, err := io.WriteString(conn, "!")
	must(t, err)
	equal(t, "TCP", greeting(t, conn)+greeting(t, conn), "a!")
	equal(t, "a TCP listener's HTTP pool", len(request{port: 101}.send(t).header["Set-Cookie"]), 1)

	passed := request{port: 102, tls: &tls.Config{RootCAs: s.ca.Pool(), ServerName: "a.example"}}.send(t)
	equal(t, "HTTPS", passed.tls.PeerCertificates[0].Subject.CommonName, "member a")
	for _, from := range []string{"10.1.0.2", "10.1.0.3"} {
		equal(t, "PROXY", request{port: 103, from: from}.send(t).Proxy, "v1 "+from)
		equal(t, "PROXYV2", request{port: 104, from: from}.send(t).Proxy, "v2 "+from+" ")
	}

	equal(t, "no pool", request{port: 106}.send(t).status, 503)
	equal(t, "a disabled pool", request{port: 108}.send(t).status, 503)
	if _, err := (request{port: 107}).try(); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a disabled listener: got %v", err)
	}
}

func algorithms(t *testing.T) {
	equal(t, "weights 3, 1 and 0", request{port: 200}.tally(t, 16), map[string]int{"a": 12, "b": 4})

	// In turn, every other connection would go to the busy member.
	busy := greeting(t, dial(t, 201))
	for range 3 {
		conn := dial(t, 201)
		if greeting(t, conn) == busy {
			t.Error("LEAST_CONNECTIONS chose the member that has one")
		}
		must(t, conn.Close())
		awaitListener(t, "least", func(l model.ListenerStatus) bool { return l.Stats.ActiveConnections == 1 })
	}

	chosen := map[string]bool{}
	for n := 1; n <= 4; n++ {
		for to, from := range map[string]string{vip: fmt.Sprint("10.1.0.", n), "fd00::100": fmt.Sprint("fd00::", n)} {
			chosen[onlyMember(t, request{port: 202, to: to, from: from}, 4)] = true
		}
	}
	equal(t, "members that SOURCE_IP uses", len(chosen), 2)

	clear(chosen)
	for port := 2000; port < 2016; port += 2 {
		var members string
		for range 2 {
			conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP("10.1.0.1"), Port: port}}).Dial("tcp", vip+":207")
			must(t, err)
			members += greeting(t, conn)
			must(t, conn.(*net.TCPConn).SetLinger(0))
			must(t, conn.Close())
		}
		chosen[members] = true
	}
	equal(t, "SOURCE_IP_PORT, twice from each port", chosen, map[string]bool{"aa": true, "bb": true})
}

func onlyMember(t *testing.T, r request, times int) (member string) {
	t.Helper()
	counts := r.tally(t, times)
	for member = range counts {
		if counts[member] != times {
			t.Errorf("%+v reached %v", r, counts)
		}
	}
	return member
}

func awaitListener(t *testing.T, id string, holds func(model.ListenerStatus) bool) {
	t.Helper()
	lab.Eventually(t, "the listener "+id, func() error {
		if l := status(t).Listeners[id]; l.Stats == nil || !holds(l) {
			return fmt.Errorf("got %s and %+v", l.OperatingStatus, l.Stats)
		}
		return nil
	})
}

func persistence(t *testing.T) {
	// IPv6 clients are Octavia's bug 2027934.
	for to, from := range map[string]string{vip: "10.1.0.", "fd00::100": "fd00::"} {
		if onlyMember(t, request{port: 203, to: to, from: from + "1"}, 20) == onlyMember(t, request{port: 203, to: to, from: from + "2"}, 20) {
			t.Errorf("SOURCE_IP takes %s1 and %[1]s2 for one client", from)
		}
	}

	for name, r := range map[string]request{"SRV": {port: 204}, "SRV_cookie2": {port: 204, path: "/other"}, "session": {port: 205, path: "/login"}} {
		first, second := r.send(t), r.send(t)
		equal(t, name+" without a cookie", first.Member != second.Member, true)
		for _, login := range []response{first, second} {
			cookie, err := http.ParseSetCookie(login.header.Get("Set-Cookie"))
			must(t, err)
			again := request{port: r.port, path: strings.TrimSuffix(r.path, "/login"), header: http.Header{"Cookie": {"x=y; " + name + "=" + cookie.Value}}}
			equal(t, "the cookie's name", cookie.Name, name)
			equal(t, name, onlyMember(t, again, 4), login.Member)
		}
	}
}

func limits(t *testing.T) {
	// This address embeds 10.1.0.2, as 6to4 does.
	lab.Sh(t, "ip address add 2002:a01:2::1/128 dev lan nodad; ip -n amphora-web-1 route add 2002::/16 via fd00::1")
	for _, c := range []struct {
		port     int
		to, from string
		allowed  bool
	}{
		{400, vip, "10.1.0.2", true},
		{400, vip, "10.1.0.4", false},
		{400, "fd00::100", "fd00::2", false},
		{400, "fd00::100", "2002:a01:2::1", false},
		{401, "fd00::100", "2002:a01:2::1", true},
		{401, vip, "10.1.0.2", false},
	} {
		if _, err := (request{port: c.port, to: c.to, from: c.from}).try(); (err == nil) != c.allowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}

	first, second, third := dial(t, 402), dial(t, 402), dial(t, 402)
	greeting(t, first)
	greeting(t, second)
	awaitListener(t, "limited", func(l model.ListenerStatus) bool {
		return l.OperatingStatus == model.OperatingDegraded && l.Stats.TotalConnections == 2
	})
	must(t, first.Close())
	greeting(t, third)

	began := time.Now()
	_, _ = io.ReadAll(dial(t, 403))
	equal(t, "a member that does not answer", request{port: 404, path: "/hang"}.send(t).status, 504)
	equal(t, "a member that does not accept", request{port: 405}.send(t).status, 503)
	if time.Since(began) >= model.DefaultTimeouts().ClientData {
		t.Error("an idle client or a silent member was given the default time")
	}
}

func statistics(t *testing.T) {
	const good, bad = "GET / HTTP/1.0\r\n\r\n", "\x00\r\n\r\n"
	for _, text := range []string{good, good, bad} {
		conn := dial(t, 406)
		_, err := io.WriteString(conn, text)
		must(t, err)
		_, _ = io.ReadAll(conn)
		must(t, conn.Close())
	}
	awaitListener(t, "counted", func(l model.ListenerStatus) bool {
		s := l.Stats
		return l.OperatingStatus == model.OperatingOnline && s.TotalConnections == 3 && s.ActiveConnections == 0 && s.RequestErrors == 1 &&
			s.BytesIn > 0 && s.BytesOut > s.BytesIn
	})
}
