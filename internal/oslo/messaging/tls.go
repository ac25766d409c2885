package messaging

import (
	"crypto/tls"
	"fmt"

	"github.com/plumbline/plumbline/internal/trust"
)

// TLS is the ssl options. The files are read for each connection, so that a
// renewed certificate needs no restart.
type TLS struct {
	Enabled bool
	// CAFile holds the authorities to trust, in place of the system's.
	CAFile string
	// CertFile is the client's certificate, and its key too if KeyFile is empty.
	CertFile, KeyFile string
	// CheckName demands that the broker's certificate names its host.
	CheckName bool
	// Version is the only one to speak. Zero means 1.2 or later.
	Version uint16
}

func (t TLS) config(host string) (*tls.Config, error) {
	config := &tls.Config{
		ServerName: host,
		MinVersion: t.Version,
		MaxVersion: t.Version,
		// The built-in check cannot leave out the name; VerifyConnection replaces it.
		InsecureSkipVerify: true,
	}
	if t.CertFile != "" {
		certificate, err := trust.KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, &OptionError{"ssl_cert_file", err}
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	authorities, err := trust.Authorities(t.CAFile)
	if err != nil {
		return nil, &OptionError{"ssl_ca_file", err}
	}
	config.VerifyConnection = func(broker tls.ConnectionState) error {
		if err := trust.Signed(broker, authorities); err != nil {
			return fmt.Errorf("%w (see ssl_ca_file)", err)
		} else if err := broker.PeerCertificates[0].VerifyHostname(host); err != nil && t.CheckName {
			return fmt.Errorf("%w (see ssl_enforce_hostname_verification)", err)
		}
		return nil
	}
	return config, nil
}
