package model

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
)

const (
	maxID      = 255
	maxDNSName = 253
)

// The last label begins with a letter, so a mistyped address is not a name.
var dnsNamePattern = regexp.MustCompile(`^([A-Za-z0-9_][A-Za-z0-9_-]{0,62}\.)*[A-Za-z][A-Za-z0-9_-]{0,62}\.?$`)

func checkPeer(f *field, connection Connection) {
	switch peer := connection.Peer; {
	case peer.Addr.IsUnspecified() || strings.HasPrefix(peer.Name, "%any"):
		f.at("peer_address").refuse("%q is not a peer's address: to answer a peer anywhere, write any", peer)
	case peer.Addr.IsValid() && !isSound(peer):
		f.at("peer_address").refuse("%q is not a unicast address", peer)
	case !isSound(peer):
		f.at("peer_address").refuse("%q is not an IP address, a DNS name or any", peer)
	case connection.PeerID == "":
		f.at("peer_id").refuse("is needed when peer_address is any, to tell who is calling")
	}
	if connection.Peer == (Peer{}) && !connection.ResponseOnly {
		f.at("initiator").refuse(`"bi-directional" needs an address to call, but peer_address is any: use response-only`)
	}
	// An id that repeats the peer's address has been judged with it.
	if connection.Peer == (Peer{}) || isSound(connection.Peer) {
		checkID(f.at("peer_id"), connection.PeerID)
	}
	checkID(f.at("local_id"), connection.LocalID)
}

func isSound(peer Peer) bool {
	if peer.Addr.IsValid() {
		return isUnicast(peer.Addr)
	}
	return peer.Name == "" || (len(peer.Name) <= maxDNSName && dnsNamePattern.MatchString(peer.Name))
}

func checkID(f *field, id string) {
	switch {
	case id == "":
	case strings.ContainsFunc(id, unicode.IsControl):
		f.refuse("%q holds a control character", id)
	case len(id) > maxID:
		f.refuse("the id has %d bytes; at most %d are allowed", len(id), maxID)
	case id != strings.TrimSpace(id):
		f.refuse("%q begins or ends with a space", id)
	case isWildcard(id):
		f.refuse("%q is a wildcard, which matches other gateways too: name exactly one", id)
	}
}

// isWildcard reports whether an IKE daemon would match more than one id with it.
func isWildcard(id string) bool {
	if strings.Contains(id, "*") || strings.HasPrefix(id, "%any") || strings.Trim(id, "@") == "" {
		return true
	}
	if first, last, isRange := strings.Cut(id, "-"); isRange {
		_, firstErr := netip.ParseAddr(first)
		_, lastErr := netip.ParseAddr(last)
		return firstErr == nil && lastErr == nil
	}
	if addr, err := netip.ParseAddr(id); err == nil {
		return addr.IsUnspecified()
	}
	_, err := netip.ParsePrefix(id)
	return err == nil
}
