package api

import (
	"context"
	"crypto/tls"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
)

// A tenant decides how long judging takes, so it must not be done while others wait to write.
func TestAChangeIsJudgedWithoutTheStoresLock(t *testing.T) {
	w := newWorld(t)
	w.plant()
	_ = w.store.Update(t.Context(), func(*store.Tx) error {
		w.do(400, putMember+`"weight": 257}}`)
		w.do(400, putHTTPS+`"default_tls_container_ref": "junk"}}`)
		return nil
	})
}

// Opened for each mention, this one would take many minutes.
func TestASecretIsOpenedOnce(t *testing.T) {
	w := newWorld(t)
	w.plant()
	pair, err := tls.X509KeyPair([]byte(w.secrets["site"]), []byte(w.secrets["site"]))
	if err != nil {
		t.Fatal(err)
	}
	slow, err := pkcs12.Modern2023.WithIterations(100_000).Encode(pair.PrivateKey, pair.Leaf, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	w.secrets["slow"] = string(slow)
	w.do(400, putHTTPS+`"sni_container_refs": [`+strings.Repeat(`,"slow"`, maxEntries)[1:]+`]}}`).says("at most 200")
}

// interrupted lets something happen while a request waits for a secret.
type interrupted struct {
	tenant.Secrets
	meanwhile *func()
}

func (i interrupted) Admit(ctx context.Context, caller tenant.Caller, reference string) (secret.Secret, error) {
	(*i.meanwhile)()
	return i.Secrets.Admit(ctx, caller, reference)
}

func TestWhatIsStoredIsWhatWasJudged(t *testing.T) {
	meanwhile := func() {}
	w := newWorld(t, func(o *Options) { o.Secrets = interrupted{o.Secrets, &meanwhile} })
	w.plant()
	const listener = newListener + `"protocol": "TERMINATED_HTTPS", "default_tls_container_ref": "site", "protocol_port": `

	meanwhile = func() { w.apply(201, newListener+`"protocol": "TCP", "protocol_port": 1}}`) }
	w.do(409, listener+`1}}`)

	meanwhile = func() {
		_ = w.store.Update(t.Context(), func(tx *store.Tx) error {
			e, _ := tx.Entry(w.ids["lb"])
			e.Listeners[0].Stats.BytesIn = 7
			return tx.PutEntry(e)
		})
	}
	w.apply(201, listener+`2}}`).keep("new", "listener.id")
	w.do(200, "GET listeners/$new")
	w.do(200, "GET loadbalancers/$lb/stats").has("stats", "bytes_in=7")
}

func TestALoadBalancerOutlivesAFailedUpdate(t *testing.T) {
	w := newWorld(t)
	w.plant()
	const rename = `PUT loadbalancers/$lb {"loadbalancer": {"name": "new"}}`
	w.do(200, rename)
	w.end((*record.LoadBalancer).Fail)
	w.do(409, putMember+`"weight": 2}}`).says("ERROR")
	w.apply(200, rename)
	w.apply(200, putMember+`"weight": 2}}`)

	// After a failed creation or deletion it may have no addresses.
	w.do(201, wholeTree).keep("lb", "loadbalancer.id")
	w.end((*record.LoadBalancer).Fail)
	w.do(409, rename)
}

func TestAFailedChangeLeavesThePoliciesInOrder(t *testing.T) {
	w := newWorld(t)
	w.plant()
	w.apply(201, `POST l7policies {"l7policy": {"listener_id": "$listener", "action": "REJECT"}}`).keep("second", "l7policy.id")
	w.do(200, putPolicy+`"position": 2}}`)
	w.end((*record.LoadBalancer).Fail)
	w.do(200, "GET listeners/$listener").has("listener", "l7policies.*.id=[$policy,$second]")
}

func TestAnotherProjectsPortIsLikeNoPort(t *testing.T) {
	w := newWorld(t)
	w.plant()
	const create = `POST loadbalancers {"loadbalancer": {"vip_port_id": "port-`
	taken, absent := w.send("stranger", create+`$lb"}}`), w.send("stranger", create+`none"}}`)
	if taken.text != absent.text {
		t.Errorf("%s differs from %s", taken.text, absent.text)
	}
}

func TestAFailedReplacementOfAMemberLeavesOne(t *testing.T) {
	w := newWorld(t)
	w.plant()
	const batch = `PUT pools/$static/members {"members": [{"address": "10.1.0.12", "protocol_port": 80`
	w.apply(202, batch+`}]}`)
	w.do(202, batch+`, "subnet_id": "lan"}]}`)
	w.end((*record.LoadBalancer).Fail)
	w.do(200, "GET pools/$static/members").has("members", "*.subnet_id=[null]")
	w.do(200, putMember+`"weight": 2}}`)
}

func TestAProjectWaitsOnlyForItself(t *testing.T) {
	openings := turns{atOnce: 1}
	_ = openings.take(t.Context(), "red", func() {
		if err := openings.take(t.Context(), "blue", func() {}); err != nil {
			t.Error(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		if openings.take(brief, "red", func() {}) == nil {
			t.Error("a project had two turns at once")
		}
	})
}
