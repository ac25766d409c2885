package strongswan

import (
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

// The requests that load a connection. An empty string or list is left out.
type (
	connMessage struct {
		Version     int                     `vici:"version"`
		LocalAddrs  []string                `vici:"local_addrs"`
		RemoteAddrs []string                `vici:"remote_addrs"`
		Proposals   []string                `vici:"proposals"`
		Aggressive  bool                    `vici:"aggressive"`
		MOBIKE      bool                    `vici:"mobike"`
		KeyingTries int                     `vici:"keyingtries"` // 0 is for ever
		DPDDelay    string                  `vici:"dpd_delay"`
		DPDTimeout  string                  `vici:"dpd_timeout"`
		RekeyTime   string                  `vici:"rekey_time"`
		OverTime    string                  `vici:"over_time"`
		Local       *authMessage            `vici:"local"`
		Remote      *authMessage            `vici:"remote"`
		Children    map[string]childMessage `vici:"children"`
	}
	authMessage struct {
		Auth string `vici:"auth"`
		ID   string `vici:"id"`
	}
	childMessage struct {
		Mode         string   `vici:"mode"`
		LocalTS      []string `vici:"local_ts"`
		RemoteTS     []string `vici:"remote_ts"`
		ESPProposals []string `vici:"esp_proposals"`
		AHProposals  []string `vici:"ah_proposals"`
		RekeyTime    string   `vici:"rekey_time"`
		LifeTime     string   `vici:"life_time"`
		DPDAction    string   `vici:"dpd_action"`
		StartAction  string   `vici:"start_action"`
		SetMarkOut   string   `vici:"set_mark_out"`
	}
	keyMessage struct {
		ID     string   `vici:"id"`
		Type   string   `vici:"type"`
		Data   string   `vici:"data"` // raw bytes: no quoting and no 0x or 0s
		Owners []string `vici:"owners"`
	}
)

func keyMessageOf(c ike.Connection) keyMessage {
	return keyMessage{ID: c.Name, Type: "ike", Data: c.PSK.Reveal(), Owners: c.KeyOwners}
}

func connMessageOf(c ike.Connection) map[string]connMessage {
	m := connMessage{Version: c.IKE.Version, Children: map[string]childMessage{}}
	for _, ch := range c.Children {
		m.Children[ch.Name] = childMessageOf(c, ch)
	}
	if c.Passes() {
		m.RemoteAddrs = []string{"127.0.0.1"} // No peer can ever pick it.
		return map[string]connMessage{c.Name: m}
	}
	m.LocalAddrs, m.RemoteAddrs = addresses(c.Local), addresses(c.Remote)
	m.Proposals, m.Aggressive = offer(c, ikeProposals(c.IKE)), c.IKE.Aggressive
	m.DPDDelay, m.DPDTimeout = seconds(c.DPDInterval), seconds(c.DPDTimeout)
	m.RekeyTime, m.OverTime = seconds(c.IKE.Lifetime-ike.Margin(c.IKE.Lifetime)), seconds(ike.Margin(c.IKE.Lifetime))
	m.Local, m.Remote = &authMessage{"psk", c.LocalID}, &authMessage{"psk", c.PeerID}
	return map[string]connMessage{c.Name: m}
}

func childMessageOf(c ike.Connection, ch ike.Child) childMessage {
	m := childMessage{LocalTS: lists.Map(ch.Local, netip.Prefix.String), RemoteTS: lists.Map(ch.Remote, netip.Prefix.String)}
	if ch.Trap {
		m.StartAction = "trap"
	}
	if c.Passes() {
		m.Mode = "pass"
		return m
	}
	if m.Mode = "tunnel"; ch.IPsec.Transport {
		m.Mode = "transport"
	}
	if proposals := offer(c, childProposals(c.IKE.Version, ch.IPsec)); ch.IPsec.AH {
		m.AHProposals = proposals
	} else {
		m.ESPProposals = proposals
	}
	m.RekeyTime, m.LifeTime = seconds(ch.IPsec.Lifetime-ike.Margin(ch.IPsec.Lifetime)), seconds(ch.IPsec.Lifetime)
	m.SetMarkOut = fmt.Sprintf("%#x", gateway.OuterMark)

	switch action := model.DPDAction(ch.DPDAction); {
	case !ch.Initiates, action == model.DPDClear, action == "":
		m.DPDAction = "clear"
	case action == model.DPDHold && ch.Trap:
		m.DPDAction = "trap"
	default: // Userspace ESP has no traps to hold a connection with.
		m.DPDAction = "restart"
	}
	return m
}

// offer adds to a policy's proposals what a lenient connection takes too.
func offer(c ike.Connection, proposals []string) []string {
	if c.Lenient {
		return append(proposals, "default")
	}
	return proposals
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }

func addresses(addr netip.Addr) []string {
	if !addr.IsValid() {
		return nil
	}
	return []string{addr.String()}
}
