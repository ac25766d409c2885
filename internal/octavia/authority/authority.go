// Package authority is the CA of hosts and controllers: it invites hosts, issues
// and renews their certificates, and says which are still good.
//
// A host's certificate names the host and its enrolment, which is drawn at each
// join. It is good while the store has that enrolment, so a renewal writes
// nothing that a lost reply or a restored store could leave out of step.
package authority

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

// skew is how far the clock of whoever checks a certificate may be behind its issuer's.
const skew = 24 * time.Hour

// The organisational unit of a certificate says what it is for, as its key usage does.
const (
	unitController = "plumbline controller"
	unitHost       = "plumbline host"
	unitOwnHost    = "plumbline controller's host"
)

// root is the store's record of the CA. Both in DER, the certificate and key are there only for the built-in one.
type root struct {
	Pin         hostapi.Pin `json:"pin"`
	Certificate []byte      `json:"certificate,omitempty"`
	Key         []byte      `json:"key,omitempty"`
}

const rootID = "hosts"

func roots(tx *store.Tx) store.Table[root] { return store.Documents[root](tx, "ca") }

// Authority implements [hostapi.Authority] on a store.
type Authority struct {
	store    *store.Store
	settings Settings
	loaded   atomic.Pointer[ca]
	now      func() time.Time
}

// New has not read the store yet.
func New(s *store.Store, settings Settings) *Authority {
	return &Authority{store: s, settings: settings, now: time.Now}
}

// ca is the authority once the store has said which it is.
type ca struct {
	certificate *x509.Certificate
	key         crypto.Signer
	pool        *x509.CertPool
	controller  *tls.Certificate
}

// Open makes the CA if the store has none. It fails if the store's is not that
// of the settings. While the store is away, all that is left to the first use.
func (a *Authority) Open(ctx context.Context) error {
	_, err := a.load(ctx)
	return err
}

func (a *Authority) load(ctx context.Context) (*ca, error) {
	if c := a.loaded.Load(); c != nil {
		return c, nil
	}
	var stored root
	read := func(tx *store.Tx) (err error) {
		stored, err = roots(tx).Get(rootID)
		return err
	}
	err := a.store.View(ctx, read)
	if errors.Is(err, store.ErrNotFound) {
		err = a.store.Update(ctx, func(tx *store.Tx) (err error) {
			if err = read(tx); !errors.Is(err, store.ErrNotFound) { // Another controller was first.
				return err
			} else if stored, err = a.newRoot(); err != nil {
				return err
			}
			return roots(tx).Put(rootID, stored)
		})
	}
	if err != nil {
		return nil, err
	}
	c, err := a.open(stored)
	if err != nil {
		return nil, err
	}
	a.loaded.CompareAndSwap(nil, c)
	return a.loaded.Load(), nil
}

func (a *Authority) newRoot() (r root, err error) {
	if files := a.settings.files; files != nil {
		return root{Pin: hostapi.PinOf(files.certificate)}, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return r, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Plumbline CA"}, KeyUsage: x509.KeyUsageCertSign,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		NotBefore: a.now().Add(-skew), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // RFC 5280's "never"
	}
	if r.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, key.Public(), key); err != nil {
		return r, err
	}
	certificate, err := x509.ParseCertificate(r.Certificate)
	if err != nil {
		return r, err
	}
	r.Pin = hostapi.PinOf(certificate)
	r.Key, err = x509.MarshalPKCS8PrivateKey(key)
	return r, err
}

func (a *Authority) open(stored root) (*ca, error) {
	switch files := a.settings.files; {
	case files == nil && stored.Key == nil:
		return nil, fmt.Errorf("%s has its CA in files: name them as %s and %s", a.store, optCertificate.Key, optKey.Name)
	case files != nil && hostapi.PinOf(files.certificate) != stored.Pin:
		return nil, fmt.Errorf("%s is not the CA that %s has, and that its hosts trust", optCertificate.Key, a.store)
	case files != nil:
		return files, nil
	}
	certificate, err := x509.ParseCertificate(stored.Certificate)
	parsed, keyErr := x509.ParsePKCS8PrivateKey(stored.Key)
	key, signs := parsed.(crypto.Signer)
	if err != nil || keyErr != nil || !signs {
		return nil, fmt.Errorf("the CA in %s is damaged", a.store)
	}
	return newCA(certificate, key)
}

// newCA fails if hosts would not believe its controllers.
func newCA(certificate *x509.Certificate, key crypto.Signer) (c *ca, err error) {
	c = &ca{certificate: certificate, key: key, pool: x509.NewCertPool()}
	c.pool.AddCert(certificate)
	c.controller, err = c.issueHere(&x509.Certificate{
		Subject:  pkix.Name{CommonName: hostapi.ControllerName, OrganizationalUnit: []string{unitController}},
		DNSNames: []string{hostapi.ControllerName}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if err != nil {
		return nil, err
	}
	c.controller.Certificate = append(c.controller.Certificate, certificate.Raw)
	return c, hostapi.PinOf(certificate).CheckController([]*x509.Certificate{c.controller.Leaf, certificate})
}

// issueHere makes a certificate whose key never leaves this process. It lasts
// as long as the CA, since whoever could read that key could read the CA's.
func (c *ca) issueHere(template *x509.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = c.certificate.NotBefore, c.certificate.NotAfter
	leaf, err := c.issue(template, key.Public())
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{leaf.Raw}, Leaf: leaf, PrivateKey: key}, nil
}

func (c *ca) issue(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	template.KeyUsage, template.BasicConstraintsValid = x509.KeyUsageDigitalSignature, true
	der, err := x509.CreateCertificate(rand.Reader, template, c.certificate, key, c.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func hostTemplate(unit, host, enrolment string) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: host, OrganizationalUnit: []string{unit}, SerialNumber: enrolment},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
}

func (a *Authority) ControllerCertificate(ctx context.Context) (*tls.Certificate, error) {
	c, err := a.load(ctx)
	if err != nil {
		return nil, err
	}
	return c.controller, nil
}

// OwnClient lets the agent in this controller's process call another controller, with no invitation.
func (a *Authority) OwnClient(ctx context.Context, host, address string) (*hostapi.Client, error) {
	c, err := a.load(ctx)
	if err != nil {
		return nil, err
	}
	certificate, err := c.issueHere(hostTemplate(unitOwnHost, host, ""))
	if err != nil {
		return nil, err
	}
	return hostapi.NewClient(address, hostapi.PinOf(c.certificate), certificate), nil
}
