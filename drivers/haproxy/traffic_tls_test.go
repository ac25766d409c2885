package haproxy_test

import (
	"crypto/sha1"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/pki"
)

// clients speak TLS to a site.
type clients struct {
	ca                        pki.Identity
	known, revoked, untrusted pki.Identity
}

func (s *site) writeCertificates(t *testing.T) clients {
	other := pki.NewCA(t, "Other CA")
	c := clients{ca: s.ca, known: s.ca.Issue("known"), revoked: s.ca.Issue("revoked"), untrusted: other.Issue("untrusted")}
	for name, id := range map[string]pki.Identity{
		"a.pem": s.ca.Issue("default", "a.example"), "b.pem": s.ca.Issue("", "b.example"),
		"wild.pem": s.ca.Issue("wild", "*.c.example"), "client.pem": s.ca.Issue("balancer"),
	} {
		s.write(t, name, id.Certificate+id.Key)
	}
	s.write(t, "ca.pem", s.ca.Certificate)
	s.write(t, "other-ca.pem", other.Certificate)
	s.write(t, "crl.pem", s.ca.Revoke(c.revoked, s.members["b"].identity))
	return c
}

// config checks the server's name. It shows a certificate whatever authorities the server asks for.
func (c clients) config(serverName string, shown ...pki.Identity) *tls.Config {
	config := &tls.Config{RootCAs: c.ca.Pool(), ServerName: serverName}
	if len(shown) > 0 {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &shown[0].TLS, nil }
	}
	return config
}

func (c clients) termination(t *testing.T) {
	for _, name := range []string{"a.example", "b.example", "www.c.example"} {
		got := request{port: 443, tls: c.config(name)}.send(t)
		equal(t, name+", and then in clear", fmt.Sprint(got.status, got.Version), "200 0")
	}
	for _, name := range []string{"", "unknown.example"} {
		got := request{port: 443, tls: &tls.Config{ServerName: name, InsecureSkipVerify: true}}.send(t)
		equal(t, "the certificate for "+name, got.tls.PeerCertificates[0].Subject.CommonName, "default")
	}
	for _, path := range []string{"/", "/private"} {
		got := request{port: 443, path: path, tls: c.config("a.example")}.send(t)
		equal(t, "HSTS on "+path, got.header.Get("Strict-Transport-Security"), "max-age=600; includeSubDomains; preload")
	}
}

func (c clients) negotiation(t *testing.T) {
	for _, want := range []struct {
		port    int
		version uint16
		outcome string
	}{
		{443, tls.VersionTLS13, "HTTP/2.0 TLS_AES_256_GCM_SHA384"},
		{443, tls.VersionTLS12, "HTTP/2.0 TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"},
		{443, tls.VersionTLS11, "refused"},
		{602, tls.VersionTLS12, "HTTP/1.1 TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"},
		{602, tls.VersionTLS13, "refused"},
		{603, tls.VersionTLS13, "HTTP/2.0 TLS_CHACHA20_POLY1305_SHA256"},
		{603, tls.VersionTLS12, "refused"},
		{604, tls.VersionTLS10, "HTTP/1.1 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"},
		{604, tls.VersionTLS11, "HTTP/1.1 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"},
		{604, tls.VersionTLS12, "refused"},
	} {
		config := c.config("a.example")
		config.MinVersion, config.MaxVersion = want.version, want.version
		if want.version >= tls.VersionTLS12 {
			config.NextProtos = []string{"h2", "http/1.1"}
		}
		outcome := "refused"
		got, err := request{port: want.port, tls: config}.try()
		if err == nil {
			outcome = got.proto + " " + tls.CipherSuiteName(got.tls.CipherSuite)
		}
		equal(t, fmt.Sprintf("%s on port %d (%v)", tls.VersionName(want.version), want.port, err), outcome, want.outcome)
	}
}

func (c clients) certificates(t *testing.T) {
	for name, want := range map[string]struct {
		shown               []pki.Identity
		optional, mandatory bool
	}{
		"none":      {nil, true, false},
		"known":     {[]pki.Identity{c.known}, true, true},
		"revoked":   {[]pki.Identity{c.revoked}, true, false}, // only the second has the CRL
		"untrusted": {[]pki.Identity{c.untrusted}, false, false},
	} {
		// A session of the lenient listener must not open the strict one.
		config := c.config("a.example", want.shown...)
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		_, err := request{port: 600, tls: config}.try()
		equal(t, "OPTIONAL admits "+name, err == nil, want.optional)
		_, err = request{port: 601, tls: config}.try()
		equal(t, "MANDATORY admits "+name, err == nil, want.mandatory)
	}
	proxy := request{port: 601, tls: c.config("a.example", c.known)}.send(t).Proxy
	equal(t, "PROXYV2 names the client", strings.Contains(proxy, "known"), true)

	const utcTime = "060102150405Z"
	odd := c.ca.Issue("odd\r\nX-Admin: 1")
	leaf := odd.TLS.Leaf
	want := map[string]string{
		"X-Forwarded-Proto":       "https",
		"X-SSL-Client-Verify":     "0",
		"X-SSL-Client-Has-Cert":   "1",
		"X-SSL-Client-DN":         "/O=Lab/CN=odd%0D%0AX-Admin: 1",
		"X-SSL-Client-CN":         "odd%0D%0AX-Admin: 1",
		"X-SSL-Issuer":            "/CN=Lab CA",
		"X-SSL-Client-SHA1":       fmt.Sprintf("%X", sha1.Sum(leaf.Raw)),
		"X-SSL-Client-Not-Before": leaf.NotBefore.Format(utcTime),
		"X-SSL-Client-Not-After":  leaf.NotAfter.Format(utcTime),
	}
	forged := http.Header{}
	for name := range want {
		forged.Set(name, "forged")
	}
	with := request{port: 600, header: forged, tls: c.config("a.example", odd)}.send(t).Header
	without := request{port: 600, header: forged, tls: c.config("a.example")}.send(t).Header
	for name, value := range want {
		equal(t, name, with.Values(name), []string{value})
	}
	equal(t, "X-SSL-Client-Has-Cert without one", without.Values("X-SSL-Client-Has-Cert"), []string{"0"})
	if text := fmt.Sprint(without); strings.Contains(text, "forged") {
		t.Errorf("without a certificate the member got %s", text)
	}
}

func (c clients) reencryption(t *testing.T) {
	describe := func(got response) string {
		return fmt.Sprintf("%s, %s, SNI %q, client %q", got.Proto, tls.VersionName(got.Version), got.SNI, got.ClientName)
	}
	equal(t, "without a CA", describe(request{port: 605}.send(t)), `HTTP/2.0, TLS 1.3, SNI "", client ""`)
	equal(t, "from a TCP listener", describe(request{port: 609}.send(t)), `HTTP/1.1, TLS 1.3, SNI "", client ""`)

	verified := request{port: 606, tls: c.config("a.example")}.send(t)
	equal(t, "with a CA", describe(verified), `HTTP/2.0, TLS 1.2, SNI "a.example", client "balancer"`)
	equal(t, "the cipher", tls.CipherSuiteName(verified.Cipher), "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384")
	equal(t, "a member of another CA", request{port: 607}.send(t).status, 503)
	equal(t, "a revoked member", request{port: 608}.send(t).status, 503)
}
