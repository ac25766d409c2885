package authority

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"errors"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/trust"
)

var (
	optCertificate = config.Declare("certificates", "ca_certificate", "")
	optKey         = config.Declare("certificates", "ca_private_key", "")
	optValidity    = config.Declare("certificates", "cert_validity_time", "2592000")
	optBuffer      = config.Declare("house_keeping", "cert_expiry_buffer", "1209600")
)

// Settings is what octavia.conf says of the CA.
type Settings struct {
	validity time.Duration // of a host's certificate
	buffer   time.Duration // how long before its end that is renewed
	files    *ca           // nil for the built-in one
}

// ReadSettings reads the files, of which there may be none. Its error has a line for each fault, and quotes no value.
func ReadSettings(paths []config.Path) (s Settings, err error) {
	files, err := config.Load(paths, []config.Option{optCertificate, optKey, optValidity, optBuffer})
	if err != nil {
		return s, err
	}
	r := &config.Reader{Files: files}
	seconds := func(value config.Value, least int) time.Duration {
		const most = 10 * 365 * 24 * 3600
		n, err := strconv.Atoi(value.Text)
		if err != nil || n < least || n > most {
			r.Check(value.Faultf("expected a number of seconds from %d to %d", least, most))
		}
		return time.Duration(n) * time.Second
	}
	buffer := r.Line(optBuffer.Key)
	if s.validity, s.buffer = seconds(r.Line(optValidity.Key), 5), seconds(buffer, 2); !buffer.IsSet() {
		s.buffer = min(s.buffer, s.validity/2)
	} else if s.buffer >= s.validity && r.Err() == nil {
		r.Check(buffer.Faultf("must be less than %s, or a certificate would be due when it is made", optValidity.Key))
	}
	if certificate, key := r.Line(optCertificate.Key), r.Line(optKey.Key); certificate.Text+key.Text != "" {
		s.files, err = readCA(certificate, key)
		r.Check(err)
	}
	return s, r.Err()
}

func readCA(certificate, key config.Value) (*ca, error) {
	certificatePEM, certificateErr := readPEM(certificate)
	keyPEM, keyErr := readPEM(key)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return nil, err
	} else if bytes.Contains(keyPEM, []byte("ENCRYPTED")) {
		return nil, key.Faultf("the key has a passphrase: name one without, or unset this and %s to use the built-in CA", optCertificate.Name)
	}
	pair, err := tls.X509KeyPair(certificatePEM, keyPEM)
	switch {
	case err != nil:
		return nil, key.Faultf("with %s: %w", optCertificate.Name, err)
	case !pair.Leaf.IsCA:
		return nil, certificate.Faultf("the certificate is not a CA's")
	case time.Now().After(pair.Leaf.NotAfter):
		return nil, certificate.Faultf("the certificate has expired")
	}
	c, err := newCA(pair.Leaf, pair.PrivateKey.(crypto.Signer))
	if err != nil {
		return nil, certificate.Faultf("hosts would not believe a controller: %w", err)
	}
	return c, nil
}

// readPEM does not quote the path, which may be a key that was put in its place.
func readPEM(path config.Value) ([]byte, error) {
	if path.Text == "" {
		return nil, path.Faultf("%s and %s go together", optCertificate.Name, optKey.Name)
	}
	text, err := trust.ReadPEM(path.Text)
	if err != nil {
		return nil, path.Faultf("%w", errors.Unwrap(err))
	}
	return text, nil
}
