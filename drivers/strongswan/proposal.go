package strongswan

import (
	"slices"
	"strings"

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

func keywords[T any](values []T, keyword func(T) string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = keyword(value)
	}
	return words
}

// runs cuts a list of ciphers wherever it changes between AEAD and classic,
// which cannot share a proposal. So the order of preference is kept.
func runs(ciphers []model.Cipher) [][]model.Cipher {
	var all [][]model.Cipher
	for i, cipher := range ciphers {
		if i == 0 || cipher.AEAD() != ciphers[i-1].AEAD() {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], cipher)
	}
	return all
}

// combine makes proposals from the choices for each type of algorithm. IKEv2
// takes all the choices in one; IKEv1 needs one for each combination.
func combine(version int, choices ...[]string) []string {
	if version == 2 {
		return []string{strings.Join(slices.Concat(choices...), "-")}
	}
	proposals := []string{""}
	for _, alternatives := range choices {
		if len(alternatives) == 0 {
			continue
		}
		var longer []string
		for _, start := range proposals {
			for _, word := range alternatives {
				longer = append(longer, strings.TrimPrefix(start+"-"+word, "-"))
			}
		}
		proposals = longer
	}
	return proposals
}

func ikeProposals(p model.IKEPolicy) []string {
	var proposals []string
	for _, ciphers := range runs(p.Ciphers) {
		hashes := keywords(p.Hashes, hashKeyword)
		if ciphers[0].AEAD() {
			hashes = keywords(p.Hashes, prfKeyword)
		}
		proposals = append(proposals, combine(p.Version, keywords(ciphers, cipherKeyword), hashes, keywords(p.Groups, groupKeyword))...)
	}
	return proposals
}

func childProposals(version int, p model.IPsecPolicy) []string {
	var groupings [][]string
	if groups := slices.DeleteFunc(slices.Clone(p.Groups), func(g model.Group) bool { return g == model.NoPFS }); len(groups) > 0 {
		groupings = append(groupings, keywords(groups, groupKeyword))
	}
	if p.Groups[0] == model.NoPFS {
		groupings = slices.Insert(groupings, 0, nil)
	} else if slices.Contains(p.Groups, model.NoPFS) {
		groupings = append(groupings, nil)
	}

	hashes := keywords(p.Hashes, hashKeyword)
	var proposals []string
	for _, groups := range groupings {
		if p.AH {
			proposals = append(proposals, combine(version, hashes, groups)...)
			continue
		}
		for _, ciphers := range runs(p.Ciphers) {
			if ciphers[0].AEAD() {
				proposals = append(proposals, combine(version, keywords(ciphers, cipherKeyword), groups)...)
			} else {
				proposals = append(proposals, combine(version, keywords(ciphers, cipherKeyword), hashes, groups)...)
			}
		}
	}
	return proposals
}
