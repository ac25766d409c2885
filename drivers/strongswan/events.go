package strongswan

import (
	"context"
	"slices"
	"sync"

	"github.com/strongswan/govici/vici"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
)

// subscription implements [ike.Subscription].
type subscription struct {
	scope    string
	listener ike.Listener
	vici     *vici.Session
	events   chan vici.Event
	told     sync.Map // the children that the listener has heard of
}

// Subscribe implements [ike.Backend].
func (Backend) Subscribe(ctx context.Context, s engine.Scope, _ process.Process, listener ike.Listener) (ike.Subscription, error) {
	conn, err := connect(ctx, s)
	if err != nil {
		return nil, err
	}
	// An event that is dropped follows one that wakes the scope.
	sub := &subscription{scope: s.Name, listener: listener, events: make(chan vici.Event, 8)}
	sub.vici, err = subscribeOver(conn, sub.events, "ike-updown", "child-updown")
	return sub, err
}

func (sub *subscription) Close() { _ = sub.vici.Close() }

// Saw tells of the tunnels that came up before the subscription began.
func (sub *subscription) Saw(up []string) {
	for _, child := range up {
		if _, known := sub.told.Swap(child, true); !known {
			sub.listener.Tunnel(sub.scope, child, true)
		}
	}
}

func (sub *subscription) Relay() {
	for event := range sub.events {
		sub.listener.Wake(sub.scope)
		if event.Name == "child-updown" {
			sub.relayChildren(event.Message)
		}
	}
}

func (sub *subscription) relayChildren(message *vici.Message) {
	for _, key := range message.Keys() {
		var sa ikeSA
		if section, ok := message.Get(key).(*vici.Message); ok && vici.UnmarshalMessage(section, &sa) == nil {
			for _, ch := range sa.Children {
				sub.told.Store(ch.Name, true)
				sub.listener.Tunnel(sub.scope, ch.Name, message.Get("up") == "yes")
			}
		}
	}
}

func (sub *subscription) Steady(ctx context.Context, loaded []string) bool {
	var reply struct {
		Conns []string `vici:"conns"`
	}
	err := (&session{ctx: ctx, vici: sub.vici}).call("get-conns", nil, &reply)
	slices.Sort(reply.Conns)
	return err == nil && slices.Equal(reply.Conns, loaded)
}
