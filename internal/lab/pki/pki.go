// Package pki makes certificates for tests.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"testing"
	"time"
)

// Identity is a certificate with its P-256 key, valid from an hour ago for a day.
type Identity struct {
	Certificate, Key string // PEM
	TLS              tls.Certificate

	t   testing.TB
	key *ecdsa.PrivateKey
}

// NewCA makes a self-signed authority.
func NewCA(t testing.TB, commonName string) Identity {
	t.Helper()
	return Identity{t: t}.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: commonName},
		IsCA:    true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})
}

// Issue signs a certificate that suits a server or a client.
func (ca Identity) Issue(commonName string, dnsNames ...string) Identity {
	ca.t.Helper()
	return ca.sign(&x509.Certificate{Subject: pkix.Name{CommonName: commonName, Organization: []string{"Lab"}}, DNSNames: dnsNames})
}

func (ca Identity) sign(template *x509.Certificate) Identity {
	ca.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ca.must(err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(23*time.Hour)
	parent, signer := ca.TLS.Leaf, ca.key
	if parent == nil {
		parent, signer = template, key
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	ca.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	ca.must(err)
	id := Identity{Certificate: encode("CERTIFICATE", certificate), Key: encode("PRIVATE KEY", private), t: ca.t, key: key}
	id.TLS, err = tls.X509KeyPair([]byte(id.Certificate), []byte(id.Key))
	ca.must(err)
	return id
}

// Revoke returns a revocation list, as PEM.
func (ca Identity) Revoke(revoked ...Identity) string {
	ca.t.Helper()
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: ca.TLS.Leaf.NotBefore, NextUpdate: ca.TLS.Leaf.NotAfter}
	for _, id := range revoked {
		entry := x509.RevocationListEntry{SerialNumber: id.TLS.Leaf.SerialNumber, RevocationTime: list.ThisUpdate}
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries, entry)
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, ca.TLS.Leaf, ca.key)
	ca.must(err)
	return encode("X509 CRL", der)
}

// Pool trusts this authority alone.
func (ca Identity) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.TLS.Leaf)
	return pool
}

func (ca Identity) must(err error) {
	ca.t.Helper()
	if err != nil {
		ca.t.Fatal(err)
	}
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
