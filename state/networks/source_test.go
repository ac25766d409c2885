package networks

import (
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func TestAChangeIsToldWhoeverSawItFirst(t *testing.T) {
	without, with := model.Network{ID: "a"}, model.Network{ID: "a", Ports: []model.MetadataPort{{ID: "port"}}}
	for _, c := range []struct {
		name         string
		read, listed model.Network
		want         int
	}{
		{"nothing changes", without, without, 0},
		{"a listing finds it", without, with, 1},
		{"a pass read it, after it had planned", with, with, 1},
		{"a pass made the port, which has gone again", with, without, 1},
	} {
		s := newSource("test")
		s.remember([]model.Network{without})
		s.recent["a"] = c.read
		if changed := s.remember([]model.Network{c.listed}); len(changed) != c.want {
			t.Errorf("%s: got %q", c.name, changed)
		}
	}
}
