package hostapi

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
)

// ControllerName is in the certificate of every controller, and of no host. So
// a controller needs none for each address at which it can be reached.
const ControllerName = "controller.plumbline.invalid"

// Refusal is the error for a certificate or token that will not do. Its text is for the host to read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Pin identifies a CA by its key, so that its certificate may be issued anew.
type Pin string

// PinOf returns that of a CA's certificate.
func PinOf(ca *x509.Certificate) Pin {
	digest := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return Pin(base64.RawURLEncoding.EncodeToString(digest[:]))
}

// CheckController fails unless a chain is that of one of the CA's controllers.
func (p Pin) CheckController(chain []*x509.Certificate) error {
	at := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return PinOf(c) == p })
	if at < 1 {
		return errors.New("its certificate is not from the CA that invited this host")
	}
	roots := x509.NewCertPool()
	roots.AddCert(chain[at])
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: ControllerName, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}})
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("its certificate is not valid at the time that this host's clock shows")
	} else if err != nil {
		return fmt.Errorf("its certificate is not a controller's: %w", err)
	}
	return nil
}

// clientTLS shows the certificate, if there is one.
func (p Pin) clientTLS(certificate *tls.Certificate) *tls.Config {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // The usual check needs the CA's certificate, of which a host has only the pin.
		VerifyConnection:   func(state tls.ConnectionState) error { return p.CheckController(state.PeerCertificates) },
	}
	if certificate != nil {
		config.Certificates = []tls.Certificate{*certificate}
	}
	return config
}

// Token lets one host join once, and tells it which controllers to believe.
type Token struct {
	Host   string
	Pin    Pin
	Secret secret.Secret
}

// TokenPrefix begins every token, so that one which has gone astray can be recognised.
const TokenPrefix = "plumbline-join."

var tokenPattern = regexp.MustCompile(`^` + regexp.QuoteMeta(TokenPrefix) + `([!-~]+)\.([\w-]{43})\.([A-Z2-7]{26})$`)

// Text is what an operator carries to the host.
func (t Token) Text() secret.Secret {
	return secret.New(TokenPrefix + t.Host + "." + string(t.Pin) + "." + t.Secret.Reveal())
}

// ParseToken allows for what an editor puts around the text. Its error quotes none of it.
func ParseToken(text secret.Secret) (Token, error) {
	parts := tokenPattern.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(text.Reveal(), "\ufeff")))
	if parts == nil {
		return Token{}, errors.New("expected just the one line that plumbline host invite printed")
	}
	return Token{Host: parts[1], Pin: Pin(parts[2]), Secret: secret.New(parts[3])}, nil
}
