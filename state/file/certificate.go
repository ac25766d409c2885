package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/internal/certificate"
	"github.com/plumbline/plumbline/state/model"
)

const maxTLSFileSize = 1 << 20

// unreadablePEM stands for a file whose fault is reported already, and which must not pass for absent.
const unreadablePEM = "?"

func listenerTLSKeys() []string {
	return []string{
		"default_tls_container", "sni_containers", "client_authentication", "client_ca_tls_container", "client_crl_container",
		"tls_ciphers", "tls_versions", "alpn_protocols", "hsts_max_age", "hsts_include_subdomains", "hsts_preload",
	}
}

func poolTLSKeys() []string {
	return []string{"tls_container", "ca_tls_container", "crl_container", "tls_ciphers", "tls_versions", "alpn_protocols"}
}

func readListenerTLS(v *value) *model.ListenerTLS {
	t := &model.ListenerTLS{
		TLSOptions:           readTLSOptions(v),
		Default:              readOptionalCertificate(v.get("default_tls_container")),
		SNI:                  each(v.get("sni_containers").items(), readCertificate),
		ClientAuthentication: choiceOr(v.get("client_authentication"), model.ClientAuthNone, model.ClientAuthentications()),
		ClientCA:             readPEM(v.get("client_ca_tls_container"), certificate.CertificateBlock),
		ClientCRL:            readCRL(v.get("client_crl_container")),
	}
	if ca := v.get("client_ca_tls_container"); ca != nil && t.ClientAuthentication == model.ClientAuthNone {
		ca.warn("no client is asked for a certificate until client_authentication is OPTIONAL or MANDATORY")
	}
	hsts := model.HSTS{IncludeSubdomains: v.get("hsts_include_subdomains").boolean(false), Preload: v.get("hsts_preload").boolean(false)}
	if age := v.get("hsts_max_age"); age != nil {
		hsts.MaxAge, t.HSTS = int(age.duration(0)/time.Second), &hsts
	} else if hsts != (model.HSTS{}) {
		v.missing("hsts_max_age", "is required by hsts_include_subdomains and hsts_preload")
	}
	return t
}

func readPoolTLS(v *value) *model.PoolTLS {
	return &model.PoolTLS{
		TLSOptions:  readTLSOptions(v),
		Certificate: readOptionalCertificate(v.get("tls_container")),
		CA:          readPEM(v.get("ca_tls_container"), certificate.CertificateBlock),
		CRL:         readCRL(v.get("crl_container")),
	}
}

func readTLSOptions(v *value) model.TLSOptions {
	o := model.DefaultTLSOptions()
	if ciphers := v.get("tls_ciphers"); ciphers != nil {
		o.Ciphers = ciphers.text()
	}
	if versions := v.get("tls_versions"); versions != nil {
		o.Versions = each(versions.items(), func(v *value) model.TLSVersion { return choice(v, model.TLSVersions()...) })
	}
	if protocols := v.get("alpn_protocols"); protocols != nil {
		o.ALPN = each(protocols.items(), func(v *value) string { return choice(v, model.ALPNProtocols()...) })
	}
	return o
}

func readOptionalCertificate(v *value) *model.Certificate {
	if v == nil {
		return nil
	}
	return new(readCertificate(v))
}

// readCertificate reads one file with a key and its chain, or a file of each.
func readCertificate(v *value) model.Certificate {
	names := []*value{v}
	if v.node.Kind == yaml.MappingNode {
		v.fields("certificate", "key")
		names = []*value{v.require("certificate"), v.require("key")}
	}
	var files [][]byte
	for _, name := range names {
		if data, ok := readTLSFile(name); ok {
			files = append(files, data)
		}
	}
	if len(files) < len(names) {
		v.muted = true
		return model.Certificate{}
	}
	bundle, err := certificate.Unpack(files...)
	if err != nil {
		quoted := each(names, func(name *value) string { return fmt.Sprintf("%q", name.node.Value) })
		v.refuse("cannot use %s: %v", strings.Join(quoted, " with "), err)
	} else if expiry := bundle.Leaf.NotAfter; time.Now().After(expiry) {
		v.warn("the certificate expired on " + expiry.Format(time.DateOnly))
	}
	return model.Certificate{Chain: bundle.Chain, Key: bundle.Key}
}

func readCRL(v *value) string {
	text := readPEM(v, certificate.CRLBlock)
	if expiry := certificate.NextUpdate(text); !expiry.IsZero() && time.Now().After(expiry) {
		v.warn("the list expired on " + expiry.Format(time.DateOnly) + ", so every certificate of its CA is refused")
	}
	return text
}

func readPEM(v *value, blockType string) string {
	if v == nil {
		return ""
	}
	data, ok := readTLSFile(v)
	if !ok {
		return unreadablePEM
	}
	text, err := certificate.Extract(data, blockType)
	if err != nil {
		v.refuse("cannot use %q: %v", v.node.Value, err)
	}
	return cmp.Or(text, unreadablePEM)
}

// readTLSFile mutes the value if there is no content to be had.
func readTLSFile(v *value) (data []byte, ok bool) {
	if v != nil && (strings.Contains(v.node.Value, "-----") || strings.Contains(v.node.Value, "\n") || len(v.node.Value) > maxQuotedRunes && !strings.Contains(v.node.Value, ".")) {
		v.doc.markSecret(v.node)
	}
	name, ok := v.scalar("a file's path")
	switch {
	case !ok:
		return nil, false
	case name == "" || strings.Contains(name, "-----BEGIN"):
		v.refuse("expected a file's path, and not its content or nothing")
		return nil, false
	}
	l, path := v.doc.loader, v.doc.path(name)
	l.inputs[path] = true
	switch data, err := readSmallFile(path); {
	case errors.Is(err, fs.ErrPermission) && l.options.SkipUnreadableKeys:
		v.warn(v.doc.redact(fmt.Sprintf("cannot read %q, so it was not checked: %v", name, withoutPath(err)), v.node))
		v.muted = true
	case err != nil:
		v.refuse("cannot read %q: %v", name, withoutPath(err))
	default:
		return data, true
	}
	return nil, false
}

func readSmallFile(path string) ([]byte, error) {
	data, err := readAtMost(path, maxTLSFileSize+1)
	if len(data) > maxTLSFileSize {
		err = fmt.Errorf("it is larger than %d MiB", maxTLSFileSize>>20)
	}
	return data, err
}
