// Package certificate turns certificates and keys, as people keep them, into
// plain PEM. No error holds any of its input.
package certificate

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/trust"
)

// The types of PEM block that [Extract] is for.
const (
	CertificateBlock = "CERTIFICATE"
	CRLBlock         = "X509 CRL"
)

// Bundle is a key, and the chain that begins with its certificate.
type Bundle struct {
	Chain string
	Key   secret.Secret
	Leaf  *x509.Certificate
}

// Unpack finds one key and its certificates in files of PEM or of PKCS#12
// without a passphrase, in any order.
func Unpack(files ...[]byte) (Bundle, error) {
	var found contents
	for _, data := range files {
		read := found.readPEM
		if !bytes.Contains(data, []byte("-----BEGIN ")) {
			read = found.readPKCS12
		}
		if err := read(data); err != nil {
			return Bundle{}, err
		}
	}
	return found.bundle()
}

type contents struct {
	certificates []*x509.Certificate
	keys         []any
}

func (c *contents) readPKCS12(data []byte) error {
	if asksTooManyRounds(data, 0) {
		return fmt.Errorf("the PKCS#12 file takes more than %d iterations to open: export it with fewer", maxRounds)
	}
	key, first, others, err := pkcs12.DecodeChain(data, "")
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return errors.New("the PKCS#12 file has a passphrase: export it with an empty one")
	} else if err != nil {
		return errors.New("it is neither PEM, nor PKCS#12 with one key and its certificate")
	}
	c.keys, c.certificates = append(c.keys, key), append(append(c.certificates, first), others...)
	return nil
}

func (c *contents) readPEM(data []byte) error {
	all, err := blocks(data)
	for _, block := range all {
		var parsed any
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY" || strings.Contains(block.Headers["Proc-Type"], "ENCRYPTED"):
			return errors.New("the key has a passphrase: take it off with openssl pkey")
		case block.Type == CertificateBlock:
			parsed, err = x509.ParseCertificate(block.Bytes)
		case block.Type == "PRIVATE KEY":
			parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
		case block.Type == "RSA PRIVATE KEY":
			parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes)
		case block.Type == "EC PRIVATE KEY":
			parsed, err = x509.ParseECPrivateKey(block.Bytes)
		default:
			continue // such as EC or DH parameters
		}
		if err != nil {
			return fmt.Errorf("its %s is damaged, or of a kind that is not supported", block.Type)
		} else if certificate, is := parsed.(*x509.Certificate); is {
			c.certificates = append(c.certificates, certificate)
		} else {
			c.keys = append(c.keys, parsed)
		}
	}
	return err
}

// blocks fails where the library would skip one, as in a file that is half written.
func blocks(data []byte) (all []*pem.Block, err error) {
	data = trust.PEM(data)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, block)
	}
	if len(all) < bytes.Count(data, []byte("-----BEGIN ")) {
		return nil, errors.New("a PEM block in it is damaged or cut short")
	}
	return all, nil
}

func (c contents) bundle() (Bundle, error) {
	switch {
	case len(c.certificates) == 0:
		return Bundle{}, errors.New("it holds no certificate")
	case len(c.keys) == 0:
		return Bundle{}, errors.New("it holds no private key")
	case len(c.keys) > 1:
		return Bundle{}, errors.New("it holds more than one private key")
	}
	der, err := x509.MarshalPKCS8PrivateKey(c.keys[0])
	signer, signs := c.keys[0].(crypto.Signer)
	if err != nil || !signs {
		return Bundle{}, errors.New("the key is of a kind that is not supported")
	}
	at := slices.IndexFunc(c.certificates, func(certificate *x509.Certificate) bool {
		public, known := certificate.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return known && public.Equal(signer.Public())
	})
	if at < 0 {
		return Bundle{}, errors.New("the key is not that of the certificate")
	}
	b := Bundle{Leaf: c.certificates[at], Key: secret.New(encode("PRIVATE KEY", der))}
	b.Chain = encode(CertificateBlock, b.Leaf.Raw)
	for _, other := range c.certificates {
		if !other.Equal(b.Leaf) {
			b.Chain += encode(CertificateBlock, other.Raw)
		}
	}
	return b, nil
}

// Extract returns the blocks of one type in a PEM file, and so none of its keys.
func Extract(data []byte, blockType string) (string, error) {
	all, err := blocks(data)
	var text strings.Builder
	for _, block := range all {
		if block.Type == blockType {
			text.WriteString(encode(blockType, block.Bytes))
		}
	}
	if err == nil && text.Len() == 0 {
		err = fmt.Errorf("it holds no %s in PEM form", blockType)
	}
	return text.String(), err
}

func encode(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}

// NextUpdate returns when the first of some CRLs in PEM expires. It is zero if none does.
func NextUpdate(crls string) (first time.Time) {
	all, _ := blocks([]byte(crls)) // Validation reports what cannot be read.
	for _, block := range all {
		if list, err := x509.ParseRevocationList(block.Bytes); err == nil && !list.NextUpdate.IsZero() && (first.IsZero() || list.NextUpdate.Before(first)) {
			first = list.NextUpdate
		}
	}
	return first
}
