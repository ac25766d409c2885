package model

import (
	"fmt"
	"strings"
	"time"
)

// IKEPolicy is Neutron's IKE policy, with algorithms as lists, best first.
type IKEPolicy struct {
	Version    int // 1 or 2
	Aggressive bool
	Ciphers    []Cipher
	Hashes     []Hash
	Groups     []Group
	Lifetime   time.Duration
}

// IPsecPolicy is Neutron's IPsec policy, with algorithms as lists, best first.
type IPsecPolicy struct {
	AH        bool // transform_protocol ah, not esp
	Transport bool // encapsulation_mode transport, not tunnel
	Ciphers   []Cipher
	Hashes    []Hash
	Groups    []Group // may include [NoPFS]
	Lifetime  time.Duration
}

// Cipher is an encryption_algorithm by Neutron's name, such as "aes-256-gcm-16".
type Cipher string

// Hash is an auth_algorithm by Neutron's name, such as "sha256".
type Hash string

// Group is a Diffie-Hellman group by Neutron's name, such as "group14".
type Group string

// NoPFS lets a child SA do without a key exchange of its own.
const NoPFS Group = "none"

// AEAD reports whether the cipher authenticates too, and so needs no hash.
func (c Cipher) AEAD() bool {
	return strings.Contains(string(c), "-gcm-") || strings.Contains(string(c), "-ccm-")
}

// Ciphers lists every cipher that Neutron knows.
func Ciphers() []Cipher {
	ciphers := []Cipher{"3des"}
	for _, bits := range []int{128, 192, 256} {
		for _, mode := range []string{"", "-ctr", "-ccm-8", "-ccm-12", "-ccm-16", "-gcm-8", "-gcm-12", "-gcm-16"} {
			ciphers = append(ciphers, Cipher(fmt.Sprintf("aes-%d%s", bits, mode)))
		}
	}
	return ciphers
}

// Hashes lists every hash that Neutron knows.
func Hashes() []Hash { return []Hash{"sha1", "sha256", "sha384", "sha512", "aes-xcbc", "aes-cmac"} }

// Groups lists every group that Neutron knows.
func Groups() []Group {
	groups := []Group{"group2", "group5"}
	for number := 14; number <= 31; number++ {
		groups = append(groups, Group(fmt.Sprintf("group%d", number)))
	}
	return groups
}

// DefaultIKEPolicy fills in what a policy of the given IKE version leaves out.
func DefaultIKEPolicy(version int) IKEPolicy {
	policy := IKEPolicy{
		Version:  version,
		Ciphers:  []Cipher{"aes-256-gcm-16", "aes-128-gcm-16", "aes-256", "aes-128"},
		Hashes:   []Hash{"sha256", "sha384", "sha512"},
		Groups:   []Group{"group19", "group20", "group31", "group14", "group15", "group16"},
		Lifetime: 8 * time.Hour,
	}
	if version == 1 {
		// IKEv1 has no AEAD for itself, and aggressive mode commits to the first group.
		policy.Ciphers = []Cipher{"aes-256", "aes-128"}
		policy.Groups = []Group{"group14", "group19", "group20", "group15"}
	}
	return policy
}

// DefaultIPsecPolicy fills in what a policy used with the given IKE version
// leaves out. It prefers PFS but does without, as many peers have it off.
func DefaultIPsecPolicy(version int) IPsecPolicy {
	ike := DefaultIKEPolicy(version)
	return IPsecPolicy{
		Ciphers:  DefaultIKEPolicy(2).Ciphers,
		Hashes:   ike.Hashes,
		Groups:   append(ike.Groups, NoPFS),
		Lifetime: time.Hour,
	}
}
