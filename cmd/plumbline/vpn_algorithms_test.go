package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// negotiatedName is how charon names an algorithm of Neutron's once it is in use.
func negotiatedName(algorithm string) string {
	if name, listed := map[string]string{
		"3des": "3DES_CBC", "sha1": "HMAC_SHA1", "sha256": "HMAC_SHA2_256", "sha384": "HMAC_SHA2_384", "sha512": "HMAC_SHA2_512",
		"aes-xcbc": "XCBC", "aes-cmac": "CMAC", "group2": "MODP_1024", "group5": "MODP_1536", "group14": "MODP_2048",
		"group15": "MODP_3072", "group16": "MODP_4096", "group17": "MODP_6144", "group18": "MODP_8192", "group19": "ECP_256",
		"group20": "ECP_384", "group21": "ECP_521", "group22": "MODP_1024_160", "group23": "MODP_2048_224", "group24": "MODP_2048_256",
		"group25": "ECP_192", "group26": "ECP_224", "group27": "ECP_224_BP", "group28": "ECP_256_BP", "group29": "ECP_384_BP",
		"group30": "ECP_512_BP", "group31": "CURVE_25519",
	}[algorithm]; listed {
		return name
	}
	parts := strings.Split(strings.ToUpper(algorithm), "-") // AES, bits, mode, ICV
	if len(parts) == 2 {
		parts = append(parts, "CBC")
	}
	return "AES_" + strings.Join(parts[2:], "_") + "-" + parts[1]
}

type algorithmSuite struct {
	cipher model.Cipher
	hash   model.Hash
	group  model.Group
}

func (s algorithmSuite) policy() settings {
	return settings{"encryption_algorithm": s.cipher, "auth_algorithm": s.hash, "pfs": s.group}
}

func (s algorithmSuite) is(negotiated string, withHash, withGroup bool) bool {
	return strings.HasPrefix(negotiated, negotiatedName(string(s.cipher))) &&
		(!withHash || strings.Contains(negotiated, negotiatedName(string(s.hash)))) &&
		(strings.HasSuffix(negotiated, "/"+negotiatedName(string(s.group))) || !withGroup)
}

// libreswanLacks is checked against the driver's refusals by testLibreswanRefusals.
func libreswanLacks(policy, version string, value any) bool {
	lacking := `^group(2|2[2-9]|30)$`
	if policy == "ikepolicy" {
		lacking += `|ccm|cmac`
	} else if version == "v1" {
		lacking += `|^group(19|20|21|31)$`
	}
	return regexp.MustCompile(lacking).MatchString(fmt.Sprint(value))
}

// acceptedSuites holds every value that a policy takes, and each hash with a
// cipher that needs one. The other values must be refused for needing IKEv2.
func acceptedSuites(t *testing.T, policy, version string) []algorithmSuite {
	t.Helper()
	refused := func(field string, value any) bool {
		if lab.OnLibreswan() && libreswanLacks(policy, version, value) {
			return true
		}
		conn := settings{"ikepolicy": settings{"ike_version": version}, "ipsecpolicy": settings{}}
		conn[policy].(settings)[field] = value
		var pair gatewayPair
		pair.add("trial", conn, nil)
		_, err := file.Load(pair.write(t), file.Options{})
		if err != nil && (version == "v2" || !strings.Contains(err.Error(), "needs IKEv2")) {
			t.Fatalf("%s in the %s: %v", value, policy, err)
		}
		return err != nil
	}
	ciphers := slices.DeleteFunc(model.Ciphers(), func(c model.Cipher) bool { return refused("encryption_algorithm", c) })
	hashes := slices.DeleteFunc(model.Hashes(), func(h model.Hash) bool { return refused("auth_algorithm", h) })
	groups := slices.DeleteFunc(model.Groups(), func(g model.Group) bool { return refused("pfs", g) })

	suites := make([]algorithmSuite, len(model.Ciphers()))
	turns := map[bool]int{}
	for i := range suites {
		cipher := ciphers[i%len(ciphers)]
		suites[i] = algorithmSuite{cipher, hashes[turns[cipher.AEAD()]%len(hashes)], groups[i%len(groups)]}
		turns[cipher.AEAD()]++
	}
	return suites
}

func TestVPNAlgorithms(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v1", "v2"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			if lab.Isolate(t, "ip", "iptables", "ping") {
				tryEveryAlgorithm(t, version)
			}
		})
	}
}

func tryEveryAlgorithm(t *testing.T, version string) {
	ike, esp := acceptedSuites(t, "ikepolicy", version), acceptedSuites(t, "ipsecpolicy", version)
	var pair gatewayPair
	for i := range ike {
		policy := ike[i].policy()
		policy["ike_version"] = version
		// IKEv2's first child has no key exchange of its own, so there are two.
		far := []string{fmt.Sprintf("10.2.%d.0/25", i), fmt.Sprintf("10.2.%d.128/25", i)}
		end := func(side string) settings {
			return settings{"ikepolicy": policy, "ipsecpolicy": esp[i].policy(), "child_per_pair": true, side: far}
		}
		pair.add(fmt.Sprintf("%s_%s_%s", esp[i].cipher, esp[i].hash, esp[i].group), end("peer_cidrs"), end("local_cidrs"))
	}
	wire := watchWAN(t)
	pair.reconcile(t, "--wait 5m")

	status := vpnStatuses(t)["caller"]
	for i, name := range pair.names {
		conn := status.Connections[name]
		if !ike[i].is(conn.IKE.Algorithms, true, true) {
			t.Errorf("IKE uses %s for %v", conn.IKE.Algorithms, ike[i])
		}
		showsGroup := !lab.OnLibreswan()
		if !slices.ContainsFunc(conn.Children, func(sa model.ChildSA) bool { return esp[i].is(sa.Algorithms, !esp[i].cipher.AEAD(), showsGroup) }) {
			t.Errorf("ESP uses %v for %v", conn.Children, esp[i])
		}
		lab.Sh(t, fmt.Sprintf("ip netns exec qvpn-caller ping -c1 -w60 10.2.%d.1 # %s", i, name))
	}
	wire.Tunnelled()
}
