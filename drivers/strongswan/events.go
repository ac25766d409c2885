package strongswan

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/strongswan/govici/vici"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
)

// No event tells of a frozen charon or an unloaded connection, so each charon
// is asked in turn. The rate is fixed, so that a large host pays no more.
const (
	pulseEvery     = time.Second
	pulsesEachTime = 16
	pulseTimeout   = 300 * time.Millisecond
)

// Listener is told of what happens in the gateways. It must not block.
type Listener interface {
	Wake(scope string)
	Tunnel(scope, child string, up bool)
}

// Watcher keeps a subscription to each gateway's charon.
type Watcher struct {
	ctx      context.Context
	listener Listener

	mu            sync.Mutex
	subscriptions map[string]*subscription // by scope
	readers       sync.WaitGroup
}

type subscription struct {
	scope   string
	charon  process.Identity
	session *vici.Session
	loaded  []string // what the last pass saw; guarded by the watcher's mutex
}

// NewWatcher returns a watcher that works until ctx ends.
func NewWatcher(ctx context.Context, listener Listener) *Watcher {
	return &Watcher{ctx: ctx, listener: listener, subscriptions: map[string]*subscription{}}
}

// Follow subscribes to the charon among what a scope was seen to own.
func (w *Watcher) Follow(s engine.Scope, owned []engine.Resource) {
	var charon process.Identity
	var loaded []string
	for _, r := range owned {
		if p, ok := r.(process.Process); ok && p.Daemon == charonName && p.State == process.Running {
			charon = p.Identity
		} else if c, ok := r.(connection); ok && c.seen.fault != notLoaded {
			loaded = append(loaded, c.Name)
		}
	}
	slices.Sort(loaded)

	w.mu.Lock()
	old := w.subscriptions[s.Name]
	if old != nil {
		old.loaded = loaded
	}
	w.mu.Unlock()
	if old != nil && old.charon == charon {
		return
	} else if old != nil {
		_ = old.session.Close()
	}
	if charon.PID != 0 {
		w.subscribe(s, &subscription{scope: s.Name, charon: charon, loaded: loaded})
	}
}

// subscribe leaves a failure to the next pass.
func (w *Watcher) subscribe(s engine.Scope, sub *subscription) {
	conn, err := connect(w.ctx, s)
	if err != nil {
		return
	}
	events := make(chan vici.Event, 8) // One that is dropped follows one that wakes the scope.
	if sub.session, err = subscribeOver(conn, events, "ike-updown", "child-updown"); err != nil {
		return
	}
	w.mu.Lock()
	w.subscriptions[s.Name] = sub
	w.mu.Unlock()
	w.listener.Wake(s.Name) // for whatever happened since the pass looked

	w.readers.Go(func() {
		defer context.AfterFunc(w.ctx, func() { _ = sub.session.Close() })()
		for event := range events {
			w.relay(s.Name, event)
		}
		_ = sub.session.Close()
		w.mu.Lock()
		if w.subscriptions[s.Name] == sub {
			delete(w.subscriptions, s.Name)
		}
		w.mu.Unlock()
		w.listener.Wake(s.Name)
	})
}

func (w *Watcher) relay(scope string, event vici.Event) {
	w.listener.Wake(scope)
	if event.Name != "child-updown" {
		return
	}
	for _, key := range event.Message.Keys() {
		var sa ikeSA
		if section, ok := event.Message.Get(key).(*vici.Message); ok && vici.UnmarshalMessage(section, &sa) == nil {
			for _, ch := range sa.Children {
				w.listener.Tunnel(scope, ch.Name, event.Message.Get("up") == "yes")
			}
		}
	}
}

// Run takes the charons' pulses, and returns when the watcher's context has
// ended. Follow must not be called after that.
func (w *Watcher) Run() {
	var round []string
	for ticks := time.Tick(pulseEvery); ; {
		select {
		case <-w.ctx.Done():
			w.readers.Wait()
			return
		case <-ticks:
		}
		if len(round) == 0 {
			w.mu.Lock()
			round = slices.Collect(maps.Keys(w.subscriptions))
			w.mu.Unlock()
		}
		turn := min(len(round), pulsesEachTime)
		for _, scope := range round[:turn] {
			w.pulse(scope)
		}
		round = round[turn:]
	}
}

func (w *Watcher) pulse(scope string) {
	w.mu.Lock()
	sub := w.subscriptions[scope]
	w.mu.Unlock()
	if sub == nil {
		return
	}
	ctx, cancel := context.WithTimeout(w.ctx, pulseTimeout)
	defer cancel()
	var reply struct {
		Conns []string `vici:"conns"`
	}
	err := session{ctx, sub.session}.call("get-conns", nil, &reply)
	slices.Sort(reply.Conns)

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil || !slices.Equal(reply.Conns, sub.loaded) {
		w.listener.Wake(scope)
	}
}
