package haproxy

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

var (
	ciphersPattern = regexp.MustCompile(`^[\w+!:@=.-]+$`)
	alpnPattern    = regexp.MustCompile(`^(h2|http/1\.[01])$`)

	tlsVersions  = []model.TLSVersion{model.TLS10, model.TLS11, model.TLS12, model.TLS13}
	versionNames = map[model.TLSVersion]syntax{model.TLS10: "TLSv1.0", model.TLS11: "TLSv1.1", model.TLS12: "TLSv1.2", model.TLS13: "TLSv1.3"}

	clientVerification = map[model.ClientAuthentication]syntax{model.ClientAuthOptional: "optional", model.ClientAuthMandatory: "required"}
)

// termination returns the options of a listener's binds, and attaches the files that they name.
func (r *renderer) termination(l model.Listener) syntax {
	if (l.TLS != nil) != (l.Protocol == model.ProtocolTerminatedHTTPS) {
		r.fail("TERMINATED_HTTPS, and no other protocol, needs a certificate")
	}
	if l.TLS == nil {
		return ""
	}
	stem := "listener." + l.ID
	var list strings.Builder // HAProxy picks by the names in them, and falls back on the first
	for i, certificate := range l.TLS.Certificates() {
		fmt.Fprintln(&list, r.attachCertificate(fmt.Sprintf("%s.%d.pem", stem, i+1), certificate))
	}
	options := r.phrase(" ssl crt-list %s%s alpn %s", r.attachText(stem+".list", list.String()), r.negotiation(l.TLS.TLSOptions), r.alpn(l.TLS.ALPN))
	if mode := l.TLS.ClientAuthentication; mode != model.ClientAuthNone {
		options += r.phrase(" verify %s%s", spell(&r.writer, clientVerification, "client_authentication", mode), r.trust(stem, l.TLS.ClientCA, l.TLS.ClientCRL))
	}
	return options
}

// reencryption returns the options that a pool's servers and probes share, and attaches the files that they name.
func (r *renderer) reencryption(p model.Pool) syntax {
	stem := "pool." + p.ID
	options := r.negotiation(p.TLS.TLSOptions)
	if p.TLS.Certificate != nil {
		options += r.phrase(" crt %s", r.attachCertificate(stem+".pem", *p.TLS.Certificate))
	}
	if p.TLS.CA == "" && p.TLS.CRL == "" {
		return options + " verify none"
	}
	return options + " verify required" + r.trust(stem, p.TLS.CA, p.TLS.CRL)
}

func (r *renderer) attachCertificate(name string, c model.Certificate) string {
	return r.attach(File{Name: name, Content: secret.New(c.Chain + c.Key.Reveal()), Secret: true})
}

func (r *renderer) trust(stem, ca, crl string) syntax {
	if ca == "" {
		r.fail("there is no CA to check certificates with")
	}
	options := r.phrase(" ca-file %s", r.attachText(stem+".ca", ca))
	if crl != "" {
		options += r.phrase(" crl-file %s", r.attachText(stem+".crl", crl))
	}
	return options
}

// negotiation returns the options for versions and ciphers. OpenSSL has one
// list for the suites of TLS 1.3, and another for all older ciphers.
func (r *renderer) negotiation(o model.TLSOptions) (options syntax) {
	var suites, ciphers []string
	for name := range strings.SplitSeq(r.matching(ciphersPattern, "tls_ciphers", o.Ciphers), ":") {
		if strings.HasPrefix(name, "TLS_") {
			suites = append(suites, name)
		} else if name != "" {
			ciphers = append(ciphers, name)
		}
	}
	oldest, newest := r.versionRange(o.Versions)
	if len(ciphers) == 0 {
		if oldest = model.TLS13; newest != model.TLS13 {
			r.fail("tls_ciphers names no cipher for %s", newest)
		}
	}
	if (oldest == model.TLS10 || oldest == model.TLS11) && !strings.Contains(o.Ciphers, "@SECLEVEL") {
		ciphers = append(ciphers, "@SECLEVEL=0") // at any other, OpenSSL 3 refuses those versions
	}
	options = r.phrase(" ssl-min-ver %s ssl-max-ver %s", versionNames[oldest], versionNames[newest])
	if len(ciphers) > 0 {
		options += r.phrase(" ciphers %s", strings.Join(ciphers, ":"))
	}
	if len(suites) > 0 {
		options += r.phrase(" ciphersuites %s", strings.Join(suites, ":"))
	}
	return options
}

// versionRange refuses a gap, at which OpenSSL would drop the versions on one side.
func (r *renderer) versionRange(versions []model.TLSVersion) (oldest, newest model.TLSVersion) {
	sorted := slices.Compact(slices.Sorted(slices.Values(versions))) // their names sort by age
	for first := range tlsVersions {
		if rest := tlsVersions[first:]; len(sorted) > 0 && slices.Equal(sorted, rest[:min(len(sorted), len(rest))]) {
			return sorted[0], sorted[len(sorted)-1]
		}
	}
	r.fail("tls_versions cannot be %q: it takes a run of %q without a gap", versions, tlsVersions)
	return "", ""
}

func (r *renderer) alpn(protocols []string) string {
	for _, protocol := range protocols {
		r.matching(alpnPattern, "an ALPN protocol", protocol)
	}
	return strings.Join(protocols, ",")
}

func (r *renderer) hsts(h model.HSTS) string {
	value := fmt.Sprintf("max-age=%d", r.between(0, math.MaxInt, "hsts_max_age", h.MaxAge))
	if h.IncludeSubdomains {
		value += "; includeSubDomains"
	}
	if h.Preload {
		value += "; preload"
	}
	return value
}
