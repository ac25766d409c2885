package certificate

import (
	"encoding/asn1"
	"math/big"
)

const (
	// maxRounds bounds the derivation of each key in a PKCS#12 file, which the
	// library does for as long as the file says. OpenSSL asks for 2,048, Java for
	// 10,000 and NSS for 600,000.
	maxRounds = 1_000_000
	// maxDepth is twice that of the deepest count.
	maxDepth = 32
)

// asksTooManyRounds looks through DER for a count of rounds, which in each
// scheme follows the salt. It cannot see into what is encrypted.
func asksTooManyRounds(der []byte, depth int) bool {
	for salted := false; depth < maxDepth; {
		var value asn1.RawValue
		var err error
		if der, err = asn1.Unmarshal(der, &value); err != nil {
			break
		}
		is := func(tag int) bool { return value.Class == asn1.ClassUniversal && value.Tag == tag }
		if salted && is(asn1.TagInteger) && new(big.Int).SetBytes(value.Bytes).Cmp(big.NewInt(maxRounds)) > 0 {
			return true
		}
		if salted = is(asn1.TagOctetString); (salted || value.IsCompound) && asksTooManyRounds(value.Bytes, depth+1) {
			return true
		}
	}
	return false
}
