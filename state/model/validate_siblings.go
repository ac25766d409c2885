package model

import (
	"slices"
	"strings"
)

// This file holds the rules between the connections of one VPN.

func checkPairsAreDistinct(f *field, connections []Connection) {
	carriers := map[Pair]string{}
	for _, connection := range connections {
		if !connection.AdminStateUp || countPairs(connection) > maxPairs {
			continue
		}
		for _, pair := range connection.Pairs() {
			if carrier, taken := carriers[pair]; taken && carrier != connection.Name {
				f.at(connection.Name).at("peer_cidrs").item(slices.Index(connection.PeerCIDRs, pair.Peer)).refuse(
					"connection %q already carries %s to %s: disable one with admin_state_up: false", carrier, pair.Local, pair.Peer)
				break
			}
			if pair.Local.IsValid() && pair.Peer.IsValid() {
				carriers[pair] = connection.Name
			}
		}
	}
}

// checkSharedIKESAs leaves the key to checkKeysCanBeChosen, as the ids are equal.
func checkSharedIKESAs(f *field, connections []Connection) {
	const cause = "differs from that of connection %q, which has the same peer and ids and so shares its IKE SA"
	type ends struct {
		peer            Peer
		peerID, localID string
	}
	earlier := map[ends][]Connection{}
	for _, connection := range connections {
		if connection.PeerID == "" || !isSound(connection.Peer) {
			continue
		}
		key := ends{connection.Peer, connection.PeerID, connection.LocalID}
		index := slices.IndexFunc(earlier[key], connection.SamePeer)
		if index < 0 {
			earlier[key] = append(earlier[key], connection)
			continue
		}
		first := earlier[key][index]
		if !sameIKEPolicy(first.IKE, connection.IKE) {
			f.at(connection.Name).at("ikepolicy").refuse(cause, first.Name)
		}
		if !sameProbing(first.DPD, connection.DPD) {
			f.at(connection.Name).at("dpd").refuse(cause, first.Name)
		}
	}
}

func sameIKEPolicy(a, b IKEPolicy) bool {
	return a.Aggressive == b.Aggressive && a.Lifetime == b.Lifetime &&
		slices.Equal(a.Ciphers, b.Ciphers) && slices.Equal(a.Hashes, b.Hashes) && slices.Equal(a.Groups, b.Groups)
}

// sameProbing ignores the action, which belongs to each child SA.
func sameProbing(a, b DPD) bool {
	if a.Action == DPDDisabled || b.Action == DPDDisabled {
		return a.Action == b.Action
	}
	return a.Interval == b.Interval && a.Timeout == b.Timeout
}

// checkKeysCanBeChosen refuses keys that IKE would have to choose between blindly.
func checkKeysCanBeChosen(f *field, vpn VPN) {
	byIDs := map[[2]string]*Connection{}
	var mainModeAny *Connection
	for index := range vpn.Connections {
		connection := &vpn.Connections[index]
		if connection.PSK.Reveal() == "" || connection.PeerID == "" || !isSound(connection.Peer) {
			continue
		}
		at := f.at(connection.Name).at("psk")
		ids := [2]string{foldID(presentedID(vpn, *connection)), foldID(connection.PeerID)}
		if first := byIDs[ids]; first == nil {
			byIDs[ids] = connection
		} else if !first.PSK.Equal(connection.PSK) {
			at.refuse("the key differs from that of connection %q, which has the same local_id and peer_id: IKE chooses a key by the ids", first.Name)
			continue
		}
		switch {
		case connection.Peer != (Peer{}) || connection.IKE.Version != 1 || connection.IKE.Aggressive:
		case mainModeAny == nil:
			mainModeAny = connection
		case !mainModeAny.PSK.Equal(connection.PSK):
			at.refuse("the key differs from that of connection %q, and both take any peer in IKEv1 main mode, "+
				"which needs the key before it learns the id: use IKEv2 or one key", mainModeAny.Name)
		}
	}
}

// presentedID is the id that the peer sees, or empty if only the host can tell.
func presentedID(vpn VPN, connection Connection) string {
	if connection.LocalID != "" {
		return connection.LocalID
	}
	for _, address := range vpn.External.Addresses {
		if !connection.Peer.Addr.IsValid() || address.Addr().Is4() == connection.Peer.Addr.Is4() {
			return address.Addr().String()
		}
	}
	return ""
}

// foldID gives one spelling to ids that IKE holds equal.
func foldID(id string) string { return strings.ToLower(strings.TrimPrefix(id, "@")) }
