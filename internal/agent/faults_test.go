package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// The gateway only answers, so that no SA depends on timing.
const (
	builtSite = `
version: 1
bridges: {wan: {}}
vpns:
  site:
    external: {bridge: wan, addresses: [192.0.2.1/24], gateway: 192.0.2.254}
    connections:
      old: {peer_address: any, peer_id: a.example.com, psk: one, local_cidrs: 10.1.0.0/24, peer_cidrs: 10.2.0.0/24}
`
	editedSite = `
version: 1
bridges: {wan: {}}
vpns:
  site:
    external: {bridge: wan, addresses: [198.51.100.1/24], gateway: 198.51.100.254, mtu: 1400}
    connections:
      new: {peer_address: any, peer_id: a.example.com, psk: two, local_cidrs: 10.1.0.0/24, peer_cidrs: 10.3.0.0/24}
`
)

var errInjected = errors.New("injected fault")

// handlerCall names one call of a handler, however the scopes interleave.
type handlerCall struct {
	op, scope string
	key       engine.Key
	repeat    int
}

func (c handlerCall) writes() bool { return c.op != "observe" }

type faultMode string

const (
	failBefore faultMode = "before"
	failAfter  faultMode = "after"
	abandon    faultMode = "abandon" // It takes effect, and every later call fails.
)

// injector records the calls of one run, and spoils the target, if it has one.
type injector struct {
	target handlerCall
	mode   faultMode

	mu    sync.Mutex
	calls []handlerCall
}

func (in *injector) around(op string, s engine.Scope, key engine.Key, call func() error) error {
	in.mu.Lock()
	abandoned := in.mode == abandon && slices.Contains(in.calls, in.target)
	this := handlerCall{op: op, scope: s.Name, key: key}
	for slices.Contains(in.calls, this) {
		this.repeat++
	}
	in.calls = append(in.calls, this)
	in.mu.Unlock()

	switch {
	case abandoned, this == in.target && in.mode == failBefore:
		return errInjected
	case this == in.target:
		return errors.Join(call(), errInjected)
	}
	return call()
}

type interceptor = func(op string, s engine.Scope, key engine.Key, call func() error) error

// convergeThrough is one run of a new agent, with every call intercepted.
func convergeThrough(t *testing.T, around interceptor, intent model.Intent, o engine.Options) engine.Plan {
	t.Helper()
	return convergeAs(t, New(DefaultInstance), around, intent, o)
}

func convergeAs(t *testing.T, a *Agent, around interceptor, intent model.Intent, o engine.Options) engine.Plan {
	t.Helper()
	defer a.Close()
	kinds := a.kinds()
	for i, kind := range kinds {
		kinds[i] = kind.Intercepted(around)
	}
	a.engine = engine.New(a.instance, kinds...)

	lock, err := a.Lock(t.Context(), func(Holder) {})
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	results, err := a.Converge(t.Context(), intent, o)
	if err != nil {
		t.Fatal(err)
	}
	return engine.PlanOf(results)
}

func intentFrom(t *testing.T, text string) model.Intent {
	t.Helper()
	loaded, err := file.Load("-", file.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Intent
}

// lifePhase is a run, with the calls that it makes and the state that it leaves
// when nothing goes wrong.
type lifePhase struct {
	name   string
	intent model.Intent
	calls  []handlerCall
	end    string
}

func (p lifePhase) runCleanly(t *testing.T) (calls []handlerCall, end string) {
	t.Helper()
	var recorder injector
	if plan := convergeThrough(t, recorder.around, p.intent, engine.Options{}); len(plan.Problems) > 0 {
		t.Fatalf("%s:\n%s", p.name, plan.Text(engine.Style{Applied: true}))
	}
	return recorder.calls, lab.Snapshot(t)
}

func (p lifePhase) runWithFault(t *testing.T, target handlerCall, mode faultMode) {
	t.Helper()
	in := injector{target: target, mode: mode}
	plan := convergeThrough(t, in.around, p.intent, engine.Options{})
	if !slices.Contains(in.calls, target) {
		t.Fatal("the call to spoil was never made")
	}
	if len(plan.Problems) == 0 { // A run reads again after it has written, and so can get over a fault.
		lab.Same(t, p.end, lab.Snapshot(t))
	}
}

// survive takes a gateway through its life again and again, each time with the
// next of the chosen calls of each phase spoilt. One phase's recovery prepares
// the next phase.
func survive(t *testing.T, mode faultMode, chosen func(handlerCall) bool) {
	t.Parallel()
	if !lab.Isolate(t, "ip", "iptables", "/usr/lib/ipsec/charon") {
		return
	}
	empty := lab.Snapshot(t)
	phases := []lifePhase{{name: "build", intent: intentFrom(t, builtSite)}, {name: "edit", intent: intentFrom(t, editedSite)}, {name: "destroy"}}
	lives := 0
	for i := range phases {
		p := &phases[i]
		p.calls, p.end = p.runCleanly(t)
		if p.calls = slices.DeleteFunc(p.calls, func(c handlerCall) bool { return !chosen(c) }); len(p.calls) == 0 {
			t.Fatalf("%s has no call to spoil", p.name)
		}
		lives = max(lives, len(p.calls))
		t.Logf("%s: %d calls", p.name, len(p.calls))
	}
	lab.Same(t, empty, phases[len(phases)-1].end)

	var last string
	defer func() {
		if t.Failed() {
			t.Log("the last fault:", last)
		}
	}()
	for life := range lives {
		for _, p := range phases {
			if life < len(p.calls) {
				last = fmt.Sprintf("%s, %+v", p.name, p.calls[life])
				p.runWithFault(t, p.calls[life], mode)
			}
			_, end := p.runCleanly(t)
			lab.Same(t, p.end, end)
		}
	}
}

func surviveInEveryMode(t *testing.T, chosen func(handlerCall) bool) {
	for _, mode := range []faultMode{failBefore, failAfter, abandon} {
		t.Run(string(mode), func(t *testing.T) { survive(t, mode, chosen) })
	}
}

func TestFaultAtEveryWrite(t *testing.T) {
	t.Parallel()
	surviveInEveryMode(t, handlerCall.writes)
}

func TestFaultAtEveryRead(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{model.HostScope, model.VPNScope("site")} {
		t.Run(strings.ReplaceAll(scope, "/", "-"), func(t *testing.T) {
			// OVN's kinds read nothing for these scopes.
			survive(t, failBefore, func(c handlerCall) bool {
				return !c.writes() && c.scope == scope && !strings.HasPrefix(c.key.Kind, "ovn-")
			})
		})
	}
}

func TestStuckGatewayDelaysNoOther(t *testing.T) {
	if !lab.Isolate(t, "ip", "iptables", "/usr/lib/ipsec/charon") {
		return
	}
	intent := intentFrom(t, builtSite+"  broken:\n    external: {bridge: wan, addresses: [192.0.2.2/24]}\n")
	broken, healthyDone := model.VPNScope("broken"), make(chan struct{})
	hang := func(op string, s engine.Scope, key engine.Key, call func() error) error {
		if s.Name != broken || op != "apply" || key.Kind != "link" {
			return call()
		}
		select {
		case <-healthyDone:
		case <-time.After(time.Minute):
			t.Error("the healthy gateway waited for the broken one")
		}
		return errInjected
	}
	plan := convergeThrough(t, hang, intent, engine.Options{Progress: func(r engine.Result, _, _ int) {
		if r.Scope == model.VPNScope("site") {
			close(healthyDone)
		}
	}})
	if len(plan.Problems) != 1 || plan.Problems[0].Scope != broken {
		t.Fatalf("want one problem, of %s:\n%s", broken, plan.Text(engine.Style{Applied: true}))
	}
}
