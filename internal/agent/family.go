package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

// family is one sort of scope, and all that the agent has to know of it. Only
// forms and declare are required.
type family struct {
	// forms spells its scopes for an operator. What comes before the slash tells them.
	forms []string
	// declare hands the family's part of an intent to its driver.
	declare func(*Agent, brief) []declaration
	// addParts names what a file that was cut short would lack.
	addParts func(parts, model.Intent)
	// addHealth asks how the scopes are doing. It sets its own field of the status, beside the other families.
	addHealth func(a *Agent, ctx context.Context, status *Status, scopes []string)
	// pending says what of a scope does not work yet. If its pass was troubled, it
	// leaves out what no waiting will cure.
	pending func(a *Agent, ctx context.Context, scope string, troubled bool) []string
	// measure turns its field of a status into metrics.
	measure func(*metrics, samples, Status)
}

func families() []family {
	return []family{bridgeFamily(), vpnFamily(), balancerFamily(), spareFamily(), routerFamily(), namespaceFamily(), networkFamily(), metadataFamily()}
}

func (f family) has(scope string) bool {
	sort, _, _ := strings.Cut(scope, "/")
	return slices.ContainsFunc(f.forms, func(form string) bool { return form == sort || strings.HasPrefix(form, sort+"/") })
}

// ScopeForms lists the ways in which scopes are named, such as vpn/NAME.
func ScopeForms() string {
	var forms []string
	for _, f := range families() {
		forms = append(forms, f.forms...)
	}
	return strings.Join(forms[:len(forms)-1], ", ") + " or " + forms[len(forms)-1]
}

// brief is what the families declare their scopes from.
type brief struct {
	model.Intent
	host network.Host
	// whole means that what the intent does not name is on its way out.
	whole bool
}

// declaration is one scope of an intent.
type declaration struct {
	engine.Spec
	// inputs is all that Compile takes from the intent. While it stays deeply equal, a daemon owes the scope no pass.
	inputs any
	uses   uses
	// outline, if set, adds to the scope's note what status needs of the intent.
	outline func(*note)
	// parting means that the scope is declared only to see to its end, and removes that this takes it away whole.
	parting, removes bool
}

// declarations is by scope.
type declarations map[string]declaration

func (a *Agent) declarations(intent model.Intent, whole bool) declarations {
	b := brief{intent, network.Host{Instance: a.instance, Switches: a.switches, Whole: whole}.Index(intent), whole}
	all := declarations{}
	for _, f := range families() {
		for _, d := range f.declare(a, b) {
			all[d.Name] = d
		}
	}
	for scope, why := range intent.Unknown {
		d := all[scope]
		d.Spec, d.inputs = engine.Spec{Name: scope, Compile: func(context.Context) (*engine.Desired, error) { return nil, errors.New(why) }}, why
		all[scope] = d
	}
	return all
}

// specs is sorted by name.
func (all declarations) specs() []engine.Spec {
	return lists.Map(slices.Sorted(maps.Keys(all)), func(scope string) engine.Spec { return all[scope].Spec })
}
