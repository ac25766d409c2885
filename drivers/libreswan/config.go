package libreswan

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
)

const (
	// pluto takes no longer one. To renew sooner keeps within the policy.
	maxLifetime = 24 * time.Hour
	// It outranks every tunnel's policy, and not pluto's own for neighbour discovery.
	bypassPriority = 100
)

// secretsOf files a key under both ids. In base64 no key is syntax.
func secretsOf(c ike.Connection) string {
	return fmt.Sprintf("%s %s :\n\tPSK 0s%s\n", c.LocalID, c.PeerID, base64.StdEncoding.EncodeToString([]byte(c.PSK.Reveal())))
}

// pairwise returns the children with one pair each. Only a bypass has more.
func pairwise(c ike.Connection) []ike.Child {
	var children []ike.Child
	for _, ch := range c.Children {
		children = append(children, ch.PerPair()...)
	}
	return children
}

// configOf writes a conn for each child, for the given major version.
func configOf(c ike.Connection, major int) string {
	var text strings.Builder
	text.WriteString("config setup\n\tdnssec-enable=no\n")
	set := func(key string, value any) { fmt.Fprintf(&text, "\t%s=%v\n", key, value) }
	for _, ch := range pairwise(c) {
		fmt.Fprintf(&text, "\nconn %s\n", connName(c.Name, ch.Name))
		set("leftsubnet", ch.Local[0])
		set("rightsubnet", ch.Remote[0])
		set("leftupdown", "%disabled") // The gateway has its routes already.
		if c.Passes() {
			setBypass(set, ch)
		} else {
			setIKE(set, c, major)
			setChild(set, c, ch, major)
		}
	}
	return text.String()
}

type setter func(key string, value any)

func setBypass(set setter, ch ike.Child) {
	left, right := netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv4Unspecified()
	if ch.Local[0].Addr().Is6() {
		left, right = netip.IPv6Loopback(), netip.IPv6Unspecified()
	}
	set("left", left)
	set("right", right)
	set("type", "passthrough")
	set("authby", "never")
	set("priority", bypassPriority)
}

func setIKE(set setter, c ike.Connection, major int) {
	set("left", c.Local)
	set("leftnexthop", c.Local) // pluto refuses two next hops for one peer prefix, although it routes nothing.
	if c.Remote.IsValid() {
		set("right", c.Remote)
	} else {
		set("right", "%any")
	}
	set("leftid", `"`+c.LocalID+`"`)
	set("rightid", `"`+c.PeerID+`"`)
	set("authby", "secret")
	if major >= 5 {
		set("keyexchange", fmt.Sprint("ikev", c.IKE.Version))
	} else {
		set("ikev2", yesNo(c.IKE.Version == 2))
	}
	if c.IKE.Aggressive {
		set("aggressive", "yes")
	}
	set("ike", ikeProposals(c.IKE))
	set("ikelifetime", seconds(min(c.IKE.Lifetime, maxLifetime)))
	if c.DPDInterval == 0 {
		return
	}
	set("dpddelay", seconds(c.DPDInterval))
	if c.IKE.Version == 1 {
		set("dpdtimeout", seconds(c.DPDTimeout))
	} else {
		set("retransmit-timeout", seconds(c.DPDTimeout-c.DPDInterval))
	}
}

func setChild(set setter, c ike.Connection, ch ike.Child, major int) {
	if ch.IPsec.Transport {
		set("type", "transport")
	}
	// In version 4 an SA that ends would otherwise leave a trap, which initiates.
	// With this, version 5 would refuse the peer's next call.
	if !ch.Initiates && major < 5 {
		set("failureshunt", "drop")
	}
	protocol := "esp"
	if ch.IPsec.AH {
		protocol = "ah"
	}
	pfs := pfsOf(c.IKE.Version, ch.IPsec)
	set("phase2", protocol)
	set(protocol, childProposals(c.IKE.Version, ch.IPsec))
	set("pfs", yesNo(len(pfs.groups) > 0))
	if pfs.optional {
		set("ms-dh-downgrade", "yes")
	}
	set("salifetime", seconds(min(ch.IPsec.Lifetime, maxLifetime)))
	set("rekeymargin", seconds(ike.Margin(min(c.IKE.Lifetime, ch.IPsec.Lifetime, maxLifetime))))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
