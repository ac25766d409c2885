package file

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/plumbline/plumbline/internal/trust"
	"github.com/plumbline/plumbline/state/model"
)

// readClientTLS reads only the paths, which it finds with get or with require.
func readClientTLS(v *value, find func(*value, string) *value) model.TLS {
	if v == nil {
		return model.TLS{}
	}
	v.fields("certificate", "key", "ca")
	v.doc.loader.clientTLS = append(v.doc.loader.clientTLS, v)
	path := func(key string) string {
		if name := find(v, key).name(); name != "" {
			return v.doc.absolutePath(name)
		}
		return ""
	}
	return model.TLS{Certificate: path("certificate"), Key: path("key"), CA: path("ca")}
}

// checkClientTLS reads the files as a connection would.
func checkClientTLS(v *value) {
	if v.parent.hasFaults {
		return
	}
	if ca, ok := readTLSFile(v.get("ca")); ok && !x509.NewCertPool().AppendCertsFromPEM(trust.PEM(ca)) {
		v.get("ca").refuse("cannot use %q: it holds no PEM certificate", v.get("ca").node.Value)
	}
	certificate, hasCertificate := readTLSFile(v.get("certificate"))
	if key, hasKey := readTLSFile(v.get("key")); hasCertificate && hasKey {
		if _, err := tls.X509KeyPair(trust.PEM(certificate), trust.PEM(key)); err != nil {
			v.get("certificate").refuse("cannot use %q with its key: %v", v.get("certificate").node.Value, err)
		}
	}
}
