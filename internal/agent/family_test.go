package agent

import (
	"slices"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// oneOfEach has a scope of every form. A new family adds its own.
func oneOfEach() model.Intent {
	return model.Intent{
		Bridges: []model.Bridge{{Name: "a"}}, Namespaces: []model.Namespace{{Name: "a"}}, VPNs: []model.VPN{{Name: "a", Router: "a"}},
		LoadBalancers: []model.LoadBalancer{{ID: "a"}}, Spares: []string{"a"},
		MetadataHost: &model.MetadataHost{Networks: []model.MetadataNetwork{{ID: "a"}}}, Networks: map[string]model.NetworkPolicy{"a": {}},
	}
}

func TestEveryFamilyIsWiredInWhole(t *testing.T) {
	a := New(DefaultInstance)
	defer a.Close()
	intent := oneOfEach()
	declared, parts := a.declarations(intent, true), partsOf(intent)
	for _, f := range families() {
		own := slices.DeleteFunc(declared.specs(), func(spec engine.Spec) bool { return !f.has(spec.Name) })
		if len(own) != len(f.forms) {
			t.Errorf("the family of %v has %d scopes", f.forms, len(own))
		}
	}
	for scope, d := range declared {
		if d.inputs == nil {
			t.Errorf("%s has no inputs, so a daemon would miss an edit", scope)
		}
		if model.Hostless(scope) {
			continue
		} else if parts[scope] == nil {
			t.Errorf("%s has no parts, so it would count as removed", scope)
		}
		only := func(other string) bool { return other == scope }
		if model.ServiceOf(scope) == model.MainService && (partsOf(model.Intent{}.Keeping(intent, only))[scope] == nil || partsOf(intent.Keeping(model.Intent{}, only))[scope] != nil) {
			t.Errorf("Keeping does not know %s, so a fault in it would not leave it as it was", scope)
		}
	}
}
