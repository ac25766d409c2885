package heartbeat

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/secret"
)

var (
	plainKey  = Derive(secret.New("root"), "one", 7, false)
	sealedKey = Derive(secret.New("root"), "one", 7, true)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, k Key, b Beat) []byte {
	t.Helper()
	datagram, err := k.Encode(b)
	must(t, err)
	return datagram
}

func sampleBeat() Beat {
	return Beat{
		ID: "amphora", Seq: 12, Version: Totals, Reading: Reading{Revision: 3, Parts: 1, Boot: "boot", State: "ACTIVE", OperatingStatus: "ONLINE"},
		Listeners: map[string]Listener{"web": {"OPEN", &Stats{ActiveConnections: 2, TotalConnections: 7, BytesIn: 900, BytesOut: 1 << 60, RequestErrors: 1}}},
		Pools:     map[string]Pool{"pool": {"UP", map[string]string{"member": "no check"}}},
	}
}

func compress(message []byte) []byte {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	_, _ = compressor.Write(message)
	_ = compressor.Close()
	return compressed.Bytes()
}

// signed is what a host that has the key can send, whatever the payload.
func signed(k Key, payload []byte) []byte {
	return k.sign(binary.BigEndian.AppendUint64(slices.Clone(payload), uint64(k.Epoch)))
}

func octaviasDatagram(t testing.TB) []byte {
	payload, err := hex.DecodeString("78daab56ca4c51b2524a54d2512a4e2d54b232d051cac92c2e49cd4b2d2a56b2aaaed5512ac8cfcf8132cb528b94ac8c6b01a56a1080")
	must(t, err)
	return append(payload, "685efbd4a5595501051e396be9e2f7c773f06dd89638545f17ae9a69192aaf45"...)
}

func TestOctaviasDatagramIsRead(t *testing.T) {
	got, err := Key{Secret: secret.New("insecure")}.Decode(octaviasDatagram(t))
	must(t, err)
	if diff := cmp.Diff(Beat{ID: "a", Version: 3, Listeners: map[string]Listener{}, Pools: map[string]Pool{}}, got); diff != "" {
		t.Error(diff)
	}
}

// The script takes the steps of get_payload in Octavia's status_message.py, and reads the fields that its health manager does.
func TestOursIsReadAsOctaviaWould(t *testing.T) {
	python := exec.CommandContext(t.Context(), "python3", "-c", `
import hashlib, hmac, json, sys, zlib
envelope = sys.stdin.buffer.read()
payload = envelope[:-64]
assert hmac.new(sys.argv[1].encode(), payload, hashlib.sha256).hexdigest().encode() == envelope[-64:]
beat = json.loads(zlib.decompress(payload).decode())
listener, pool = beat["listeners"]["web"], beat["pools"]["pool"]
print(beat["id"], beat["seq"], beat["ver"], listener["status"], *(listener["stats"][k] for k in ("rx", "tx", "conns", "totconns", "ereq")), pool["status"], pool["members"]["member"])
`, plainKey.Secret.Reveal())
	python.Stdin = bytes.NewReader(encode(t, plainKey, sampleBeat()))
	if got, err := python.CombinedOutput(); string(got) != "amphora 12 2 OPEN 900 1152921504606846976 2 7 1 UP no check\n" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestOnlyAnIntactDatagramIsRead(t *testing.T) {
	for _, key := range []Key{plainKey, sealedKey} {
		datagram := encode(t, key, sampleBeat())
		got, err := key.Decode(datagram)
		if diff := cmp.Diff(sampleBeat(), got); err != nil || diff != "" || EpochOf(datagram) != 7 {
			t.Errorf("epoch %d, %v\n%s", EpochOf(datagram), err, diff)
		}
		for i := range datagram {
			changed := slices.Clone(datagram)
			changed[i] ^= 1
			for _, damaged := range [][]byte{changed, datagram[:i], datagram[i+1:]} {
				if _, err := key.Decode(damaged); !errors.Is(err, ErrSignature) {
					t.Fatalf("damaged at byte %d: %v", i, err)
				}
			}
		}
		for _, other := range []Key{
			Derive(secret.New("root"), "two", 7, key.Encrypt), Derive(secret.New("root"), "one", 8, key.Encrypt), Derive(secret.New("other"), "one", 7, key.Encrypt),
			{Epoch: 7, Secret: secret.New("root"), Encrypt: key.Encrypt},
		} {
			if _, err := other.Decode(datagram); !errors.Is(err, ErrSignature) {
				t.Errorf("with another key: %v", err)
			}
		}
	}
}

func TestEncryptionHidesTheMessage(t *testing.T) {
	first, second := encode(t, sealedKey, sampleBeat()), encode(t, sealedKey, sampleBeat())
	for at := range first {
		if message, _ := inflate(first[at:]); bytes.Contains(message, []byte("amphora")) {
			t.Errorf("it inflates from byte %d", at)
		}
	}
	if bytes.Equal(first, second) {
		t.Error("one message gives the same datagram twice")
	}
	if _, err := sealedKey.Decode(encode(t, plainKey, sampleBeat())); err == nil {
		t.Error("a datagram in clear is taken where encryption is asked for")
	}
}

func TestSignedNonsenseIsRefused(t *testing.T) {
	for message, want := range map[string]string{
		`{"id":"` + strings.Repeat("a", 1<<20) + `"}`: "more than 65536 bytes",
		`{"id":"` + strings.Repeat("a", 129) + `"}`:   "too long",
		`{"seq":-1}`:                                     "not a heartbeat's JSON",
		strings.Repeat("[", 60000):                       "not a heartbeat's JSON",
		`{"fault":"\u001b[2J"}`:                          "not plain text",
		`{"reading":{"part":1,"parts":1}}`:               "no part of a reading",
		`{"reading":{"parts":257}}`:                      "no part of a reading",
		`{"reading":{"parts":1,"operating_status":"x"}}`: "operating status",
	} {
		if _, err := plainKey.Decode(signed(plainKey, compress([]byte(message)))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50s: got %v, want %q", message, err, want)
		}
	}
}

// FuzzDecode tries its input as a datagram, as a signed payload and as a signed message.
func FuzzDecode(f *testing.F) {
	f.Add(octaviasDatagram(f))
	f.Add(encode(f, plainKey, sampleBeat()))
	f.Add(encode(f, sealedKey, sampleBeat()))
	message, err := inflate(encode(f, plainKey, sampleBeat()))
	must(f, err)
	f.Add(message)
	f.Add([]byte(`{"listeners":{"l":null},"pools":{"p":{"members":null}},"reading":{"parts":2,"operating_status":"ERROR"}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		EpochOf(input)
		if _, err := Derive(secret.New("unknown"), "one", 7, false).Decode(input); !errors.Is(err, ErrSignature) {
			t.Fatalf("without the key: %v", err)
		}
		_, _ = sealedKey.Decode(signed(sealedKey, input))
		for _, datagram := range [][]byte{input, signed(plainKey, input), signed(plainKey, compress(input))} {
			beat, err := plainKey.Decode(datagram)
			if err != nil {
				continue
			}
			if again, err := plainKey.Decode(encode(t, plainKey, beat)); len(input) < longestMessage/16 && (err != nil || !cmp.Equal(beat, again)) {
				t.Fatalf("%+v comes back as %+v, with %v", beat, again, err)
			}
			var p Picture
			p.Add(sampleBeat())
			p.Add(beat)
			p.Add(beat)
			if p.Counters(); p.Whole() && loadBalancerWords[p.Status().OperatingStatus] == "" {
				t.Fatalf("%+v gives the status %q", beat, p.Status().OperatingStatus)
			}
		}
	})
}

func BenchmarkBeat(b *testing.B) {
	beat := split(sampleBeat().Reading, sampleStatus(1, 1, 3), nil)[0]
	datagram := encode(b, plainKey, beat)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			encode(b, plainKey, beat)
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			_, _ = plainKey.Decode(datagram)
		}
	})
}
