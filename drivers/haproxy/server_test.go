package haproxy_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/pki"
)

// server is a member. Its ports are:
//
//	7000  its name, and then an echo
//	8080  HTTP
//	8081  HTTP behind either version of the PROXY protocol
//	8443  HTTPS, as a.example
//	8444  the same, for clients with a certificate that speak HTTP/2
//
// It answers with what it has [seen]. /health fails while it is sick, /status/N
// has that status, /login sets the cookie session, and /hang never answers.
type server struct {
	name     string
	identity pki.Identity
	sick     atomic.Bool
	requests sync.Map // the last [seen] of each path
}

type seen struct {
	Member, Method, Host, Proto string
	Header                      http.Header
	Proxy                       string // the PROXY header: version, client, and whatever follows the addresses
	SNI, ClientName             string
	Version, Cipher             uint16
}

func startServer(t *testing.T, name string, ca pki.Identity, addresses ...string) *server {
	s := &server{name: name, identity: ca.Issue("member "+name, "a.example")}
	open := &tls.Config{Certificates: []tls.Certificate{s.identity.TLS}, NextProtos: []string{"h2", "http/1.1"}}
	strict := &tls.Config{Certificates: open.Certificates, NextProtos: []string{"h2"}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: ca.Pool()}
	web := &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0), ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, s, conn)
	}}
	for _, address := range addresses {
		listen := func(port string) net.Listener {
			l, err := net.Listen("tcp", net.JoinHostPort(address, port))
			must(t, err)
			t.Cleanup(func() { _ = l.Close() })
			return l
		}
		go s.echo(listen("7000"))
		for _, l := range []net.Listener{listen("8080"), proxied{listen("8081")}, tls.NewListener(listen("8443"), open), tls.NewListener(listen("8444"), strict)} {
			go func() { _ = web.Serve(l) }()
		}
	}
	return s
}

func (s *server) echo(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(s.name), conn))
		}()
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	saw := seen{Member: s.name, Method: r.Method, Host: r.Host, Proto: r.Proto, Header: r.Header}
	if conn, ok := r.Context().Value(s).(*proxiedConn); ok {
		saw.Proxy = conn.header
	}
	if r.TLS != nil {
		saw.SNI, saw.Version, saw.Cipher = r.TLS.ServerName, r.TLS.Version, r.TLS.CipherSuite
		if len(r.TLS.PeerCertificates) > 0 {
			saw.ClientName = r.TLS.PeerCertificates[0].Subject.CommonName
		}
	}
	s.requests.Store(r.RequestURI, saw)
	code, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/status/"))
	switch {
	case err == nil:
		w.WriteHeader(code)
	case r.URL.Path == "/health" && s.sick.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/login": // The sessions differ only beyond the 64 bytes that Octavia keeps.
		http.SetCookie(w, &http.Cookie{Name: "session", Value: strings.Repeat("0", 80) + s.name})
	case r.URL.Path == "/hang":
		<-r.Context().Done()
	}
	_ = json.NewEncoder(w).Encode(saw)
}

type proxied struct{ net.Listener }

func (l proxied) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &proxiedConn{Conn: conn, rest: bufio.NewReader(conn)}, nil
}

type proxiedConn struct {
	net.Conn
	rest   *bufio.Reader
	header string
}

func (c *proxiedConn) Read(p []byte) (n int, err error) {
	if c.header == "" {
		if c.header, err = readProxyHeader(c.rest); err != nil {
			return 0, err
		}
	}
	return c.rest.Read(p)
}

func readProxyHeader(r *bufio.Reader) (string, error) {
	start, err := r.Peek(16)
	if strings.HasPrefix(string(start), "PROXY TCP") {
		line, err := r.ReadString('\n')
		return "v1 " + strings.Fields(line)[2], err
	} else if err != nil || !strings.HasPrefix(string(start), "\r\n\r\n\x00\r\nQUIT\n") {
		return "", fmt.Errorf("no PROXY header in %q", start)
	}
	header := make([]byte, 16+binary.BigEndian.Uint16(start[14:]))
	if _, err = io.ReadFull(r, header); len(header) < 28 { // a check has no addresses
		return "v2", err
	}
	return fmt.Sprintf("v2 %s %s", net.IP(header[16:20]), header[28:]), err
}
