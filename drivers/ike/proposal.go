package ike

import (
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// Runs cuts a list of ciphers wherever it changes between AEAD and classic,
// which cannot share a proposal. So the order of preference is kept.
func Runs(ciphers []model.Cipher) [][]model.Cipher {
	var all [][]model.Cipher
	for i, cipher := range ciphers {
		if i == 0 || cipher.AEAD() != ciphers[i-1].AEAD() {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], cipher)
	}
	return all
}

// Combine makes proposals from the choices for each type of algorithm, leaving
// out the types that have none. IKEv2 takes all the choices in one proposal;
// IKEv1 needs one for each combination.
func Combine(version int, choices ...[]string) [][][]string {
	proposals := [][][]string{nil}
	for _, alternatives := range choices {
		if len(alternatives) == 0 {
			continue
		}
		size := len(alternatives)
		if version == 1 {
			size = 1
		}
		var longer [][][]string
		for _, start := range proposals {
			for words := range slices.Chunk(alternatives, size) {
				longer = append(longer, append(slices.Clip(start), words))
			}
		}
		proposals = longer
	}
	return proposals
}
