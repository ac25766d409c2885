package trust

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// PEM returns a file's text without what would hide a block: its byte-order mark and,
// where files were joined, their marks and missing line ends.
func PEM(saved []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // Neither decoder fails.
	text = bytes.ReplaceAll(text, []byte("\ufeff"), nil)
	return bytes.ReplaceAll(text, []byte("----------"), []byte("-----\n-----"))
}

// ReadPEM reads a file for [PEM].
func ReadPEM(path string) ([]byte, error) {
	saved, err := os.ReadFile(path)
	return PEM(saved), err
}

// Authorities reads a PEM file, or with no path takes the system's.
func Authorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return x509.SystemCertPool()
	}
	pem, err := ReadPEM(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}

// KeyPair reads a certificate and its key. With no key, the certificate's file has that too.
func KeyPair(certificate, key string) (tls.Certificate, error) {
	certificatePEM, err := ReadPEM(certificate)
	if err != nil {
		return tls.Certificate{}, err
	}
	keyPEM, err := ReadPEM(cmp.Or(key, certificate))
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificatePEM, keyPEM)
}

// CheckFiles reads those of a client's PEM files that are named.
func CheckFiles(certificate, key, ca string) (err error) {
	if ca != "" {
		_, err = Authorities(ca)
	}
	if err == nil && certificate != "" {
		_, err = KeyPair(certificate, key)
	}
	return err
}
