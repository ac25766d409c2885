package iptables

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/namespace"
)

// A chain's real name is "PL-HASH-NAME".
const (
	namePrefix   = "PL-"
	hashLength   = 10
	maxRealName  = 28
	maxShortName = maxRealName - len(namePrefix) - hashLength - len("-")

	// firstNote in a jump's comment tells other scopes to stay below it.
	firstNote = "first"
)

// owner spells a scope's names and marks. They outlive the program, so their
// formats must never change.
type owner struct {
	mark.Owner
	prefix string
	// signature is a rule with a comment and no target. It ends each of our
	// chains, which is thus known as ours when its jumps are gone.
	signature      string
	firstSignature string
}

// ownerOf marks the chains in a leased namespace as its lessee's and not as one
// scope's, so that they can pass on with the lease.
func ownerOf(s engine.Scope, place namespace.Place) (owner, error) {
	who := mark.Of(s)
	if place.Leased {
		who.Scope = "lessee"
	}
	plain, err := who.Alias()
	if err != nil {
		return owner{}, err
	}
	first, err := who.Alias(firstNote)
	sum := sha256.Sum256([]byte(who.String()))
	return owner{
		Owner:          who,
		prefix:         namePrefix + hex.EncodeToString(sum[:])[:hashLength] + "-",
		signature:      "-m comment --comment " + quote(plain),
		firstSignature: "-m comment --comment " + quote(first),
	}, err
}

func (o owner) jump(c Chain) string {
	if c.First {
		return o.firstSignature + " -j " + o.prefix + c.Name
	}
	return o.signature + " -j " + o.prefix + c.Name
}

// marks reports whether a saved rule has our comment, and can be named to
// iptables-restore for deletion.
func (o owner) marks(text string) bool {
	who, _ := markOf(text)
	return who == o.Owner && checkRule(text) == nil
}

// markOf reads the comment of any scope's jump.
func markOf(text string) (who mark.Owner, first bool) {
	if !strings.Contains(text, "plumbline") { // Spares splitting the many rules of a busy host.
		return mark.Owner{}, false
	}
	for _, comment := range arguments(text, "--comment") {
		if who, notes := mark.ParseAlias(comment); who != (mark.Owner{}) {
			return who, slices.Contains(notes, firstNote)
		}
	}
	return mark.Owner{}, false
}
