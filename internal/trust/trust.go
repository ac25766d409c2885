// Package trust checks a TLS server by its authority alone. crypto/tls always
// checks the name too, which the certificates of many clouds do not carry.
package trust

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// Authorities reads a PEM file, or with no path takes the system's.
func Authorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return x509.SystemCertPool()
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}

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

// CheckFiles reads those of a client's PEM files that are named. With no key, the certificate's file has that too.
func CheckFiles(certificate, key, ca string) (err error) {
	if ca != "" {
		_, err = Authorities(ca)
	}
	if err == nil && certificate != "" {
		_, err = tls.LoadX509KeyPair(certificate, cmp.Or(key, certificate))
	}
	return err
}
