package authority

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"errors"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
)

// credential is how a host proves its name. A controller's own host has none.
type credential struct {
	Host string `json:"host"`
	// Enrolment is in each of its certificates, and empty until it has joined.
	Enrolment string `json:"enrolment,omitempty"`
	// Expires is the end of the latest certificate that it has used.
	Expires    time.Time  `json:"expires,omitzero"`
	Invitation invitation `json:"invitation,omitzero"` // the latest
}

type invitation struct {
	Digest  []byte    `json:"digest"` // of the token's secret
	Zone    string    `json:"zone,omitempty"`
	Expires time.Time `json:"expires"`
	// Granted is the certificate that it was redeemed for, which is kept for a host that missed the reply.
	Granted []byte `json:"granted,omitempty"`
}

func credentials(tx *store.Tx) store.Table[credential] {
	return store.Documents[credential](tx, "credential")
}

// credentialOf returns a blank one for a host that has none.
func credentialOf(tx *store.Tx, host string) (credential, error) {
	c, err := credentials(tx).Get(host)
	if errors.Is(err, store.ErrNotFound) {
		return credential{Host: host}, nil
	}
	return c, err
}

func digestOf(s secret.Secret) []byte {
	digest := sha256.Sum256([]byte(s.Reveal()))
	return digest[:]
}

// checkJoinable fails for the name of a controller's own host.
func (c credential) checkJoinable(tx *store.Tx) error {
	_, err := tx.Hosts().Get(c.Host)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err == nil && c.Enrolment == "":
		return refuse("%s is a controller's own host: choose another name, or remove that host first", c.Host)
	}
	return err
}

// EnrolOwn adds a controller's own host, unless one of that name has joined.
func EnrolOwn(tx *store.Tx, host, zone string) error {
	c, err := credentialOf(tx, host)
	if err != nil {
		return err
	} else if c.Enrolment != "" {
		return refuse("%s is the name of a host that has joined: give this controller another --host, or remove that one first", host)
	}
	return tx.Enrol(host, zone)
}

// Invite replaces any earlier token of the host. One that has joined keeps its
// certificate and its zone until the token is used.
func Invite(tx *store.Tx, host, zone string, expires time.Time) (hostapi.Token, error) {
	token := hostapi.Token{Host: host, Secret: secret.New(rand.Text())}
	ca, err := roots(tx).Get(rootID)
	if errors.Is(err, store.ErrNotFound) {
		return token, errors.New("no controller of this store has answered hosts yet: start plumbline serve with --listen-hosts")
	} else if err != nil {
		return token, err
	}
	c, err := credentialOf(tx, host)
	if err == nil {
		err = c.checkJoinable(tx)
	}
	if err != nil {
		return token, err
	}
	token.Pin, c.Invitation = ca.Pin, invitation{Digest: digestOf(token.Secret), Zone: zone, Expires: expires.UTC()}
	return token, credentials(tx).Put(host, c)
}

func (a *Authority) Join(ctx context.Context, token hostapi.Token, key crypto.PublicKey) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	issuer, err := a.load(ctx)
	if err != nil {
		return nil, discreet(err)
	}
	var c credential
	check := func(tx *store.Tx) (err error) {
		if c, err = credentialOf(tx, token.Host); err != nil {
			return err
		} else if err := c.Invitation.check(token, key, a.now()); err != nil {
			return err
		}
		return c.checkJoinable(tx)
	}
	// A stranger must not get to wait for the writers' lock.
	if err := a.store.View(ctx, check); err != nil || c.Invitation.Granted != nil {
		return c.Invitation.grantedUnless(err)
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		if err := check(tx); err != nil || c.Invitation.Granted != nil {
			return err
		}
		c.Enrolment = rand.Text()
		certificate, err := a.issueToHost(issuer, c.Host, c.Enrolment, key)
		if err != nil {
			return err
		}
		c.Invitation.Granted, c.Expires = certificate.Raw, certificate.NotAfter
		if err := credentials(tx).Put(c.Host, c); err != nil {
			return err
		}
		return tx.Enrol(c.Host, c.Invitation.Zone)
	})
	return c.Invitation.grantedUnless(err)
}

func (i invitation) grantedUnless(err error) ([]byte, error) {
	if err != nil {
		return nil, discreet(err)
	}
	return i.Granted, nil
}

// check lets a token be used again only with the same key.
func (i invitation) check(token hostapi.Token, key crypto.PublicKey, now time.Time) error {
	switch {
	case subtle.ConstantTimeCompare(i.Digest, digestOf(token.Secret)) != 1:
		return refuse("the token is not known, or a later one has replaced it" + reinvite)
	case i.Granted == nil && now.After(i.Expires):
		return refuse("the token expired at %s"+reinvite, i.Expires.Format(time.RFC3339))
	case i.Granted == nil:
		return nil
	}
	granted, err := x509.ParseCertificate(i.Granted)
	if err != nil {
		return err
	} else if first, is := granted.PublicKey.(*ecdsa.PublicKey); !is || !first.Equal(key) {
		return refuse("the token has been used already" + reinvite)
	}
	return nil
}

// Remove revokes a host's certificates and its token, and has its amphorae
// replaced. It fails with [store.ErrNotFound] if there is no such host.
func Remove(tx *store.Tx, host string) error {
	c, err := credentialOf(tx, host)
	if err == nil {
		err = tx.RemoveHost(host)
	}
	if err != nil && (!errors.Is(err, store.ErrNotFound) || c.Invitation.Digest == nil) {
		return err
	}
	return credentials(tx).Delete(host)
}

// Standing is what the CA knows of a host. Each time is zero where it does not apply.
type Standing struct {
	CertificateExpires time.Time
	// TokenExpires and TokenZone are those of a token that has not been used.
	TokenExpires time.Time
	TokenZone    string
}

// Standings has them by host.
func Standings(tx *store.Tx) (map[string]Standing, error) {
	all, err := credentials(tx).List()
	standings := map[string]Standing{}
	for _, c := range all {
		s := Standing{CertificateExpires: c.Expires}
		if c.Invitation.Granted == nil {
			s.TokenExpires, s.TokenZone = c.Invitation.Expires, c.Invitation.Zone
		}
		standings[c.Host] = s
	}
	return standings, err
}
