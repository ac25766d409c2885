package model

import (
	"net/netip"
	"slices"
	"time"
)

const maxPairs = 256

// MaxDPDTime bounds a DPD interval or timeout.
const MaxDPDTime = 24 * time.Hour

// MaxPSK is the length of the longest pre-shared key, in bytes.
const MaxPSK = 4096

// DPDActions lists every DPD action that Neutron knows.
func DPDActions() []DPDAction {
	return []DPDAction{DPDHold, DPDClear, DPDRestart, DPDRestartByPeer, DPDDisabled}
}

func checkConnection(f *field, connection Connection) {
	checkName(f, connection.Name, maxName)
	checkPeer(f, connection)
	switch length := len(connection.PSK.Reveal()); {
	case length == 0:
		f.at("psk").refuse("the key is empty")
	case length > MaxPSK:
		f.at("psk").refuse("the key is longer than %d bytes", MaxPSK)
	}
	checkPrefixes(f, connection)
	checkIKEPolicy(f.at("ikepolicy"), connection.IKE)
	checkIPsecPolicy(f.at("ipsecpolicy"), connection.IPsec, connection.IKE.Version)
	checkDPD(f.at("dpd"), connection.DPD)
	if connection.IPsec.Transport && connection.MTU != 0 {
		f.at("mtu").refuse("%d cannot be enforced in transport mode, which has no inner packets", connection.MTU)
	} else {
		checkMTU(f.at("mtu"), connection.MTU, slices.ContainsFunc(connection.PeerCIDRs, isIPv6))
	}
}

// SoundPairs is [Connection.Pairs], or nil if the prefixes break a rule.
func (c Connection) SoundPairs() []Pair {
	f := &field{checker: &checker{}}
	if checkPrefixes(f, c); len(f.violations) > 0 {
		return nil
	}
	return c.Pairs()
}

func checkPrefixes(f *field, connection Connection) {
	localField, peerField := f.at("local_cidrs"), f.at("peer_cidrs")
	localSound := checkPrefixList(localField, connection.LocalCIDRs, connection.IPsec.Transport)
	peerSound := checkPrefixList(peerField, connection.PeerCIDRs, connection.IPsec.Transport)
	if !localSound || !peerSound {
		return
	}
	if count := countPairs(connection); count > maxPairs {
		peerField.refuse("with local_cidrs this makes %d pairs, and a connection takes at most %d: use wider prefixes", count, maxPairs)
		return
	}
	checkCounterparts(localField, connection.LocalCIDRs, "peer_cidrs", connection.PeerCIDRs)
	checkCounterparts(peerField, connection.PeerCIDRs, "local_cidrs", connection.LocalCIDRs)
	local := seen[netip.Prefix]{}
	for _, prefix := range connection.LocalCIDRs {
		local[prefix] = true
	}
	for index, prefix := range connection.PeerCIDRs {
		if local[prefix] {
			peerField.item(index).refuse("%q is also in local_cidrs: one network cannot be on both sides", prefix)
		}
	}
}

// checkPrefixList reports whether the list is fit to be paired with another.
func checkPrefixList(f *field, prefixes []netip.Prefix, transport bool) bool {
	if len(prefixes) == 0 {
		f.refuse("needs at least one prefix")
		return false
	}
	sound, listed := true, seen[netip.Prefix]{}
	for index, prefix := range prefixes {
		switch at := f.item(index); {
		case !checkNetwork(at, prefix):
			sound = false
		case listed.again(prefix):
			at.refuse("%q is listed twice", prefix)
		case transport && !prefix.IsSingleIP():
			at.refuse("%q is a network, but transport mode protects single addresses: use tunnel mode", prefix)
		}
	}
	return sound
}

func checkCounterparts(f *field, prefixes []netip.Prefix, otherName string, others []netip.Prefix) {
	others4, others6 := countFamilies(others)
	for index, prefix := range prefixes {
		if (isIPv6(prefix) && others6 == 0) || (!isIPv6(prefix) && others4 == 0) {
			f.item(index).refuse("%q pairs with nothing: %s has no %s prefix", prefix, otherName, familyName(prefix.Addr()))
		}
	}
}

// countPairs is len(connection.Pairs()), without building them.
func countPairs(connection Connection) int {
	local4, local6 := countFamilies(connection.LocalCIDRs)
	peer4, peer6 := countFamilies(connection.PeerCIDRs)
	return local4*peer4 + local6*peer6
}

func countFamilies(prefixes []netip.Prefix) (ipv4, ipv6 int) {
	for _, prefix := range prefixes {
		if isIPv6(prefix) {
			ipv6++
		}
	}
	return len(prefixes) - ipv6, ipv6
}

func checkDPD(f *field, dpd DPD) {
	if !slices.Contains(DPDActions(), dpd.Action) {
		f.at("action").refuse("%q is not a DPD action", dpd.Action)
	}
	least := time.Second
	if dpd.Action == DPDDisabled {
		least = 0
	}
	intervalSound := checkSeconds(f.at("interval"), dpd.Interval, least, MaxDPDTime)
	timeoutSound := checkSeconds(f.at("timeout"), dpd.Timeout, time.Second, MaxDPDTime)
	if intervalSound && timeoutSound && dpd.Timeout <= dpd.Interval {
		f.at("timeout").refuse("%.0f seconds must be longer than the interval, %.0f", dpd.Timeout.Seconds(), dpd.Interval.Seconds())
	}
}
