package model

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math"
	"regexp"
	"slices"
)

const (
	maxCiphers         = 2048
	maxSNICertificates = 200
	minRSABits         = 2048 // Debian's OpenSSL loads no smaller key
)

var ciphersPattern = regexp.MustCompile(`^[A-Za-z0-9+!:@=_.-]+$`)

func checkListenerTLS(f *field, t ListenerTLS) {
	checkTLSOptions(f, t.TLSOptions)
	if at := f.at("default_tls_container"); t.Default != nil {
		checkCertificate(at, *t.Default)
	} else {
		at.refuseIf(len(t.SNI) == 0, "a TERMINATED_HTTPS listener needs a certificate, here or in sni_containers")
	}
	if at := f.at("sni_containers"); checkCount(at, len(t.SNI), maxSNICertificates) {
		for index, certificate := range t.SNI {
			checkCertificate(at.item(index), certificate)
		}
	}
	ca := f.at("client_ca_tls_container")
	if checkOneOf(f.at("client_authentication"), t.ClientAuthentication, ClientAuthentications()) {
		ca.refuseIf(t.ClientCA == "" && t.ClientAuthentication != ClientAuthNone, "is required by client_authentication %s", t.ClientAuthentication)
	}
	checkAuthority(ca, t.ClientCA, f.at("client_crl_container"), t.ClientCRL)
	if t.HSTS != nil {
		checkRange(f.at("hsts_max_age"), t.HSTS.MaxAge, 0, math.MaxInt32)
	}
}

func checkPoolTLS(f *field, t PoolTLS) {
	checkTLSOptions(f, t.TLSOptions)
	if t.Certificate != nil {
		checkCertificate(f.at("tls_container"), *t.Certificate)
	}
	checkAuthority(f.at("ca_tls_container"), t.CA, f.at("crl_container"), t.CRL)
}

// Validate returns every rule that the options break by themselves.
func (o TLSOptions) Validate() []Violation {
	f := &field{checker: &checker{}}
	checkTLSOptions(f, o)
	return f.violations
}

func checkTLSOptions(f *field, o TLSOptions) {
	if at := f.at("tls_ciphers"); checkText(at, o.Ciphers, maxCiphers) {
		at.refuseIf(!ciphersPattern.MatchString(o.Ciphers), "%q is not a list of ciphers, which has only letters, digits and -+!:@=_.", o.Ciphers)
	}
	checkChoices(f.at("alpn_protocols"), o.ALPN, ALPNProtocols())
	if at, known := f.at("tls_versions"), TLSVersions(); checkChoices(at, o.Versions, known) {
		oldest := slices.IndexFunc(known, func(v TLSVersion) bool { return slices.Contains(o.Versions, v) })
		for _, version := range known[oldest : oldest+len(o.Versions)] {
			if !at.refuseIf(!slices.Contains(o.Versions, version), "leaves out %s, and OpenSSL allows no gap", version) {
				break
			}
		}
	}
}

func checkChoices[T ~string](f *field, chosen, known []T) bool {
	sound, before := f.refuseIf(len(chosen) == 0, "is empty: name one, or leave it out for the defaults"), seen[T]{}
	for index, choice := range chosen {
		sound = checkOneOf(f.item(index), choice, known) && f.item(index).refuseIf(before.again(choice), "%q is listed twice", choice) && sound
	}
	return sound
}

// checkCertificate quotes nothing of the key.
func checkCertificate(f *field, c Certificate) {
	chain := checkPEM(f, c.Chain, "CERTIFICATE", x509.ParseCertificate)
	if chain == nil {
		return
	}
	leaf := chain[0]
	if _, err := tls.X509KeyPair([]byte(c.Chain), []byte(c.Key.Reveal())); err != nil {
		f.refuse("the key is not that of the certificate, or is unusable")
	} else if key, isRSA := leaf.PublicKey.(*rsa.PublicKey); isRSA && key.N.BitLen() < minRSABits {
		f.refuse("the RSA key has %d bits; the least is %d", key.N.BitLen(), minRSABits)
	} else if leaf.Subject.CommonName == "" && len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		f.refuse("the certificate names no host: it has neither a common name nor an alternative name")
	}
}

func checkAuthority(caField *field, ca string, crlField *field, crl string) {
	var issuers []*x509.Certificate
	if ca != "" {
		issuers = checkPEM(caField, ca, "CERTIFICATE", x509.ParseCertificate)
	}
	if crl == "" || !crlField.refuseIf(ca == "", "needs %s", caField.step) {
		return
	}
	for _, list := range checkPEM(crlField, crl, "X509 CRL", x509.ParseRevocationList) {
		signed := func(issuer *x509.Certificate) bool {
			return issuer.CheckSignature(list.SignatureAlgorithm, list.RawTBSRevocationList, list.Signature) == nil
		}
		crlField.refuseIf(issuers != nil && !slices.ContainsFunc(issuers, signed), "the list is not signed by any certificate in %s", caField.step)
	}
}

// checkPEM returns nil unless the text has blocks of the type, and no others.
func checkPEM[T any](f *field, text, blockType string, parse func([]byte) (T, error)) (all []T) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if !f.refuseIf(block.Type != blockType, "holds a PEM block that is no %s", blockType) {
			return nil
		}
		value, err := parse(block.Bytes)
		if !f.refuseIf(err != nil, "holds a %s that cannot be read: %v", blockType, err) {
			return nil
		}
		all = append(all, value)
	}
	f.refuseIf(all == nil, "holds no %s in PEM form", blockType)
	return all
}
