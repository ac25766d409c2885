package authority

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

// patience is how long a caller waits for the store to vouch for it.
const patience = 5 * time.Second

const reinvite = ": the host needs a new token from plumbline host invite"

// errStore says no more, since it is for callers who are not known yet.
var errStore = errors.New("it cannot reach its store")

func refuse(format string, arguments ...any) error {
	return hostapi.Refusal(fmt.Sprintf(format, arguments...))
}

// discreet hides the store's name and words.
func discreet(err error) error {
	if _, refused := errors.AsType[hostapi.Refusal](err); err == nil || refused {
		return err
	}
	return errStore
}

func (a *Authority) Admit(ctx context.Context, certificate *x509.Certificate) (host string, due bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := a.load(ctx)
	if err == nil {
		err = a.checkIssued(c, certificate)
	}
	if err == nil {
		err = a.checkEnrolled(ctx, certificate)
	}
	if err != nil {
		return "", false, discreet(err)
	}
	// One that ends with the CA would gain nothing.
	due = certificate.NotAfter.Sub(a.now()) < a.settings.buffer && certificate.NotAfter.Before(c.certificate.NotAfter)
	return certificate.Subject.CommonName, due, nil
}

func unitOf(certificate *x509.Certificate) string {
	return strings.Join(certificate.Subject.OrganizationalUnit, "\n")
}

func (a *Authority) checkIssued(c *ca, certificate *x509.Certificate) error {
	_, err := certificate.Verify(x509.VerifyOptions{Roots: c.pool, CurrentTime: a.now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	switch unit := unitOf(certificate); {
	case certificate.CheckSignatureFrom(c.certificate) != nil:
		return refuse("the certificate is from another CA" + reinvite)
	case a.now().After(certificate.NotAfter):
		return refuse("the certificate expired at %s"+reinvite, certificate.NotAfter.UTC().Format(time.RFC3339))
	case a.now().Before(certificate.NotBefore):
		return refuse("the certificate is not valid yet, by the controller's clock")
	case err != nil || unit != unitHost && unit != unitOwnHost:
		return refuse("the certificate is not a host's")
	}
	return nil
}

func (a *Authority) checkEnrolled(ctx context.Context, certificate *x509.Certificate) error {
	host, enrolment := certificate.Subject.CommonName, certificate.Subject.SerialNumber
	var stored credential
	if err := a.store.View(ctx, func(tx *store.Tx) (err error) {
		stored, err = credentialOf(tx, host)
		return err
	}); err != nil {
		return err
	}
	switch own := unitOf(certificate) == unitOwnHost; {
	case own && stored.Enrolment != "":
		return refuse("%s is the name of a host that has joined", host)
	case own:
		return nil
	case stored.Enrolment == "" || stored.Enrolment != enrolment:
		return refuse("the certificate of %s has been revoked"+reinvite, host)
	case certificate.NotAfter.After(stored.Expires): // Only its use shows that a renewal has arrived.
		_ = a.store.Update(ctx, func(tx *store.Tx) error { // The next call tries again.
			stored, err := credentialOf(tx, host)
			if err != nil || stored.Enrolment != enrolment {
				return err
			}
			stored.Expires = certificate.NotAfter
			return credentials(tx).Put(host, stored)
		})
	}
	return nil
}

func (a *Authority) Renew(ctx context.Context, certificate *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	host, _, err := a.Admit(ctx, certificate)
	if err != nil {
		return nil, err
	} else if unitOf(certificate) != unitHost {
		return nil, refuse("a controller's host has its certificate from that controller")
	}
	renewed, err := a.issueToHost(a.loaded.Load(), host, certificate.Subject.SerialNumber, key)
	if err != nil {
		return nil, err
	}
	return renewed.Raw, nil
}

func (a *Authority) issueToHost(c *ca, host, enrolment string, key crypto.PublicKey) (*x509.Certificate, error) {
	if key, is := key.(*ecdsa.PublicKey); !is || key.Curve != elliptic.P256() {
		return nil, refuse("a host's key must be ECDSA on P-256")
	}
	template := hostTemplate(unitHost, host, enrolment)
	if template.NotBefore, template.NotAfter = a.now().Add(-skew), a.now().Add(a.settings.validity); template.NotAfter.After(c.certificate.NotAfter) {
		template.NotAfter = c.certificate.NotAfter
	}
	return c.issue(template, key)
}
