package file

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func readVPN(v *value) model.VPN {
	v.fields("description", "backend", "namespace", "router", "chassis", "availability_zones",
		"external", "internal", "routes", "masquerade", "admin_state_up", "connections")
	v.get("description").remark()
	vpn := model.VPN{
		Name:        v.step,
		Backend:     choice(v.get("backend"), model.StrongSwan, model.Libreswan),
		Namespace:   v.get("namespace").name(),
		Router:      v.get("router").name(),
		Hosts:       readEligibility(v),
		Routes:      each(v.get("routes").items(), readRoute),
		Masquerade:  v.get("masquerade").boolean(false),
		Connections: each(v.get("connections").entries(), readConnection),
	}
	if external := v.get("external"); external != nil {
		vpn.External = readPort(external, "external")
	}
	for index, port := range v.get("internal").items() {
		name := "internal"
		if index > 0 {
			name += strconv.Itoa(index)
		}
		vpn.Internal = append(vpn.Internal, readPort(port, name))
	}
	if !v.get("admin_state_up").boolean(true) {
		for index := range vpn.Connections {
			vpn.Connections[index].AdminStateUp = false
		}
	}
	return vpn
}

func connectionKeys() []string {
	return []string{
		"description", "peer_address", "peer_id", "local_id", "psk", "psk_file", "local_cidrs", "peer_cidrs", "ikepolicy",
		"ipsecpolicy", "dpd", "initiator", "mtu", "admin_state_up", "child_per_pair", "auth_mode", "route_mode",
	}
}

// readPSK returns an empty key if there is none to be had.
func readPSK(connection *value) secret.Secret {
	key, given := readSecret(connection, "psk")
	if !given {
		connection.missing("psk", "a connection needs psk or psk_file")
	}
	return key
}

func readConnection(v *value) model.Connection {
	v.fields(connectionKeys()...)
	v.get("description").remark()
	choice(v.get("auth_mode"), "psk")
	choice(v.get("route_mode"), "static")
	peer := readPeer(v)
	anyPeer := peer == model.Peer{}
	initiator := choice(v.get("initiator"), "bi-directional", "response-only")
	connection := model.Connection{
		Name:         v.step,
		Peer:         peer,
		PeerID:       readID(v.get("peer_id")),
		LocalID:      readID(v.get("local_id")),
		PSK:          readPSK(v),
		LocalCIDRs:   each(v.require("local_cidrs").items(), readNetwork),
		PeerCIDRs:    each(v.require("peer_cidrs").items(), readNetwork),
		IKE:          connectionIKEPolicy(v.get("ikepolicy")),
		DPD:          readDPD(v.get("dpd")),
		ResponseOnly: initiator == "response-only" || (anyPeer && initiator == ""),
		MTU:          readMTU(v.get("mtu")),
		AdminStateUp: v.get("admin_state_up").boolean(true),
		ChildPerPair: v.get("child_per_pair").boolean(false),
	}
	connection.IPsec = withIPsecDefaults(connectionIPsecPolicy(v.get("ipsecpolicy")), connection.IKE.Version)
	if connection.PeerID == "" && !anyPeer {
		connection.PeerID = strings.TrimSuffix(peer.String(), ".")
	}
	return connection
}

func readPeer(connection *value) model.Peer {
	v := connection.require("peer_address")
	if v.is("any") && v.checkTag() {
		return model.Peer{}
	}
	text, ok := v.scalar("an IP address, a DNS name or any")
	if addr, err := netip.ParseAddr(text); err == nil {
		return model.Peer{Addr: addr}
	}
	if ok && text == "" {
		v.refuse("is empty: expected an IP address, a DNS name or any")
	}
	// What could not be read must not pass for any peer.
	return model.Peer{Name: cmp.Or(text, "?")}
}

// readID gives an address one spelling, so that equal ids compare equal.
func readID(v *value) string {
	text := v.text()
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.String()
	}
	return text
}

func readDPD(v *value) model.DPD {
	v.fields("action", "interval", "timeout")
	dpd := model.DefaultDPD()
	return model.DPD{
		Action:   cmp.Or(choice(v.get("action"), model.DPDActions()...), dpd.Action),
		Interval: v.get("interval").duration(dpd.Interval),
		Timeout:  v.get("timeout").duration(dpd.Timeout),
	}
}
