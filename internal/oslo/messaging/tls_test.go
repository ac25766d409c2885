package messaging

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

// certificates names files that each hold a certificate and its key.
type certificates struct{ authority, stranger, broker, guest string }

func newCertificates(t *testing.T) certificates {
	dir := t.TempDir()
	var issuer *x509.Certificate
	var issuerKey *ecdsa.PrivateKey
	// An authority signs itself, and all that follow it.
	issue := func(name string, authority bool) string {
		private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
			IsCA: authority, BasicConstraintsValid: true,
		}
		if authority {
			issuer, issuerKey = template, private
		}
		certificate, err := x509.CreateCertificate(rand.Reader, template, issuer, private.Public(), issuerKey)
		must(t, err)
		encoded, err := x509.MarshalPKCS8PrivateKey(private)
		must(t, err)
		path := filepath.Join(dir, name+".pem")
		must(t, os.WriteFile(path, slices.Concat(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})), 0o600))
		return path
	}
	return certificates{stranger: issue("stranger", true), authority: issue("authority", true), broker: issue("broker", false), guest: issue("guest", false)}
}

func (c certificates) brokerSettings() []string {
	return []string{
		"listeners.ssl.1 = 127.0.0.1:5671",
		"listeners.ssl.2 = 127.0.0.2:5671", // which the certificate does not name
		"ssl_options.cacertfile = " + c.authority,
		"ssl_options.certfile = " + c.broker,
		"ssl_options.keyfile = " + c.broker,
		"ssl_options.verify = verify_peer",
		"ssl_options.fail_if_no_peer_cert = true",
		"ssl_cert_login_from = common_name",
		"auth_mechanisms.1 = PLAIN",
		"auth_mechanisms.2 = AMQPLAIN",
		"auth_mechanisms.3 = EXTERNAL",
		"loopback_users = none",
	}
}

func (c certificates) test(t *testing.T, broker *lab.RabbitMQ) {
	newClient(t, broker.URL).serve()
	call := func(host string, options ...string) error {
		options = append(options, "ssl=true", "ssl_ca_file="+c.authority, "ssl_cert_file="+c.guest)
		return newClient(t, "rabbit://"+host+":5671/", options...).do("note", nil)
	}
	must(t, call("127.0.0.1"))
	must(t, call("127.0.0.1", "ssl_version=TLSv1_2", "ssl_key_file="+c.guest))
	must(t, call("nobody:"+key+"@127.0.0.1", "rabbit_login_method=EXTERNAL"))
	must(t, call("127.0.0.2", "ssl_enforce_hostname_verification=false"))
	wantError(t, call("127.0.0.2"), "ssl_enforce_hostname_verification")
	wantError(t, call("127.0.0.1", "ssl_ca_file="+c.stranger, "ssl_enforce_hostname_verification=false"), "unknown authority")
	wantError(t, call("127.0.0.1", "ssl_ca_file="), "ssl_ca_file")
	wantError(t, call("127.0.0.1", "ssl_cert_file="), "cannot use RabbitMQ")
}

func TestNewRefusesBadTLSFiles(t *testing.T) {
	c := newCertificates(t)
	for want, options := range map[string][]string{
		"ssl_ca_file: open":            {"ssl_ca_file=" + c.authority + ".missing"},
		"holds no PEM certificate":     {"ssl_ca_file=" + os.DevNull},
		"ssl_cert_file: tls: private ": {"ssl_cert_file=" + c.guest, "ssl_key_file=" + c.stranger},
	} {
		config, err := configure("rabbit://?ssl=1", options...)
		must(t, err)
		config.Exchange = "neutron"
		_, err = New(config, slog.Default())
		wantError(t, err, want)
	}
}
