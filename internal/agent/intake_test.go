package agent

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// sketch makes an intent from words such as "a:xy@2": VPN a, with connections
// x and y, in its second edition.
func sketch(text string) model.Intent {
	intent := model.Intent{OVS: model.DefaultOVS}
	for word := range strings.FieldsSeq(text) {
		word, edition, _ := strings.Cut(word, "@")
		name, connections, _ := strings.Cut(word, ":")
		vpn := model.VPN{Name: name, Namespace: edition}
		for _, letter := range connections {
			vpn.Connections = append(vpn.Connections, model.Connection{Name: string(letter)})
		}
		intent.VPNs = append(intent.VPNs, vpn)
	}
	return intent
}

func scopesOf(text string) []string {
	var scopes []string
	for _, vpn := range sketch(text).VPNs {
		scopes = append(scopes, model.VPNScope(vpn.Name))
	}
	return scopes
}

func once(text string) model.Reading {
	return model.Reading{Intent: sketch(text), Usable: true}
}

func twice(text string) model.Reading {
	r := once(text)
	r.Confirmed = true
	return r
}

func partly(valid, invalid string) model.Reading {
	r := twice(valid)
	r.Err, r.Invalid = errors.New("a fault"), scopesOf(invalid)
	return r
}

func TestHowMuchOfAReadingIsActedOn(t *testing.T) {
	const nine = "a b c d e f g h i"
	for name, c := range map[string]struct {
		last          string
		reading       model.Reading
		acting        string
		collect, held bool
	}{
		"an edit applies at once":              {last: "a:x", reading: once("a:xy@2 b"), acting: "a:xy@2 b"},
		"one read removes no scope":            {last: "a b", reading: once("a@2"), acting: "a b"},
		"one read removes no connection":       {last: "a:xy", reading: once("a:x"), acting: "a:xy"},
		"two reads do":                         {last: "a:xy b", reading: twice("a:x"), acting: "a:x", collect: true},
		"an unreadable file changes nothing":   {last: "a b", reading: model.Reading{Err: errors.New("syntax"), Confirmed: true}, acting: "a b"},
		"an invalid VPN keeps its last state":  {last: "a b", reading: partly("b@2 c", "a"), acting: "a b@2 c"},
		"and meanwhile nothing is removed":     {last: "a b:xy c", reading: partly("b:x", "a"), acting: "a b:xy c"},
		"nor is a rename half done":            {last: "a b", reading: partly("renamed", "a"), acting: "a b"},
		"four of five may go":                  {last: "a b c d e", reading: twice("a"), acting: "a", collect: true},
		"five of ten may go":                   {last: nine + " j", reading: twice("a b c d e"), acting: "a b c d e", collect: true},
		"five of nine are held, and edits too": {last: nine, reading: twice("a@2 b c d"), acting: nine, held: true},
	} {
		t.Run(name, func(t *testing.T) {
			last := sketch(c.last)
			in := intake{acting: &last, collect: true, latest: c.reading}
			in.consider(scopesOf(c.last), time.Now())
			if got, want := fmt.Sprint(*in.acting), fmt.Sprint(sketch(c.acting)); got != want {
				t.Errorf("acting on\n%s\nwant\n%s", got, want)
			}
			if in.collect != c.collect || (in.hold != nil) != c.held {
				t.Errorf("collect is %v and the hold %v", in.collect, in.hold)
			}
		})
	}
}

func TestALoadBalancerLosesNothingToAFileThatMayBeCutShort(t *testing.T) {
	whole := func() model.LoadBalancer {
		return model.LoadBalancer{
			ID: "web", Pools: []model.Pool{{ID: "p", Members: []model.Member{{ID: "a"}, {ID: "b"}}, HealthMonitor: &model.HealthMonitor{}}},
			Listeners: []model.Listener{{ID: "l", AllowedCIDRs: make([]netip.Prefix, 1), L7Policies: []model.L7Policy{{Rules: make([]model.L7Rule, 2)}}}},
		}
	}
	for name, c := range map[string]struct {
		edit   func(*model.LoadBalancer)
		atOnce bool
	}{
		"another member":   {func(lb *model.LoadBalancer) { lb.Pools[0].Members[1].ID = "c" }, true},
		"a member less":    {func(lb *model.LoadBalancer) { lb.Pools[0].Members = lb.Pools[0].Members[:1] }, false},
		"no monitor":       {func(lb *model.LoadBalancer) { lb.Pools[0].HealthMonitor = nil }, false},
		"no allowed CIDRs": {func(lb *model.LoadBalancer) { lb.Listeners[0].AllowedCIDRs = nil }, false},
		"a rule less":      {func(lb *model.LoadBalancer) { lb.Listeners[0].L7Policies[0].Rules = make([]model.L7Rule, 1) }, false},
	} {
		next := model.Intent{LoadBalancers: []model.LoadBalancer{whole()}}
		c.edit(&next.LoadBalancers[0])
		for _, fault := range []error{nil, errors.New("in another scope")} {
			in := intake{acting: &model.Intent{LoadBalancers: []model.LoadBalancer{whole()}}, latest: model.Reading{Intent: next, Usable: true, Err: fault}}
			in.consider([]string{"loadbalancer/web"}, time.Now())
			if got := reflect.DeepEqual(in.acting.LoadBalancers, next.LoadBalancers); got != c.atOnce {
				t.Errorf("%s, with the fault %v: applied at once is %v", name, fault, got)
			}
		}
	}
}

func TestAHoldKeepsItsDeadlineUntilTheChangeIsAnother(t *testing.T) {
	present, began := scopesOf("a b c d e f g"), time.Now()
	in := intake{latest: twice("a")}
	in.consider(present, began)
	if in.hold == nil || in.collect || len(in.acting.VPNs) != 1 {
		t.Fatalf("at the start, what is declared must be repaired and the rest held: %+v", in)
	}
	if in.consider(present, began.Add(time.Minute)); !in.hold.Until.Equal(began.Add(5 * time.Minute)) {
		t.Errorf("reading the same again moved the deadline to %s", in.hold.Until)
	}
	in.latest = twice("b")
	if in.consider(present, began.Add(time.Minute)); !in.hold.Until.Equal(began.Add(6 * time.Minute)) {
		t.Errorf("another change inherited the deadline %s", in.hold.Until)
	}

	in.release()
	for range 2 {
		if in.consider(present, began); in.hold != nil || !in.collect || in.acting.VPNs[0].Name != "b" {
			t.Fatalf("the released change does not go ahead: %+v", in)
		}
	}
	for _, text := range []string{"a b c d e f g", "b"} {
		in.latest = twice(text)
		in.consider(present, began)
	}
	if in.hold == nil {
		t.Error("one confirmation covered a later removal too")
	}
}

func TestAHoldKeepsEverySortOfScopeInRepair(t *testing.T) {
	last := sketch("a b c")
	last.Namespaces, last.LoadBalancers = []model.Namespace{{Name: "n"}}, []model.LoadBalancer{{ID: "l"}}
	in := intake{acting: &last, latest: twice("")}
	in.latest.Independent = true
	in.consider(append(scopesOf("a b c"), "namespace/n", "loadbalancer/l"), time.Now())
	if in.hold == nil || !reflect.DeepEqual(*in.acting, last) {
		t.Errorf("with the hold %v, acting on %v", in.hold, *in.acting)
	}
}

func TestASchedulersMovesAreNeverHeld(t *testing.T) {
	const all = "a b c d e f g h i j k l"
	for name, c := range map[string]struct {
		reading model.Reading
		moved   string
		acting  string
		held    bool
	}{
		"all of them":                   {reading: twice(""), moved: all},
		"beside a held removal":         {reading: twice("a@2"), moved: "b c d e f", acting: "a@2 g h i j k l", held: true},
		"while the source is in doubt":  {reading: once(""), moved: "b c d e f g h i j", acting: "a k l"},
		"while the source has an error": {reading: model.Reading{Err: errors.New("no answer")}, moved: "b c d e f g h i j", acting: "a k l"},
	} {
		last := sketch(all)
		c.reading.Moved, c.reading.Independent = scopesOf(c.moved), true
		in := intake{acting: &last, latest: c.reading}
		in.consider(scopesOf(all), time.Now())
		if got, want := fmt.Sprint(*in.acting), fmt.Sprint(sketch(c.acting)); got != want || (in.hold != nil) != c.held {
			t.Errorf("%s: with the hold %v, acting on\n%s\nwant\n%s", name, in.hold, got, want)
		}
	}
}

func TestGatewaysComeAndGoWhateverIsInDoubt(t *testing.T) {
	broken := model.Reading{Err: errors.New("a fault")}
	for name, r := range map[string]model.Reading{"a broken file": broken, "a hold": twice(""), "an unconfirmed loss": once("a")} {
		last := sketch("a b c d e f")
		last.VPNs = append(last.VPNs, model.VPN{Name: "leaving", Router: "lr1"})
		r.Intent.VPNs = append(r.Intent.VPNs, model.VPN{Name: "coming", Router: "lr2"})
		r.Moved = scopesOf("leaving")
		in := intake{latest: r, acting: &last}
		in.consider(append(scopesOf("a b c d e f leaving"), model.RouterScope("lr1")), time.Now())

		var names []string
		for _, vpn := range in.acting.VPNs {
			names = append(names, vpn.Name)
		}
		if got := strings.Join(names, " "); got != "a b c d e f coming" || in.collect {
			t.Errorf("with %s, it acts on %q and collects: %t", name, got, in.collect)
		}
	}
}
