package strongswan

import (
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

func TestProposals(t *testing.T) {
	var (
		mixed   = []model.Cipher{"aes-256-gcm-16", "aes-256", "aes-128", "aes-128-ccm-8"}
		classic = []model.Cipher{"aes-256", "3des"}
		hash    = []model.Hash{"aes-xcbc"}
		groups  = []model.Group{"group19", "group14"}
	)
	for name, c := range map[string]struct {
		got  []string
		want string
	}{
		"IKEv2 keeps the order, and AEAD apart": {
			ikeProposals(model.IKEPolicy{Version: 2, Ciphers: mixed, Hashes: hash, Groups: groups[:1]}),
			"aes256gcm16-prfaesxcbc-ecp256 aes256-aes128-aesxcbc-ecp256 aes128ccm8-prfaesxcbc-ecp256",
		},
		"IKEv1 lists each combination": {
			ikeProposals(model.IKEPolicy{Version: 1, Ciphers: classic, Hashes: []model.Hash{"sha1"}, Groups: groups}),
			"aes256-sha1-ecp256 aes256-sha1-modp2048 3des-sha1-ecp256 3des-sha1-modp2048",
		},
		"PFS preferred": {
			childProposals(2, model.IPsecPolicy{Ciphers: mixed[:2], Hashes: hash, Groups: []model.Group{"group31", model.NoPFS}}),
			"aes256gcm16-curve25519 aes256-aesxcbc-curve25519 aes256gcm16 aes256-aesxcbc",
		},
		"PFS tolerated": {
			childProposals(1, model.IPsecPolicy{Ciphers: mixed[:1], Hashes: hash, Groups: []model.Group{model.NoPFS, "group5"}}),
			"aes256gcm16 aes256gcm16-modp1536",
		},
		"AH has no cipher": {childProposals(2, model.IPsecPolicy{AH: true, Ciphers: mixed, Hashes: hash, Groups: groups}), "aesxcbc-ecp256-modp2048"},
	} {
		if got := strings.Join(c.got, " "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestRetransmitTriesCoverThePatience(t *testing.T) {
	// The waits are 0.5, 0.9, 1.62, 2.916 and then 5 seconds each.
	for patience, want := range map[time.Duration]int{time.Second: 1, 4 * time.Second: 3, 6 * time.Second: 4, 90 * time.Second: 20} {
		if got := retransmitTries(patience); got != want {
			t.Errorf("%v takes %d tries, want %d", patience, got, want)
		}
	}
}
