package cluster

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

func TestWhatAHostIsGiven(t *testing.T) {
	lab.Need(t)
	intent := model.Intent{Cluster: testSettings().Cluster, VPNs: []model.VPN{{Name: "local"}, {Name: "one", Router: "lr1"}, {Name: "two", Router: "lr2"}}}
	var got model.Reading
	s := NewSource(nil, "test", slog.New(slog.DiscardHandler))
	s.deliver = func(r model.Reading) { got = r }
	place := func(lr1, lr2 string) {
		s.standing = &standing{duty: model.Duty{Chassis: "a"}, routers: map[string]string{"lr1": lr1, "lr2": lr2}}
		s.emit()
	}
	want := func(when, text string) {
		t.Helper()
		var names []string
		for _, vpn := range got.Intent.VPNs {
			names = append(names, vpn.Name)
		}
		if have := fmt.Sprint(names, " moved ", got.Moved, " error ", got.Err != nil); have != text {
			t.Errorf("%s: got %s, want %s", when, have, text)
		}
	}

	s.take(model.Reading{Intent: intent, Usable: true, Confirmed: true})
	want("before the first round", "[] moved [] error false")
	place("a", "b")
	want("placed", "[local one] moved [router/lr2 vpn/two] error false")

	s.take(model.Reading{Err: errors.New("syntax")})
	place("b", "a")
	want("with a broken file", "[two] moved [router/lr1 vpn/one] error true")

	s.take(model.Reading{Intent: intent, Usable: true, Confirmed: true})
	s.expire()
	want("cut off", "[local two] moved [router/lr1 vpn/one] error true")
	s.settings.Withdraws = true
	s.expire()
	want("withdrawn", "[local] moved [router/lr1 router/lr2 vpn/one vpn/two] error true")

	s.cutOff, s.overdue, intent.VPNs = nil, false, intent.VPNs[:2]
	s.take(model.Reading{Intent: intent, Usable: true, Confirmed: true})
	want("dropped from the file", "[local] moved [router/lr1 vpn/one] error false")
	place("b", "b")
	want("and taken by another", "[local] moved [router/lr1 router/lr2 vpn/one vpn/two] error false")
}
