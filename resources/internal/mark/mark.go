// Package mark spells the owner's marks that the kinds share. They
// outlive the program, so their formats must never change.
package mark

import (
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/internal/iface"
)

// Protocol is the protocol number of our routes and rules. A namespace's owner
// and its lessee each have one, unassigned in rtnetlink.h and iproute2.
func Protocol(leased bool) uint8 {
	if leased {
		return 202
	}
	return 201
}

const (
	aliasPrefix = "plumbline:"
	maxAlias    = 255 // IFALIASZ, less the terminator
)

// Owner is a scope of an instance. The zero value is nobody of ours.
type Owner struct{ Instance, Scope string }

// Of returns the owner that a scope acts as.
func Of(s engine.Scope) Owner { return Owner{s.Instance, s.Name} }

func (o Owner) String() string { return o.Instance + "/" + o.Scope }

// Parse is the reverse of [Owner.String].
func Parse(text string) Owner {
	instance, scope, _ := strings.Cut(text, "/")
	if instance == "" || scope == "" {
		return Owner{}
	}
	return Owner{instance, scope}
}

// Alias returns the link alias "plumbline:INSTANCE/SCOPE NOTE...".
func (o Owner) Alias(notes ...string) (string, error) {
	alias := strings.Join(append([]string{aliasPrefix + o.String()}, notes...), " ")
	if len(alias) > maxAlias {
		return "", engine.Invalid.Errorf("the mark %q is longer than the %d bytes of a link's alias", alias, maxAlias)
	}
	return alias, nil
}

// ParseAlias is the reverse of [Owner.Alias].
func ParseAlias(alias string) (owner Owner, notes []string) {
	text, marked := strings.CutPrefix(alias, aliasPrefix)
	words := strings.Fields(text)
	if !marked || len(words) == 0 {
		return Owner{}, nil
	}
	return Parse(words[0]), words[1:]
}

// ForeignTo is the [engine.Found.Foreign] of a thing with this owner.
func (o Owner) ForeignTo(s engine.Scope) string {
	switch {
	case o == Of(s):
		return ""
	case o == Owner{}:
		return engine.NotOurs
	case o.Instance == s.Instance:
		return "belongs to " + o.Scope
	default:
		return fmt.Sprintf("belongs to %s of instance %s", o.Scope, o.Instance)
	}
}

// OfLink returns who a link belongs to. One in the instance's group but without
// a mark in its alias is unfinished, and has no scope yet.
func OfLink(link *iface.Interface, instance string) (owner Owner, unfinished bool) {
	owner, _ = ParseAlias(link.Alias)
	return owner, owner == Owner{} && link.Group == Group(instance)
}

// Claimable reports whether a link is the scope's, or unfinished.
func Claimable(link *iface.Interface, s engine.Scope) bool {
	owner, unfinished := OfLink(link, s.Instance)
	return unfinished || owner == Of(s)
}

// Group is the link group of an instance. Unlike an alias it can be set in the
// call that makes a link. It lies far above the groups that people choose, and
// below 2^31, which iproute2 could not show.
func Group(instance string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(instance))
	return 1<<30 | hash.Sum32()>>2
}
