package model

import (
	"slices"
	"strings"
	"time"
)

// MaxLifetime bounds that of an SA.
const MaxLifetime = 365 * 24 * time.Hour

const (
	minLifetime = time.Minute
	// IKEv1 sends each combination as a transform of its own, numbered in one byte.
	maxIKEv1Combinations = 200
)

// Validate returns the rules that the policy breaks, with paths that begin at it.
func (p IKEPolicy) Validate() []Violation {
	f := newField()
	checkIKEPolicy(f, p)
	return f.violations
}

// Validate returns the rules that the policy breaks under every IKE version,
// with paths that begin at it.
func (p IPsecPolicy) Validate() []Violation {
	f := newField()
	checkIPsecPolicy(f, p, 2)
	return f.violations
}

func checkIKEPolicy(f *field, policy IKEPolicy) {
	if policy.Version != 1 && policy.Version != 2 {
		f.at("ike_version").refuse("%d is not an IKE version", policy.Version)
	}
	if policy.Aggressive && policy.Version == 2 {
		f.at("phase1_negotiation_mode").refuse(`"aggressive" exists only in IKEv1: set ike_version to v1, or leave the mode out`)
	}
	checkSuite(f, policy.Version, policy.Ciphers, policy.Hashes, policy.Groups)
	checkSeconds(f.at("lifetime"), policy.Lifetime, minLifetime, MaxLifetime)
	if index := slices.Index(policy.Groups, NoPFS); index >= 0 {
		f.at("pfs").item(index).refuse("%q is only for an IPsec policy: IKE always needs a group", NoPFS)
	}
	if policy.Version != 1 {
		return
	}
	for index, cipher := range policy.Ciphers {
		if cipher.AEAD() || strings.HasSuffix(string(cipher), "-ctr") {
			f.at("encryption_algorithm").item(index).refuse("%q needs IKEv2: IKEv1 takes it only in the IPsec policy", cipher)
		}
	}
	if index := slices.Index(policy.Hashes, "aes-xcbc"); index >= 0 {
		f.at("auth_algorithm").item(index).refuse(`"aes-xcbc" needs IKEv2: IKEv1 takes it only in the IPsec policy`)
	}
}

func checkIPsecPolicy(f *field, policy IPsecPolicy, ikeVersion int) {
	checkSuite(f, ikeVersion, policy.Ciphers, policy.Hashes, policy.Groups)
	checkSeconds(f.at("lifetime"), policy.Lifetime, minLifetime, MaxLifetime)
}

func checkSuite(f *field, ikeVersion int, ciphers []Cipher, hashes []Hash, groups []Group) {
	checkAlgorithms(f.at("encryption_algorithm"), ciphers, f.ciphers)
	checkAlgorithms(f.at("auth_algorithm"), hashes, f.hashes)
	checkAlgorithms(f.at("pfs"), groups, f.groups)
	if ikeVersion != 1 {
		return
	}
	if index := slices.Index(hashes, "aes-cmac"); index >= 0 {
		f.at("auth_algorithm").item(index).refuse(`"aes-cmac" needs IKEv2`)
	}
	if count := len(ciphers) * len(hashes) * len(groups); count > maxIKEv1Combinations {
		f.refuse("%d ciphers, %d hashes and %d groups make %d combinations; IKEv1 takes at most %d",
			len(ciphers), len(hashes), len(groups), count, maxIKEv1Combinations)
	}
}

func checkAlgorithms[T ~string](f *field, chosen, known []T) {
	if len(chosen) == 0 {
		f.refuse("needs at least one algorithm")
	}
	for index, algorithm := range chosen {
		switch {
		case !slices.Contains(known, algorithm):
			f.item(index).refuse("%q is not a known algorithm", algorithm)
		case slices.Contains(chosen[:index], algorithm):
			f.item(index).refuse("%q is listed twice", algorithm)
		}
	}
}

// checkSeconds reports whether the duration is whole seconds within the limits.
func checkSeconds(f *field, duration, least, most time.Duration) bool {
	switch {
	case duration < least:
		f.refuse("%.10g seconds is too short: the least is %.0f", duration.Seconds(), least.Seconds())
	case duration > most:
		f.refuse("%.10g seconds is too long: the most is %.0f", duration.Seconds(), most.Seconds())
	case duration%time.Second != 0:
		f.refuse("%q is not a whole number of seconds", duration)
	default:
		return true
	}
	return false
}
