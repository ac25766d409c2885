package metadata_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// TestRequests follows a request from a guest to Nova and back.
func TestRequests(t *testing.T) {
	h := newHost(t, "openssl")
	if h == nil {
		return
	}
	red, blue := h.network(), h.network()
	a, b, neighbour := h.boot(red, "10.0.0.5", "fd00::5"), h.boot(blue, "10.0.0.5"), h.boot(red, "10.0.0.6")
	h.start()

	h.step("one address on two networks", func() { h.knows(a, b, neighbour, a.overIPv6()) })
	h.step("no header of the guest's", func() { testHeaders(h, a, b) })
	h.step("a neighbour's addresses", func() { testBorrowing(h, red, a) })
	h.step("answers", func() { testAnswers(h, a) })
	h.step("only metadata", func() { testOnlyMetadata(h, a, red) })
	h.step("one guest cannot starve another", func() { testBounds(h, a, neighbour) })
	h.step("no privilege and no secret", func() { testPrivileges(h) })

	proxy := h.proxyPID()
	h.step("signature", func() {
		h.note(b.name, "device_id", "11111111-2222-3333-4444-555555555555")
		b.instance = "11111111-2222-3333-4444-555555555555"
		h.restart("metadata_proxy_shared_secret = secret")
		h.knows(b)
		if r, _ := h.nova.heard(); r.Header.Get("X-Instance-ID-Signature") != "78157a997bac9338a2bef5a1c22bf5cea4d6348bc3b9db4479299a49e28bb7f2" {
			h.Errorf("Nova got %v", r.Header)
		}
	})
	h.step("2059032 Nova is down", func() {
		h.restart("nova_metadata_port = 1")
		h.gets(a, http.StatusServiceUnavailable, "")
		h.shows(h.program+" status", "connection refused")
	})
	h.step("TLS", func() { testTLS(h, a) })
	h.step("rate limits", func() { testRateLimits(h, a, b, neighbour) })
	if now := h.proxyPID(); now != proxy {
		t.Errorf("new settings have replaced the proxy %d by %d", proxy, now)
	}
	h.step("timeouts and user", func() {
		h.restart("metadata_proxy_user = daemon\nmetadata_backlog = 77\n[metadata_haproxy]\ntimeout_server = 1\ntimeout_http_request = 1")
		h.gets(a, http.StatusOK, "")
		h.shows(fmt.Sprintf("grep Uid: /proc/%d/status", h.proxyPID()), "\t1\t1\t1\t1")
		h.shows("ip netns exec "+red.netns+" ss -ltn", " 77 ")
		h.eventually("a slow Nova to give 504", func() error {
			if got, err := a.send(patience, get("/hold")); err != nil || got.code != http.StatusGatewayTimeout {
				return fmt.Errorf("got %d, %w", got.code, err)
			}
			return nil
		})
		if got, err := a.send(patience, "GET / HTTP/1.1\r\n"); os.IsTimeout(err) || got.code == http.StatusOK {
			h.Errorf("an unfinished request got %d, %v", got.code, err)
		}
	})
}

func testHeaders(h *host, a, b guest) {
	for g, from := range map[guest]string{a: "10.0.0.5", a.overIPv6(): "fe80::f816:3eff:fe01:3"} {
		got := h.asks(g, request(http.MethodPost, "/openstack/a%2Fb?x=1;y=%zz", "a password",
			"X-Instance-ID: "+b.instance, "X-Tenant-ID: other", "X-Forwarded-For: 10.0.0.6", "X-OVN-Network-ID: other", "X-Metadata-Provider: x",
			"X-Instance-ID-Signature: 0", "Connection: X-Instance-ID, upgrade", "Upgrade: websocket", "TE: trailers", "User-Agent: guest"), http.StatusOK)
		r, body := h.nova.heard()
		names := strings.Join(slices.Sorted(maps.Keys(r.Header)), " ")
		if got.body != a.instance+"\n" || r.Header.Get("X-Tenant-ID") != "project-of-"+a.name || !slices.Equal(r.Header.Values("X-Forwarded-For"), []string{from}) ||
			names != "Accept-Encoding Content-Length X-Forwarded-For X-Instance-Id X-Instance-Id-Signature X-Tenant-Id" {
			h.Errorf("Nova got %v, and the guest %q", r.Header, got.body)
		}
		if r.Method != http.MethodPost || r.RequestURI != "/openstack/a%2Fb?x=1;y=%zz" || body != "a password" {
			h.Errorf("Nova got %s %s with %q", r.Method, r.RequestURI, body)
		}
	}
	h.asks(a, "POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\nTrailer: X-Metadata-Provider\r\n\r\n2\r\nhi\r\n0\r\nX-Metadata-Provider: x\r\n\r\n", http.StatusOK)
	if r, body := h.nova.heard(); body != "hi" || r.ContentLength != 2 || len(r.Trailer) > 0 {
		h.Errorf("Nova got %q of length %d, with %v", body, r.ContentLength, r.Trailer)
	}
}

// testBorrowing has a guest take the addresses of another. Neither has port security.
func testBorrowing(h *host, n network, owner guest) {
	const linkLocal = "fe80::f816:3eff:fe01:3"
	pins := "ip -n " + n.netns + " neigh show nud permanent"
	h.sh("ovn-nbctl --wait=sb add Logical_Switch_Port %s addresses unknown", owner.name)
	other := h.boot(n, "10.0.0.7", "fd00::7")
	h.inSync()
	h.knows(owner, other, other.overIPv6())
	h.sh(`ip -n %s -batch - <<-END
		address flush dev eth0
		address add 10.0.0.5/24 dev eth0
		address add %s/64 dev eth0
		route add 169.254.169.254 via 10.0.0.2
		END`, other.name, linkLocal)
	h.isUnheard(other)
	h.isUnheard(other.overIPv6())
	h.delete(other)
	h.shows(pins, "!"+other.mac)

	h.sh("ip -n %s link set %s down", n.netns, n.inner)
	for _, address := range []string{"10.0.0.5", linkLocal} {
		h.shows(pins, address+" dev "+n.inner+" lladdr "+owner.mac)
	}
	h.inSync()
	h.knows(owner, owner.overIPv6())
	h.shows("ip netns exec "+n.netns+" cat /proc/sys/net/ipv6/conf/"+n.inner+"/accept_ra", "0")
}

func testAnswers(h *host, g guest) {
	for _, code := range []int{400, 404, 409, 500, 502, 503, 504, 403} { // 2059032
		if got := h.asks(g, get(fmt.Sprint("/status/", code)), code); got.body != "from Nova" || got.header.Get("X-Openstack-Request-Id") != "" {
			h.Errorf("for %d the guest got %+v", code, got)
		}
	}
	h.shows(h.program+" status", "metadata_proxy_shared_secret may differ")
	for _, path := range []string{"/status/302", "/status/401", "/endless"} {
		h.asks(g, get(path), http.StatusBadGateway)
	}
	if got := h.asks(g, get("/empty"), http.StatusOK); got.length != 0 { // 2097273
		h.Errorf("an empty answer is %+v", got)
	}
	for _, path := range []string{"/user-data/plain", "/user-data/encoded"} { // 2156587
		got := h.asks(g, get(path, "Accept-Encoding: gzip"), http.StatusOK)
		if got.body != storedUserData || got.length != int64(len(storedUserData)) || got.header.Get("Content-Encoding") != "" {
			h.Errorf("%s is %+v", path, got)
		}
	}
	h.asks(g, request(http.MethodHead, idPath, ""), http.StatusOK)
	h.asks(g, "GET / HTTP/1.0\r\n\r\n", http.StatusOK)

	const requests = 20
	before := h.nova.connections.Load()
	for range requests {
		h.asks(g, get(idPath), http.StatusOK)
	}
	if opened := h.nova.connections.Load() - before; opened >= requests {
		h.Errorf("%d requests took %d connections to Nova", requests, opened)
	}
	h.shows("curl -s http://127.0.0.1:9712/metrics", `plumbline_metadata_responses_total{code="409"} 1`)
}

func testOnlyMetadata(h *host, g guest, n network) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { h.Error("another server was reached") }))
	defer other.Close()
	h.asks(g, get(other.URL+idPath), http.StatusOK)
	if r, _ := h.nova.heard(); r.Host != fmt.Sprint("127.0.0.1:", h.nova.port) || r.RequestURI != idPath {
		h.Errorf("Nova got %s for %s", r.RequestURI, r.Host)
	}
	calls := h.nova.calls.Load()
	h.asks(g, request(http.MethodConnect, other.Listener.Addr().String(), ""), http.StatusMethodNotAllowed)
	h.asks(g, request(http.MethodTrace, "/", ""), http.StatusMethodNotAllowed)
	h.asks(g, get("/latest/%2e%2e/%2e%2e/v2.1"), http.StatusBadRequest)
	h.asks(g, request(http.MethodPost, "/", strings.Repeat("x", 16<<10+1)), http.StatusRequestEntityTooLarge)
	h.asks(g, get("/", "X: "+strings.Repeat("x", 16<<10)), http.StatusRequestHeaderFieldsTooLarge)
	if h.nova.calls.Load() != calls {
		h.Error("a refused request has reached Nova")
	}
	if got := h.sh("ip netns exec %s sh -c 'ss -Hltun | wc -l; cat /proc/sys/net/ipv4/ip_forward; ip -o link | grep -c BROADCAST'", n.netns); got != "2\n0\n1" {
		h.Errorf("the sockets, forwarding and interfaces of the namespace are %q", got)
	}
}

func testBounds(h *host, greedy, other guest) {
	var open []net.Conn
	h.eventually("the proxy to turn a connection away", func() error {
		for range 150 {
			conn, err := greedy.dial(patience)
			if err != nil {
				return nil //nolint:nilerr // It has been reset.
			}
			open = append(open, conn)
		}
		if _, err := exchange(open[len(open)-1], get(idPath)); err == nil {
			return fmt.Errorf("connection %d is served", len(open))
		}
		return nil
	})
	var waiting sync.WaitGroup
	for _, conn := range open[:40] {
		waiting.Go(func() { _, _ = exchange(conn, get("/hold")) })
	}
	h.eventually("Nova to be busy", func() error {
		if held := h.nova.held.Load(); held < 16 {
			return fmt.Errorf("it holds %d requests", held)
		}
		return nil
	})
	h.asks(other, get(idPath), http.StatusOK)
	if held := h.nova.held.Load(); held > 16 {
		h.Errorf("one guest has %d requests at Nova", held)
	}
	for range 40 {
		select {
		case h.nova.release <- struct{}{}:
		case <-after(&waiting):
		}
	}
	waiting.Wait()
	for _, conn := range open {
		_ = conn.Close()
	}
	h.knows(greedy)
}

func after(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}

func testPrivileges(h *host) {
	pid := h.proxyPID()
	for _, line := range []string{"Uid:\t65534\t65534\t65534\t65534", "Gid:\t65534\t65534\t65534\t65534", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1"} {
		if threads := h.sh("grep -L '%s' /proc/%d/task/*/status || true", line, pid); threads != "" {
			h.Errorf("%s lack %q", threads, line)
		}
	}
	if text := h.sh("cat /proc/%d/cmdline /proc/%[1]d/environ", pid) + h.log() + h.plumbline("logs", "proxy/metadata"); strings.Contains(text, sharedSecret) {
		h.Error("the secret is in the proxy's arguments or environment, or in a log")
	}
	h.plumbline("status", "--check")
}

func testTLS(h *host, g guest) {
	for _, name := range []string{"nova", "client", "stranger"} {
		h.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%s -addext subjectAltName=IP:127.0.0.1 -keyout %[2]s.key -out %[2]s.pem`, name, h.path(name))
	}
	own, err := tls.LoadX509KeyPair(h.path("nova.pem"), h.path("nova.key"))
	h.must(err)
	server := httptest.NewUnstartedServer(h.nova)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(h.sh("cat %s", h.path("client.pem"))))
	server.StartTLS()
	defer server.Close()

	https := fmt.Sprintf("nova_metadata_protocol = https\nnova_metadata_port = %d\n", portOf(server))
	client := fmt.Sprintf("nova_client_cert = %s.pem\nnova_client_priv_key = %[1]s.key\n", h.path("client"))
	trust := func(name string) string { return "auth_ca_cert = " + h.path(name+".pem") + "\n" }
	for _, c := range []struct {
		settings string
		code     int
	}{
		{client + trust("nova"), http.StatusOK},
		{trust("nova"), http.StatusServiceUnavailable},
		{client + trust("stranger") + "nova_metadata_insecure = true", http.StatusOK},
		{client + trust("stranger"), http.StatusServiceUnavailable},
	} {
		h.restart(https + c.settings)
		h.gets(g, c.code, "")
	}
}

func testRateLimits(h *host, a, sameAddress, neighbour guest) {
	h.restart("[metadata_rate_limiting]\nrate_limit_enabled = true\nip_versions = 4\nbase_window_duration = 3600\nbase_query_rate_limit = 3")
	h.knows(a)
	h.eventually("the limit", func() error {
		if got, err := a.send(patience, get(idPath)); got.code != http.StatusTooManyRequests {
			return fmt.Errorf("got %d, %w", got.code, err)
		}
		return nil
	})
	for _, g := range []guest{sameAddress, neighbour} {
		for _, code := range []int{200, 200, 200, 429} {
			h.asks(g, get(idPath), code)
		}
	}
	h.shows(h.program+" logs proxy/metadata", "over its rate limit")
	for range 5 {
		h.asks(a.overIPv6(), get(idPath), http.StatusOK)
	}
}
