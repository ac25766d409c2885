package link

import "github.com/plumbline/plumbline/resources/internal/mark"

// OwnerOf reads the mark in a link's alias. Both names are empty if it has none.
func OwnerOf(alias string) (instance, scope string) {
	owner, _ := mark.ParseAlias(alias)
	return owner.Instance, owner.Scope
}
