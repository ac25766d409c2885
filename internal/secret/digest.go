package secret

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
)

// Digest recognises a secret that cannot be read back from where it was
// loaded. It is salted, and belongs in root's files only.
type Digest struct {
	Salt string `json:"salt"`
	Sum  []byte `json:"sum"`
}

// Digest returns a freshly salted digest.
func (s Secret) Digest() Digest {
	salt := rand.Text()
	return Digest{Salt: salt, Sum: s.sum(salt)}
}

// Matches reports whether d was made from s. The zero Digest matches nothing.
func (d Digest) Matches(s Secret) bool { return hmac.Equal(d.Sum, s.sum(d.Salt)) }

func (s Secret) sum(salt string) []byte {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(s.Reveal()))
	return mac.Sum(nil)
}
