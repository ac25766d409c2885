package libreswan

import (
	"encoding/base64"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func example() ike.Connection {
	return ike.Connection{
		Name: "to-b", Local: netip.MustParseAddr("192.0.2.1"), Remote: netip.MustParseAddr("192.0.2.2"), IKE: model.DefaultIKEPolicy(2),
		Children: []ike.Child{{
			Name: "to-b", IPsec: model.DefaultIPsecPolicy(2),
			Local: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/24")}, Remote: []netip.Prefix{netip.MustParsePrefix("10.2.0.0/24")},
		}},
	}
}

func TestIdentity(t *testing.T) {
	for id, want := range map[string]string{
		"192.0.2.1": "192.0.2.1", "2001:db8:3::": "2001:db8:3::0", "gw.example": "@gw.example", "@192.0.2.1": "@192.0.2.1",
		"me@example": "me@example", "@#6162": "@#6162", "%null": "@%null", "zürich": "@zürich",
		"C=CH, O=A \"B\"": `C=CH,O=A\20\22B\22`,
		// Refused.
		"two words": "", `a"b`: "", "#6162": "", "@~3000": "", "@[x]": "", "0tx@y": "", "name:": "", "a=b": "", "CN=é": "",
		strings.Repeat("C=a,", maxParts) + "C=a": "",
	} {
		if got, err := identity(id); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is spelled %q (%v), want %q", id, got, err, want)
		}
	}
}

// FuzzTextStaysText reads both files as pluto's parsers do.
func FuzzTextStaysText(f *testing.F) {
	f.Add("gw.example", "2001:db8::", "0x41 \"#\n")
	f.Add("a\"\n\tleftupdown=\"/bin/sh", "b : PSK c", "")
	f.Add("CN=a\" {b}, O=#", "@#00", "\x00")
	record := regexp.MustCompile("^([^\\s#'\"`]\\S*[^\\s:]) ([^\\s#'\"`]\\S*[^\\s:]) :\n\tPSK 0s(\\S*)\n$")
	f.Fuzz(func(t *testing.T, localID, peerID, key string) {
		c := example()
		plain := configOf(c, 5)
		var localErr, peerErr error
		c.LocalID, localErr = identity(localID)
		c.PeerID, peerErr = identity(peerID)
		if c.PSK = secret.New(key); localErr != nil || peerErr != nil || len(c.LocalID) < 2 || len(c.PeerID) < 2 {
			return
		}
		config := configOf(c, 5)
		if strings.Count(config, "\n") != strings.Count(plain, "\n") || strings.Count(config, `"`) != 4 {
			t.Errorf("the ids changed the configuration:\n%s", config)
		}
		m := record.FindStringSubmatch(secretsOf(c))
		if len(m) == 0 || m[1] != c.LocalID || m[2] != c.PeerID || m[3] != base64.StdEncoding.EncodeToString([]byte(key)) {
			t.Errorf("the secrets read as %q", m)
		}
	})
}

func TestProposals(t *testing.T) {
	c := example()
	c.IKE.Ciphers, c.IKE.Hashes, c.IKE.Groups = []model.Cipher{"aes-256-gcm-16", "aes-128", "3des"}, []model.Hash{"sha1"}, []model.Group{"group19", "group14"}
	c.Children[0].IPsec = model.IPsecPolicy{
		Ciphers: []model.Cipher{"aes-192-ccm-8", "aes-128-ctr"}, Hashes: []model.Hash{"aes-xcbc"}, Groups: []model.Group{"group19", "group15", model.NoPFS},
	}
	has := func(major int, lines ...string) {
		t.Helper()
		for _, line := range lines {
			if config := configOf(c, major); !strings.Contains(config, "\t"+line+"\n") {
				t.Errorf("no line %q in\n%s", line, config)
			}
		}
	}
	has(5, "keyexchange=ikev2", "ike=aes_gcm_16_256-sha1;dh19+dh14,aes128+3des-sha1;dh19+dh14",
		"esp=aes_ccm_8_192;dh19+dh15,aes_ctr_128-aes_xcbc;dh19+dh15", "ms-dh-downgrade=yes")

	c.IKE.Version, c.IKE.Ciphers = 1, c.IKE.Ciphers[1:]
	has(4, "ikev2=no", "ike=aes128-sha1;dh19,aes128-sha1;dh14,3des-sha1;dh19,3des-sha1;dh14", "esp=aes_ccm_8_192;dh15,aes_ctr_128-aes_xcbc;dh15")

	c.IKE.Aggressive, c.Children[0].IPsec.AH, c.Children[0].IPsec.Groups = true, true, []model.Group{model.NoPFS, "group14"}
	has(4, "ike=aes128-sha1;dh19,3des-sha1;dh19", "phase2=ah", "ah=aes_xcbc", "pfs=no")
}

func TestKeyConfusion(t *testing.T) {
	declare := func(name string, version int, localID, peerID string) model.Connection {
		return model.Connection{
			Name: name, LocalID: localID, PeerID: peerID, PSK: secret.New(name), AdminStateUp: true, IKE: model.IKEPolicy{Version: version},
		}
	}
	for name, c := range map[string]struct {
		conns   []model.Connection
		refused string
	}{
		"two peers":                {[]model.Connection{declare("a", 2, "us", "A"), declare("b", 2, "us", "B")}, ""},
		"swapped ids":              {[]model.Connection{declare("a", 2, "x", "y"), declare("b", 2, "y", "x")}, "b"},
		"a final dot":              {[]model.Connection{declare("a", 2, "us", "A"), declare("b", 2, "us", "a.")}, "b"},
		"our own id as the peer's": {[]model.Connection{declare("a", 2, "us", "us"), declare("b", 2, "us", "B")}, "a"},
		"main mode at one address": {[]model.Connection{declare("a", 1, "us", "A"), declare("b", 1, "us", "B")}, "b"},
	} {
		site := ike.Site{Gateway: &gateway.Gateway{VPN: model.VPN{Connections: c.conns}}}
		refused := ""
		for _, conn := range c.conns {
			if keyConfusion(site, conn) != nil {
				refused += conn.Name
			}
		}
		if refused != c.refused {
			t.Errorf("%s: refused %q, want %q", name, refused, c.refused)
		}
	}
}
