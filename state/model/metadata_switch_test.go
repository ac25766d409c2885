package model_test

import (
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func TestASetSwitchWinsBothWays(t *testing.T) {
	for _, c := range []struct {
		byDefault bool
		position  model.Switch
		want      bool
	}{
		{true, model.SwitchUnset, true},
		{true, model.SwitchOn, true},
		{true, model.SwitchOff, false},
		{false, model.SwitchUnset, false},
		{false, model.SwitchOn, true},
		{false, model.SwitchOff, false},
	} {
		if got := (model.Metadata{Enabled: c.byDefault}).Serves("a", c.position); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheFileComesBeforeWhatIsPublished(t *testing.T) {
	m := model.Metadata{Networks: map[string]model.MetadataSetting{"a": {Switch: model.SwitchOff}, "neutron-b": {Switch: model.SwitchOn}}}
	on := model.PublishedSwitch(map[string]string{model.SwitchKey: "true"})
	if m.Serves("neutron-a", on) || !m.Serves("b", model.SwitchOff) || !m.Serves("c", on) || m.Serves("c", model.SwitchUnset) {
		t.Errorf("the precedence is wrong for %+v", m)
	}
}
