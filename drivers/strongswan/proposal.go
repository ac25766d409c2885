package strongswan

import (
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

func cipherKeyword(c model.Cipher) string { return strings.ReplaceAll(string(c), "-", "") }

func hashKeyword(h model.Hash) string { return strings.ReplaceAll(string(h), "-", "") }

func prfKeyword(h model.Hash) string { return "prf" + hashKeyword(h) }

func groupKeyword(g model.Group) string {
	return map[model.Group]string{
		"group2": "modp1024", "group5": "modp1536",
		"group14": "modp2048", "group15": "modp3072", "group16": "modp4096", "group17": "modp6144", "group18": "modp8192",
		"group19": "ecp256", "group20": "ecp384", "group21": "ecp521",
		"group22": "modp1024s160", "group23": "modp2048s224", "group24": "modp2048s256",
		"group25": "ecp192", "group26": "ecp224",
		"group27": "ecp224bp", "group28": "ecp256bp", "group29": "ecp384bp", "group30": "ecp512bp",
		"group31": "curve25519",
	}[g]
}

func combine(version int, choices ...[]string) []string {
	return lists.Map(ike.Combine(version, choices...), func(p [][]string) string { return strings.Join(slices.Concat(p...), "-") })
}

func ikeProposals(p model.IKEPolicy) []string {
	var proposals []string
	for _, ciphers := range ike.Runs(p.Ciphers) {
		hashes := lists.Map(p.Hashes, hashKeyword)
		if ciphers[0].AEAD() {
			hashes = lists.Map(p.Hashes, prfKeyword)
		}
		proposals = append(proposals, combine(p.Version, lists.Map(ciphers, cipherKeyword), hashes, lists.Map(p.Groups, groupKeyword))...)
	}
	return proposals
}

func childProposals(version int, p model.IPsecPolicy) []string {
	var groupings [][]string
	if groups := slices.DeleteFunc(slices.Clone(p.Groups), func(g model.Group) bool { return g == model.NoPFS }); len(groups) > 0 {
		groupings = append(groupings, lists.Map(groups, groupKeyword))
	}
	if p.Groups[0] == model.NoPFS {
		groupings = slices.Insert(groupings, 0, nil)
	} else if slices.Contains(p.Groups, model.NoPFS) {
		groupings = append(groupings, nil)
	}

	hashes := lists.Map(p.Hashes, hashKeyword)
	var proposals []string
	for _, groups := range groupings {
		if p.AH {
			proposals = append(proposals, combine(version, hashes, groups)...)
			continue
		}
		for _, ciphers := range ike.Runs(p.Ciphers) {
			if ciphers[0].AEAD() {
				proposals = append(proposals, combine(version, lists.Map(ciphers, cipherKeyword), groups)...)
			} else {
				proposals = append(proposals, combine(version, lists.Map(ciphers, cipherKeyword), hashes, groups)...)
			}
		}
	}
	return proposals
}
