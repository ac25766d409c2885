package promises

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

const (
	hostsAddress = "10.1.0.11:9443"
	// publicSecret is every key in the fixtures. Its 32 bytes are a private key on P-256.
	publicSecret = "plumbline test key, not a secret"
)

type storedHeartbeatKey struct {
	Text string `json:"text"`
}

type storedCA struct {
	Pin         hostapi.Pin `json:"pin"`
	Certificate []byte      `json:"certificate"`
	Key         []byte      `json:"key"`
}

func testKey(site *serve.Site) *ecdsa.PrivateKey {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), []byte(publicSecret))
	site.Must(err)
	return key
}

// timeless issues a certificate again, for the test key and for any date. Without a CA it signs itself.
func timeless(site *serve.Site, der []byte, ca *x509.Certificate) *x509.Certificate {
	c, err := x509.ParseCertificate(der)
	site.Must(err)
	key := testKey(site)
	c.NotBefore, c.NotAfter = time.Unix(0, 0), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	if c.PublicKey, c.SubjectKeyId = key.Public(), nil; ca == nil {
		c.RawSubject, c.Subject.CommonName, ca = nil, "Plumbline test CA, whose key is public", c
	}
	der, err = x509.CreateCertificate(rand.Reader, c, ca, key.Public(), key)
	site.Must(err)
	c, err = x509.ParseCertificate(der)
	site.Must(err)
	return c
}

// edited fails if T lacks a field that the program wrote, which the fixture would lose.
func edited[T any](site *serve.Site, document []byte, change func(*T)) json.RawMessage {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	site.Must(decoder.Decode(&value))
	change(&value)
	document, err := json.Marshal(value)
	site.Must(err)
	return document
}

func editStored[T any](site *serve.Site, tx *store.Tx, kind, id string, change func(*T)) {
	table := store.Documents[json.RawMessage](tx, kind)
	document, err := table.Get(id)
	site.Must(err)
	site.Must(table.Put(id, edited(site, document, change)))
}

// plantTestKeys has the program store its CA and its heartbeat key, and then changes only their values.
func plantTestKeys(site *serve.Site) (ca *x509.Certificate) {
	key, err := x509.MarshalPKCS8PrivateKey(testKey(site))
	site.Must(err)
	inStore(site, func(s *store.Store) {
		site.Must(authority.New(s, authority.Settings{}).Open(site.Context()))
		site.Must(s.Update(site.Context(), health.RotateKey))
		site.Must(s.Update(site.Context(), func(tx *store.Tx) error {
			editStored(site, tx, "heartbeat-key", "root", func(k *storedHeartbeatKey) { k.Text = publicSecret })
			editStored(site, tx, "ca", "hosts", func(root *storedCA) {
				ca = timeless(site, root.Certificate, nil)
				*root = storedCA{Pin: hostapi.PinOf(ca), Certificate: ca.Raw, Key: key}
			})
			return nil
		}))
	})
	return ca
}

// joinedHost is a second machine, whose identity is kept in a file beside a stored database.
type joinedHost struct {
	*serve.Site
	machine  *lab.Machine
	identity string
}

func newJoinedHost(site *serve.Site, identity string) joinedHost {
	machine := lab.NewMachine(site.T, "joined")
	machine.Plug("lan", "eth0")
	machine.Sh(site.T, "ip address add 10.1.0.12/16 dev eth0; mkdir -p "+filepath.Dir(serve.IdentityFile))
	return joinedHost{site, machine, identity}
}

func (h joinedHost) await(state string) {
	h.Eventually("the joined host to be "+state, func() error {
		if out, _ := h.Plumbline("host", "list"); !regexp.MustCompile(`(?m)^joined +east +` + state).MatchString(out) {
			return fmt.Errorf("the hosts are:\n%s", out)
		}
		return nil
	})
}

// call runs the host's agent until the controller has admitted it.
func (h joinedHost) call(flags ...string) {
	agent := h.NewDaemon(h.machine, "joined", append([]string{"run", "--controller", hostsAddress}, flags...)...)
	agent.Launch()
	h.await("alive")
	agent.Stop()
}

// join keeps the host's identity. It leaves the host drained, and stopped, so that only a new call makes it alive.
func (h joinedHost) join(ca *x509.Certificate) {
	h.call("--token-file", h.Write("token", h.Stdout("host", "invite", "joined", "--zone", "east")))
	h.await("stopped")
	h.Stdout("host", "drain", "joined")

	key, err := x509.MarshalECPrivateKey(testKey(h.Site))
	h.Must(err)
	written, err := os.ReadFile(h.machine.Path(serve.IdentityFile))
	h.Must(err)
	identity := edited(h.Site, written, func(id *serve.Identity) {
		id.Held.Key = "This is a test's key, and public.\n" + editedPEM(id.Held.Key, func([]byte) []byte { return key })
		id.Held.Certificate = editedPEM(id.Held.Certificate, func(der []byte) []byte { return timeless(h.Site, der, ca).Raw })
	})
	h.Must(os.WriteFile(h.identity, append(identity, '\n'), 0o644))
}

func editedPEM(text string, change func(der []byte) []byte) string {
	block, _ := pem.Decode([]byte(text))
	block.Bytes = change(block.Bytes)
	return string(pem.EncodeToMemory(block))
}

// returns has no token, so it needs the stored CA, the stored enrolment and the host's own file.
func (h joinedHost) returns() {
	lab.Sh(h.T, "install -m 600 "+h.identity+" "+h.machine.Path(serve.IdentityFile))
	h.call()
}
