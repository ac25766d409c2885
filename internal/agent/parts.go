package agent

import (
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// parts names, for each scope, itself and the things in it that a file which
// was cut short would lack.
type parts map[string][]string

func partsOf(intent model.Intent) parts {
	p := parts{}
	for scope := range intent.Unknown {
		p.addScope(scope)
	}
	for _, f := range families() {
		if f.addParts != nil {
			f.addParts(p, intent)
		}
	}
	return p
}

func (p parts) add(scope, kind string, name any) {
	p[scope] = append(p[scope], fmt.Sprint(kind, " ", name))
}

func (p parts) addScope(scope string) { p.add(scope, "scope", scope) }

func (p parts) addWiring(scope string, ports []model.Port, routes []model.Route) {
	for _, port := range ports {
		p.add(scope, "port", port.Name)
	}
	for _, route := range routes {
		p.add(scope, "route", route.To)
	}
}

// shrunk lists the scopes that lose a part from one intent to the next, or go.
func shrunk(last, next model.Intent) []string {
	var scopes []string
	after := partsOf(next)
	for scope, parts := range partsOf(last) {
		if slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(after[scope], part) }) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
