package heartbeat

import (
	"bytes"
	"compress/zlib"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/plumbline/plumbline/internal/secret"
)

// A datagram is
//
//	zlib(JSON) | epoch | hex(HMAC-SHA256(all that goes before))
//
// Without the epoch that is Octavia's envelope, and with it Octavia still reads
// it, since zlib stops at the end of its stream. The epoch is outside so that a
// receiver finds the key without inflating anything that is not yet proven.
const (
	epochSize     = 8
	signatureSize = 2 * sha256.Size
	// longestMessage bounds what a datagram may inflate to.
	longestMessage = 64 << 10
)

// ErrSignature is that of a datagram which was not made with the key.
var ErrSignature = errors.New("its signature is wrong")

// Epoch names a [Key]. It is no secret, and is never used twice.
type Epoch uint64

// Key is what one run of one host's agent signs with, for one leader.
type Key struct {
	Epoch  Epoch         `json:"epoch,string"`
	Secret secret.Secret `json:"secret"`
	// Encrypt has the compressed message sealed with AES-256-GCM, which Octavia cannot read.
	Encrypt bool `json:"encrypt,omitempty"`
}

// Derive returns a host's key, from which neither root nor another host's can be found.
func Derive(root secret.Secret, host string, epoch Epoch, encrypt bool) Key {
	derived := mac(root, fmt.Appendf(nil, "plumbline heartbeat %016x %s", epoch, host))
	return Key{Epoch: epoch, Secret: secret.New(hex.EncodeToString(derived)), Encrypt: encrypt}
}

// mac takes the key's text as it is, as Octavia does, though it be hexadecimal.
func mac(key secret.Secret, message []byte) []byte {
	h := hmac.New(sha256.New, []byte(key.Reveal()))
	h.Write(message)
	return h.Sum(nil)
}

func (k Key) sign(payload []byte) []byte { return hex.AppendEncode(payload, mac(k.Secret, payload)) }

func (k Key) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(mac(k.Secret, []byte("cipher"))) // shorter than any signed payload
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// These are kept because making one costs more than using it.
var (
	compressors = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}
	inflaters   sync.Pool
)

// Encode returns a beat's datagram.
func (k Key) Encode(b Beat) ([]byte, error) {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	if err := errors.Join(json.NewEncoder(compressor).Encode(b), compressor.Close()); err != nil {
		return nil, err
	}
	payload := compressed.Bytes()
	if k.Encrypt {
		aead, err := k.cipher()
		if err != nil {
			return nil, err
		}
		payload = aead.Seal(nil, nil, payload, nil)
	}
	return k.sign(binary.BigEndian.AppendUint64(payload, uint64(k.Epoch))), nil
}

// EpochOf says which key a datagram claims to be made with, or 0 if it is too short to.
func EpochOf(datagram []byte) Epoch {
	if at := len(datagram) - signatureSize - epochSize; at >= 0 {
		return Epoch(binary.BigEndian.Uint64(datagram[at:]))
	}
	return 0
}

// Decode checks a datagram's signature before it reads anything else of it.
func (k Key) Decode(datagram []byte) (Beat, error) {
	end := len(datagram) - signatureSize
	if end < epochSize || !hmac.Equal(datagram[end:], hex.AppendEncode(nil, mac(k.Secret, datagram[:end]))) {
		return Beat{}, ErrSignature
	}
	payload := datagram[:end]
	if k.Encrypt {
		aead, err := k.cipher()
		if err == nil {
			payload, err = aead.Open(nil, nil, payload[:end-epochSize], nil)
		}
		if err != nil {
			return Beat{}, fmt.Errorf("decrypt it: %w", err)
		}
	}
	message, err := inflate(payload)
	if err != nil {
		return Beat{}, fmt.Errorf("inflate it: %w", err)
	}
	var b Beat
	if err := json.Unmarshal(message, &b); err != nil {
		return Beat{}, errors.New("it is not a heartbeat's JSON") // The cause would quote it.
	} else if err := b.check(); err != nil {
		return Beat{}, err
	}
	return b, nil
}

func newInflater(r io.Reader) (io.Reader, error) {
	if used := inflaters.Get(); used != nil {
		return used.(io.Reader), used.(zlib.Resetter).Reset(r, nil)
	}
	return zlib.NewReader(r)
}

func inflate(compressed []byte) ([]byte, error) {
	inflater, err := newInflater(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	defer inflaters.Put(inflater)
	message, err := io.ReadAll(io.LimitReader(inflater, longestMessage+1))
	if len(message) > longestMessage {
		return nil, fmt.Errorf("it has more than %d bytes", longestMessage)
	}
	return message, err
}
