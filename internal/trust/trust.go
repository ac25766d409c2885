// Package trust reads the PEM files of a TLS connection, and checks a server by
// its authority alone. crypto/tls always checks the name too, which the
// certificates of many clouds do not carry.
package trust

import (
	"crypto/tls"
	"crypto/x509"
)

// Signed is for [tls.Config.VerifyConnection]. It fails unless the server's
// certificate goes back to one of the authorities.
func Signed(server tls.ConnectionState, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, intermediate := range server.PeerCertificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := server.PeerCertificates[0].Verify(options)
	return err
}
