package file_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// issued is a certificate that a test has made.
type issued struct {
	*x509.Certificate
	key crypto.Signer
}

// issue signs the template with the CA's key, or without a CA makes one.
func issue(t *testing.T, template x509.Certificate, ca *issued, key crypto.Signer) issued {
	t.Helper()
	if key == nil {
		var err error
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
	}
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if ca == nil {
		template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
		ca = &issued{&template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, ca.Certificate, key.Public(), ca.key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	return issued{certificate, key}
}

func commonName(name string) x509.Certificate {
	return x509.Certificate{Subject: pkix.Name{CommonName: name}}
}

func pemOf(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}

func (i issued) pem() string { return pemOf("CERTIFICATE", i.Raw) }

func (i issued) keyPEM(t *testing.T) string {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(i.key)
	must(t, err)
	return pemOf("PRIVATE KEY", der)
}

func (i issued) pkcs12(t *testing.T, encoder *pkcs12.Encoder, passphrase string, ca issued) string {
	t.Helper()
	data, err := encoder.Encode(i.key, i.Certificate, []*x509.Certificate{ca.Certificate}, passphrase)
	must(t, err)
	return string(data)
}

func (i issued) crl(t *testing.T) string {
	t.Helper()
	der, err := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{Number: big.NewInt(1)}, i.Certificate, i.key)
	must(t, err)
	return pemOf("X509 CRL", der)
}

// enterCertificates changes to a new directory with the files that testdata/loadbalancers.yaml names.
func enterCertificates(t *testing.T) (ca, site issued) {
	t.Helper()
	ca = issue(t, commonName("CA"), nil, nil)
	site = issue(t, commonName("a.example"), &ca, nil)
	t.Chdir(writeFiles(t, map[string]string{
		"ca.pem": ca.pem(), "ca.crl": ca.crl(t), "site.p12": site.pkcs12(t, pkcs12.Modern, "", ca),
		"site.crt": site.pem() + ca.pem(), "site.key": site.keyPEM(t), "site.pem": site.pem() + ca.pem() + site.keyPEM(t),
	}))
	return ca, site
}

func terminating(fields string) string {
	return balancer("listeners: {l: {protocol: TERMINATED_HTTPS, protocol_port: 443, " + fields + "}}")
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(name, []byte(content), 0o600))
}

func TestCertificateReadsTheSameInEveryForm(t *testing.T) {
	ca, site := enterCertificates(t)
	sec1, err := x509.MarshalECPrivateKey(site.key.(*ecdsa.PrivateKey))
	must(t, err)
	whole := site.pem() + ca.pem() + site.keyPEM(t)
	for form, content := range map[string]string{
		"PKCS#12":               site.pkcs12(t, pkcs12.Modern, "", ca),
		"legacy PKCS#12":        site.pkcs12(t, pkcs12.LegacyRC2, "", ca),
		"unencrypted PKCS#12":   site.pkcs12(t, pkcs12.Passwordless, "", ca),
		"backwards":             site.keyPEM(t) + ca.pem() + site.pem(),
		"saved on Windows":      "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"),
		"with text and SEC 1":   "Bag Attributes\n" + site.pem() + ca.pem() + pemOf("EC PARAMETERS", []byte{0}) + pemOf("EC PRIVATE KEY", sec1),
		"joined with no breaks": strings.TrimSpace(site.pem()) + strings.TrimSpace(ca.pem()) + strings.TrimSpace(site.keyPEM(t)),
	} {
		write(t, "bundle", content)
		result, err := load(terminating("default_tls_container: bundle"))
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		if got := result.Intent.LoadBalancers[0].Listeners[0].TLS.Default; got.Chain+got.Key.Reveal() != whole {
			t.Errorf("%s reads differently", form)
		}
		if !slices.Contains(result.Inputs, "bundle") {
			t.Errorf("the file would not be watched: %q", result.Inputs)
		}
	}
}

// Octavia's bug 2043582 refused the first too.
func TestCertificateNeedsACommonOrAnAlternativeName(t *testing.T) {
	ca, _ := enterCertificates(t)
	write(t, "named", issue(t, x509.Certificate{DNSNames: []string{"a.example"}}, &ca, nil).pkcs12(t, pkcs12.Modern, "", ca))
	write(t, "nameless", issue(t, x509.Certificate{Subject: pkix.Name{Country: []string{"NZ"}}}, &ca, nil).pkcs12(t, pkcs12.Modern, "", ca))
	mustLoad(t, terminating("sni_containers: [named]"))
	_, err := load(terminating("sni_containers: [named, nameless]"))
	wantOneFault(t, err, "sni_containers[1]: the certificate names no host")
}

func TestExpiredCertificateIsAWarning(t *testing.T) {
	ca, _ := enterCertificates(t)
	template := commonName("a.example")
	template.NotAfter = time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	write(t, "old", issue(t, template, &ca, nil).pkcs12(t, pkcs12.Modern, "", ca))
	result, err := load(terminating("default_tls_container: old"))
	if err != nil || len(result.Warnings) != 1 || result.Warnings[0].Message != "the certificate expired on 2020-01-02" {
		t.Errorf("got %v, and the warnings %v", err, result.Warnings)
	}
}

func TestExpiredCRLIsAWarning(t *testing.T) {
	ca, _ := enterCertificates(t)
	list := &x509.RevocationList{Number: big.NewInt(1), NextUpdate: time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateRevocationList(rand.Reader, list, ca.Certificate, ca.key)
	must(t, err)
	write(t, "old.crl", ca.crl(t)+pemOf("X509 CRL", der))
	result, err := load(pool("tls_enabled: true, ca_tls_container: ca.pem, crl_container: old.crl"))
	if err != nil || len(result.Warnings) != 1 || !strings.HasPrefix(result.Warnings[0].Message, "the list expired on 2020-01-02") {
		t.Errorf("got %v, and the warnings %v", err, result.Warnings)
	}
}

// Each of a file's three counts in turn becomes one that would take seconds.
func TestPKCS12WithTooManyIterationsIsRefusedUnopened(t *testing.T) {
	ca, site := enterCertificates(t)
	const few, many = "\x02\x03\x00\x80\x00", "\x02\x03\x7f\xff\xff" // as DER
	parts := strings.Split(site.pkcs12(t, pkcs12.Modern.WithIterations(0x8000), "", ca), few)
	if len(parts) != 4 {
		t.Fatalf("there are %d counts", len(parts)-1)
	}
	for at := 1; at < len(parts); at++ {
		write(t, "slow.p12", strings.Join(parts[:at], few)+many+strings.Join(parts[at:], few))
		wantRefusals(t, []refusal{{terminating("default_tls_container: slow.p12"), "more than 1000000 iterations"}})
	}
}

func TestTLSRefusals(t *testing.T) {
	ca, site := enterCertificates(t)
	short, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	key := site.keyPEM(t)
	write(t, "short", issue(t, commonName("a"), &ca, short).pkcs12(t, pkcs12.Modern, "", ca))
	write(t, "locked.p12", site.pkcs12(t, pkcs12.Modern, "secret", ca))
	write(t, "locked.pem", site.pem()+pemOf("ENCRYPTED PRIVATE KEY", []byte{0}))
	write(t, "half", (key + site.pem() + ca.pem())[:len(key+site.pem())+100])
	write(t, "other.key", issue(t, commonName("b"), &ca, nil).keyPEM(t))
	write(t, "other.crl", issue(t, commonName("CA"), nil, nil).crl(t))
	write(t, "huge", strings.Repeat("x", 1<<20+1))
	write(t, "empty", "")
	with := func(fields string) string { return terminating("default_tls_container: site.pem, " + fields) }
	refusals := []refusal{
		{terminating(""), "l.default_tls_container: a TERMINATED_HTTPS listener needs a certificate"},
		{terminating("default_tls_container: absent"), `cannot read "absent": no such file`},
		{terminating("default_tls_container: ."), "not a regular file"},
		{terminating("default_tls_container: huge"), "larger than 1 MiB"},
		{terminating("default_tls_container: empty"), "neither PEM, nor PKCS#12"},
		{terminating("default_tls_container: site.crt"), "holds no private key"},
		{terminating("default_tls_container: site.key"), "holds no certificate"},
		{terminating("default_tls_container: half"), "damaged or cut short"},
		{terminating("default_tls_container: short"), "the RSA key has 1024 bits"},
		{terminating("default_tls_container: locked.p12"), "the PKCS#12 file has a passphrase"},
		{terminating("default_tls_container: locked.pem"), "the key has a passphrase"},
		{terminating("default_tls_container: {certificate: site.crt}"), "key: is required"},
		{terminating("default_tls_container: {certificate: site.crt, key: other.key}"), "the key is not that of the certificate"},
		{terminating(`default_tls_container: {certificate: site.crt, key: "` + key + `"}`), "expected a file's path, and not its content"},
		{with("client_authentication: OPTIONAL"), "client_ca_tls_container: is required by client_authentication OPTIONAL"},
		{with("client_authentication: OPTIONAL, client_ca_tls_container: site.key"), "holds no CERTIFICATE"},
		{with("client_crl_container: ca.crl"), "needs client_ca_tls_container"},
		{with("client_ca_tls_container: ca.pem, client_crl_container: other.crl"), "not signed by any certificate"},
		{with("tls_versions: [TLSv1.1, TLSv1.3]"), "leaves out TLSv1.2"},
		{with("tls_versions: [SSLv3]"), `unknown value "SSLv3"`},
		{with("alpn_protocols: []"), "alpn_protocols: is empty"},
		{with("alpn_protocols: [h2, h2]"), "listed twice"},
		{with("hsts_preload: true"), "hsts_max_age: is required"},
		// Octavia's bug 2162103 let these become directives.
		{with(`tls_ciphers: "HIGH crt /etc/shadow"`), "is not a list of ciphers"},
		{with(`tls_ciphers: "HIGH\nprogram x"`), "holds a control character"},
		{listener("tls_ciphers: HIGH"), "is only for a TERMINATED_HTTPS listener"},
		{pool("ca_tls_container: ca.pem"), "needs tls_enabled: true"},
		{pool(`tls_enabled: true, tls_ciphers: "a b"`), `p.tls_ciphers: "a b" is not a list`},
	}
	wantRefusals(t, refusals)
	for _, c := range refusals {
		if _, err := load(c.text); err != nil && strings.Contains(err.Error(), strings.Split(key, "\n")[1][:32]) {
			t.Errorf("the key is in: %v", err)
		}
	}
}
