package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/plumbline/plumbline/internal/trust"
	"github.com/plumbline/plumbline/state/model"
)

// ConfigName is the file in its directory that the proxy starts from.
const ConfigName = "proxy.json"

// config holds keys rather than their paths, which the proxy cannot read once
// it has given up root.
type config struct {
	URL                  string
	SharedSecret         []byte
	CA, Certificate, Key []byte
	Insecure             bool
	Timeouts             model.MetadataTimeouts
	RateLimit            *model.RateLimit
}

// Render returns the text of [ConfigName], which is secret.
func Render(host model.MetadataHost) (string, error) {
	nova := host.Nova
	c := config{URL: nova.URL, SharedSecret: []byte(nova.SharedSecret.Reveal()), Insecure: nova.Insecure, Timeouts: host.Proxy.Timeouts, RateLimit: host.RateLimit}
	var faults []error
	read := func(path string) []byte {
		if path == "" {
			return nil
		}
		pem, err := trust.ReadPEM(path)
		if err == nil && len(pem) == 0 {
			err = fmt.Errorf("%s is empty", path)
		}
		faults = append(faults, err)
		return pem
	}
	c.CA, c.Certificate, c.Key = read(nova.TLS.CA), read(nova.TLS.Certificate), read(nova.TLS.Key)
	if err := errors.Join(faults...); err != nil {
		return "", err
	} else if _, err := c.tls(); err != nil {
		return "", err
	}
	text, err := json.Marshal(c)
	return string(text), err
}

func (c config) tls() (*tls.Config, error) {
	t := &tls.Config{InsecureSkipVerify: c.Insecure, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if c.CA != nil {
		if t.RootCAs = x509.NewCertPool(); !t.RootCAs.AppendCertsFromPEM(c.CA) {
			return nil, errors.New("the file of Nova's CA holds no PEM certificate")
		}
	}
	if c.Certificate != nil {
		own, err := tls.X509KeyPair(c.Certificate, c.Key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate for Nova: %w", err)
		}
		// Go would withhold a certificate whose issuer the server has not named.
		t.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	}
	return t, nil
}
