package libreswan

import (
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

// Libreswan's builds lack the other groups, and IKEv1 has no curve for a child.
var (
	modpGroups  = []model.Group{"group5", "group14", "group15", "group16", "group17", "group18"}
	curveGroups = []model.Group{"group19", "group20", "group21", "group31"}
)

func isCurve(g model.Group) bool { return slices.Contains(curveGroups, g) }

// cipherKeyword turns aes-256-gcm-16 into aes_gcm_16_256.
func cipherKeyword(c model.Cipher) string {
	parts := strings.Split(string(c), "-")
	if len(parts) < 3 {
		return strings.Join(parts, "")
	}
	return strings.Join(slices.Concat(parts[:1], parts[2:], parts[1:2]), "_")
}

func hashKeyword(h model.Hash) string { return strings.ReplaceAll(string(h), "-", "_") }

func groupKeyword(g model.Group) string { return strings.Replace(string(g), "group", "dh", 1) }

// combine makes proposals from the choices for each type of algorithm.
func combine(version int, ciphers []model.Cipher, hashes []model.Hash, groups []model.Group) []string {
	var proposals []string
	for _, choices := range ike.Combine(version, lists.Map(ciphers, cipherKeyword), lists.Map(hashes, hashKeyword), lists.Map(groups, groupKeyword)) {
		words := lists.Map(choices, func(alternatives []string) string { return strings.Join(alternatives, "+") })
		if last := len(words) - 1; len(groups) > 0 {
			proposals = append(proposals, strings.Join(words[:last], "-")+";"+words[last])
		} else {
			proposals = append(proposals, strings.Join(words, "-"))
		}
	}
	return proposals
}

func ikeProposals(p model.IKEPolicy) string {
	if p.Aggressive { // Its first message already holds the key exchange.
		p.Groups = p.Groups[:1]
	}
	var proposals []string
	for _, ciphers := range ike.Runs(p.Ciphers) {
		proposals = append(proposals, combine(p.Version, ciphers, p.Hashes, p.Groups)...)
	}
	return strings.Join(proposals, ",")
}

// pfs is the key exchange of a child SA.
type pfs struct {
	groups   []model.Group
	optional bool
}

// pfsOf keeps to one setting under IKEv1: the first that Libreswan has.
func pfsOf(version int, p model.IPsecPolicy) pfs {
	listed := slices.Clone(p.Groups)
	if version == 1 {
		listed = slices.DeleteFunc(listed, isCurve)
		listed = listed[:min(len(listed), 1)]
	}
	optional := slices.Contains(listed, model.NoPFS)
	groups := slices.DeleteFunc(listed, func(g model.Group) bool { return g == model.NoPFS })
	return pfs{groups, optional && len(groups) > 0}
}

func childProposals(version int, p model.IPsecPolicy) string {
	groups := pfsOf(version, p).groups
	if p.AH {
		return strings.Join(combine(version, nil, p.Hashes, groups), ",")
	}
	var proposals []string
	for _, ciphers := range ike.Runs(p.Ciphers) {
		hashes := p.Hashes
		if ciphers[0].AEAD() {
			hashes = nil
		}
		proposals = append(proposals, combine(version, ciphers, hashes, groups)...)
	}
	return strings.Join(proposals, ",")
}
