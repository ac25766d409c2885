package record

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/plumbline/plumbline/internal/certificate"
	"github.com/plumbline/plumbline/state/model"
)

// References lists the secrets that [LoadBalancer.Model] needs.
func (lb *LoadBalancer) References() (all []string) {
	for _, l := range those(lb.Listeners, (*Object).served) {
		all = append(all, ReferencesOf(l)...)
	}
	for _, pool := range those(lb.Pools, (*Object).served) {
		if pool.TLSEnabled {
			all = append(all, ReferencesOf(pool)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ReferencesOf lists the secrets that one object names.
func ReferencesOf(node Node) (named []string) {
	switch n := node.(type) {
	case *Listener:
		named = append([]string{string(n.DefaultRef), string(n.ClientCARef), string(n.ClientCRLRef)}, n.SNIRefs...)
	case *Pool:
		named = []string{string(n.CertificateRef), string(n.CARef), string(n.CRLRef)}
	}
	return slices.DeleteFunc(named, func(reference string) bool { return reference == "" })
}

// Completed has the default for each option that is null. An empty list stays, to be refused.
func (o TLSOptions) Completed() TLSOptions {
	defaults := model.DefaultTLSOptions()
	o.Ciphers = cmp.Or(o.Ciphers, Optional(defaults.Ciphers))
	if o.Versions == nil {
		o.Versions = defaults.Versions
	}
	if o.ALPN == nil {
		o.ALPN = defaults.ALPN
	}
	return o
}

func (o TLSOptions) model() model.TLSOptions {
	return model.TLSOptions{Ciphers: string(o.Ciphers), Versions: o.Versions, ALPN: o.ALPN}
}

func (t *translation) listenerTLS(at path, l *Listener) *model.ListenerTLS {
	hsts := l.HSTSIncludeSubdomains || l.HSTSPreload
	if l.Protocol != model.ProtocolTerminatedHTTPS {
		used := len(ReferencesOf(l)) > 0 || l.ClientAuthentication != model.ClientAuthNone || hsts || l.HSTSMaxAge != nil ||
			l.Ciphers != "" || len(l.Versions)+len(l.ALPN) > 0
		t.refuseIf(used, at.at("protocol"), "only a TERMINATED_HTTPS listener takes certificates and TLS settings")
		return nil
	}
	translated := &model.ListenerTLS{
		TLSOptions: l.model(), ClientAuthentication: l.ClientAuthentication,
		ClientCA:  t.blocks(at.at("client_ca_tls_container"), l.ClientCARef, certificate.CertificateBlock),
		ClientCRL: t.blocks(at.at("client_crl_container"), l.ClientCRLRef, certificate.CRLBlock),
	}
	if l.DefaultRef != "" {
		translated.Default = new(t.certificate(at.at("default_tls_container"), string(l.DefaultRef)))
	}
	for index, reference := range l.SNIRefs {
		t.refuseIf(reference == "", at.at("sni_containers"), "holds an empty reference")
		translated.SNI = append(translated.SNI, t.certificate(at.at("sni_containers", strconv.Itoa(index)), reference))
	}
	if l.HSTSMaxAge != nil {
		translated.HSTS = &model.HSTS{MaxAge: *l.HSTSMaxAge, IncludeSubdomains: l.HSTSIncludeSubdomains, Preload: l.HSTSPreload}
	}
	t.refuseIf(hsts && l.HSTSMaxAge == nil, at.at("hsts_max_age"), "is required by hsts_include_subdomains and hsts_preload")
	return translated
}

func (t *translation) poolTLS(at path, p *Pool) *model.PoolTLS {
	if !p.TLSEnabled {
		// As in Octavia, the options are kept for later. They are judged now.
		for _, violation := range p.Completed().model().Validate() {
			t.refuseIf(true, at.at(violation.Path...), "%s", violation.Cause)
		}
		return nil
	}
	translated := &model.PoolTLS{
		TLSOptions: p.model(),
		CA:         t.blocks(at.at("ca_tls_container"), p.CARef, certificate.CertificateBlock),
		CRL:        t.blocks(at.at("crl_container"), p.CRLRef, certificate.CRLBlock),
	}
	if p.CertificateRef != "" {
		translated.Certificate = new(t.certificate(at.at("tls_container"), string(p.CertificateRef)))
	}
	return translated
}

func (t *translation) read(at path, reference string) (value Secret, known bool) {
	value, known = t.secrets[reference]
	if !known {
		t.unread = append(t.unread, model.Violation{Path: at, Cause: strconv.Quote(reference) + " has not been read"})
	}
	return value, known
}

func (t *translation) certificate(at path, reference string) model.Certificate {
	value, _ := t.read(at, reference)
	t.refuseIf(value.notBundle != nil, at, "%q: %v", reference, value.notBundle)
	return model.Certificate{Chain: value.bundle.Chain, Key: value.bundle.Key}
}

// blocks never returns empty text for a reference: that would mean that nobody is checked.
func (t *translation) blocks(at path, reference Optional, blockType string) string {
	if reference == "" {
		return ""
	}
	value, known := t.read(at, string(reference))
	text, err := certificate.Extract([]byte(value.content.Reveal()), blockType)
	if err != nil || text == "" {
		t.refuseIf(known && err != nil, at, "%q: %v", reference, err)
		return "unusable\n"
	}
	return text
}
