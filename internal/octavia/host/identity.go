package host

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/secret"
)

const identityFile = "identity"

// identity is what a host keeps across boots. It is one file, so that no crash leaves a key without its certificate.
type identity struct {
	Held keyring `json:"held,omitzero"`
	// Sought is written before a token is shown, so that after a lost reply the same key asks again.
	Sought keyring `json:"sought,omitzero"`
}

// keyring is what comes of one token.
type keyring struct {
	Token       string      `json:"token_digest"`
	Pin         hostapi.Pin `json:"ca_pin"`
	Key         string      `json:"key"`                   // PEM
	Certificate string      `json:"certificate,omitempty"` // PEM
}

func readIdentity(dir rundir.Lasting) (id identity, err error) {
	text, err := os.ReadFile(dir.Path(identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return id, nil
	} else if err != nil {
		return id, err
	}
	if err = json.Unmarshal(text, &id); err == nil && id.Held != (keyring{}) {
		_, err = id.Held.pair()
	}
	if err == nil && id.Sought != (keyring{}) {
		_, err = id.Sought.key()
	}
	if err != nil { // Its words could quote the key.
		return id, fmt.Errorf("%s is damaged: remove it, and join with a new token", dir.Path(identityFile))
	}
	return id, nil
}

func (id identity) write(dir rundir.Lasting) error {
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return dir.Write(identityFile, text)
}

// rekeyed has a new key, and no certificate yet.
func (k keyring) rekeyed() (keyring, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return k, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	k.Key, k.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), ""
	return k, err
}

// certified fails unless the certificate is for its key.
func (k keyring) certified(der []byte) (keyring, error) {
	k.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	_, err := k.pair()
	return k, err
}

func (k keyring) key() (*ecdsa.PrivateKey, error) {
	block, _ := pem.Decode([]byte(k.Key))
	if block == nil {
		return nil, errors.New("there is no key")
	}
	return x509.ParseECPrivateKey(block.Bytes)
}

func (k keyring) pair() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(k.Certificate), []byte(k.Key))
}

func digestOf(token hostapi.Token) string {
	digest := sha256.Sum256([]byte(token.Text().Reveal()))
	return hex.EncodeToString(digest[:])
}

// tokenIn reads a file each time, and a pipe once.
func tokenIn(path string) func() (hostapi.Token, error) {
	read := func() (hostapi.Token, error) { return readToken(path) }
	if info, err := os.Stat(path); path == "" {
		return nil
	} else if err == nil && !info.Mode().IsRegular() {
		return sync.OnceValues(read)
	}
	return read
}

// readToken does not quote the path, which may be a token that was put in its place.
func readToken(path string) (hostapi.Token, error) {
	file, err := os.Open(path)
	if err != nil {
		return hostapi.Token{}, fmt.Errorf("--token-file: %w", errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return hostapi.Token{}, fmt.Errorf("--token-file: %w", err)
	}
	token, err := hostapi.ParseToken(secret.New(string(text)))
	if err != nil {
		return token, fmt.Errorf("--token-file %s: %w", path, err)
	}
	return token, nil
}
