package model

import "github.com/plumbline/plumbline/internal/secret"

// Certificate is PEM text that ends in a line end, whatever form its source had.
type Certificate struct {
	Chain string        // the certificate, then its intermediates
	Key   secret.Secret // not encrypted
}

// TLSOptions is what either side of a load balancer negotiates.
type TLSOptions struct {
	// Ciphers is an OpenSSL list. As in Octavia, it may name TLS 1.3 suites too.
	Ciphers  string
	Versions []TLSVersion // not empty, and without gaps
	ALPN     []string     // not empty; of h2, http/1.1 and http/1.0, best first
}

// DefaultTLSOptions is Octavia's default.
func DefaultTLSOptions() TLSOptions {
	return TLSOptions{
		Ciphers: "TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:" +
			"ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384:ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:" +
			"ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:" +
			"DHE-RSA-AES256-GCM-SHA384:DHE-RSA-CHACHA20-POLY1305:DHE-RSA-AES128-GCM-SHA256",
		Versions: []TLSVersion{TLS12, TLS13},
		ALPN:     ALPNProtocols(),
	}
}

// TLSVersion is a version of the protocol.
type TLSVersion string

// The versions.
const (
	TLS10 TLSVersion = "TLSv1"
	TLS11 TLSVersion = "TLSv1.1"
	TLS12 TLSVersion = "TLSv1.2"
	TLS13 TLSVersion = "TLSv1.3"
)

// ListenerTLS is how a listener ends TLS.
type ListenerTLS struct {
	TLSOptions
	// Default serves the clients that ask for no name in SNI. Where it is nil, the first of SNI does.
	Default              *Certificate
	SNI                  []Certificate
	ClientAuthentication ClientAuthentication
	ClientCA, ClientCRL  string // PEM, or empty
	HSTS                 *HSTS
}

// Certificates lists them all, the default first.
func (t ListenerTLS) Certificates() []Certificate {
	if t.Default == nil {
		return t.SNI
	}
	return append([]Certificate{*t.Default}, t.SNI...)
}

// ClientAuthentication says whether clients show a certificate.
type ClientAuthentication string

// The modes of client authentication.
const (
	ClientAuthNone      ClientAuthentication = "NONE"
	ClientAuthOptional  ClientAuthentication = "OPTIONAL"
	ClientAuthMandatory ClientAuthentication = "MANDATORY"
)

// HSTS is the Strict-Transport-Security header of a listener's responses.
type HSTS struct {
	MaxAge            int // seconds
	IncludeSubdomains bool
	Preload           bool
}

// PoolTLS is how traffic to members is encrypted again.
type PoolTLS struct {
	TLSOptions
	Certificate *Certificate // shown to members, if not nil
	CA, CRL     string       // PEM. Without a CA, members' certificates are not checked
}
