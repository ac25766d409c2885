package api

import (
	"cmp"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

var listeners = resource[*record.Listener, listenerView]{
	key: "listener", listKey: "listeners",
	parents: []parentAttribute{{"loadbalancer_id", record.KindLoadBalancer}},
	view:    viewListener, add: addListener,
	edit: func(at place, l *record.Listener, given attributes) error {
		err := given.fill(record.DefaultListener(), &l.ListenerSettings)
		completeListener(l)
		return cmp.Or(err, checkPoolExists(at.lb, l.DefaultPoolID))
	},
}

type listenerView struct {
	common
	record.ListenerSpec
	LoadBalancers []reference `json:"loadbalancers"`
	Policies      []reference `json:"l7policies"`
}

func viewListener(at place, l *record.Listener) listenerView {
	return listenerView{at.common(), l.ListenerSpec, references(at.lb), references(l.Policies...)}
}

func viewWholeListener(at place, l *record.Listener) any {
	return struct {
		listenerView
		Policies []any `json:"l7policies"`
	}{viewListener(at, l), lists.Map(l.Policies, func(p *record.Policy) any { return viewWholePolicy(at.child(p), p) })}
}

func addListener(b *builder, _ record.Node, given attributes) (*record.Listener, error) {
	l := &record.Listener{Object: record.NewObject(), ListenerSpec: record.DefaultListener()}
	var nested struct {
		DefaultPool attributes   `json:"default_pool"`
		Policies    []attributes `json:"l7policies"`
	}
	if err := readNew(b, given, &l.ListenerSpec, &nested, "protocol", "protocol_port"); err != nil {
		return nil, err
	}
	completeListener(l)
	b.lb.Listeners = append(b.lb.Listeners, l)
	return l, cmp.Or(b.usePool("default_pool", &l.DefaultPoolID, nested.DefaultPool), addEach(b, l, "l7policies", nested.Policies, addPolicy))
}

// completeListener fills in the defaults that depend on other attributes.
func completeListener(l *record.Listener) {
	if len(l.AllowedCIDRs) == 0 {
		l.AllowedCIDRs = nil
	}
	if l.Protocol == model.ProtocolTerminatedHTTPS {
		l.TLSOptions = l.Completed()
	}
}
