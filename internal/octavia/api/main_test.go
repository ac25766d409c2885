package api

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// world is the API on a real store, in a stand-in for a cloud. The test plays the controller.
type world struct {
	t       testing.TB
	store   *store.Store
	handler http.Handler
	// ids are remembered by name, and put in for $name in paths, bodies and expectations.
	ids map[string]string

	secrets     map[string]string // those that begin with a project's name and a slash are only its
	secretsDown atomic.Bool
	reserved    atomic.Int32
}

var callers = map[string]tenant.Caller{
	"member":     {Project: "red", Rights: tenant.Read | tenant.Write},
	"reader":     {Project: "red", Rights: tenant.Read},
	"roleless":   {Project: "red"},
	"stranger":   {Project: "blue", Rights: tenant.Read | tenant.Write},
	"unscoped":   {Rights: tenant.Read | tenant.Write},
	"observer":   {Project: "ops", Rights: tenant.ReadAll},
	"accountant": {Project: "ops", Rights: tenant.ManageQuotas},
	"admin":      {Project: "ops", Rights: tenant.Administer},
}

func newWorld(t testing.TB, changes ...func(*Options)) *world {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	ca := pki.NewCA(t, "CA")
	pem := func(id pki.Identity) string { return id.Certificate + id.Key }
	w := &world{t: t, store: s, ids: map[string]string{}, secrets: map[string]string{
		"site": pem(ca.Issue("a.example")), "blue/site": pem(ca.Issue("b.example")),
		"only-alternative": pem(ca.Issue("", "a.example")), "nameless": pem(ca.Issue("")),
		"ca": ca.Certificate, "crl": ca.Revoke(), "other-ca": pki.NewCA(t, "Other").Certificate, "junk": "junk",
	}}
	options := Options{Store: s, Authenticator: w, Networks: networks{w: w}, Secrets: w, Providers: model.Providers(), Log: slog.New(slog.DiscardHandler)}
	for _, change := range changes {
		change(&options)
	}
	w.handler = NewServer(options).Handler
	return w
}

func (*world) Authenticate(_ context.Context, token secret.Secret) (tenant.Caller, error) {
	caller, known := callers[token.Reveal()]
	if !known {
		return caller, tenant.ErrUnauthenticated
	}
	return caller, nil
}

func (w *world) Admit(ctx context.Context, caller tenant.Caller, reference string) (secret.Secret, error) {
	if owner, _, owned := strings.Cut(reference, "/"); owned && owner != caller.Project {
		reference = ""
	}
	return w.Read(ctx, reference)
}

func (w *world) Read(_ context.Context, reference string) (none secret.Secret, err error) {
	if w.secretsDown.Load() {
		return none, tenant.ErrUnavailable.Errorf("internal detail")
	} else if w.secrets[reference] == "" {
		return none, tenant.ErrInvalid.Errorf("no such secret")
	}
	return secret.New(w.secrets[reference]), nil
}

// networks has the one subnet lan. The API calls no other of its methods.
type networks struct {
	tenant.Networks
	w *world
}

func (networks) Subnet(_ context.Context, _ tenant.Caller, id string) (tenant.Subnet, error) {
	if id != "lan" {
		return tenant.Subnet{}, tenant.ErrInvalid.Errorf("no such subnet")
	}
	return tenant.Subnet{ID: id}, nil
}

func (n networks) Reserve(ctx context.Context, caller tenant.Caller, r tenant.VIPRequest) (tenant.VIP, error) {
	_, err := n.Subnet(ctx, caller, r.Subnet)
	count := n.w.reserved.Add(1)
	if r.Port == "" {
		r.Port = "port-" + r.LoadBalancer
	}
	return tenant.VIP{Network: "net", Address: tenant.Address{Subnet: r.Subnet, Port: r.Port, IP: netip.AddrFrom4([4]byte{10, 9, byte(count >> 8), byte(count)})}}, err
}

var variable = regexp.MustCompile(`\$[a-z]\w*`)

func (w *world) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string {
		if id, known := w.ids[name[1:]]; known {
			return id
		}
		return name
	})
}

// reply is an answer, read.
type reply struct {
	w       *world
	request string
	status  int
	text    string
}

// send takes "METHOD PATH BODY". A path without a slash in front is below /v2.0/lbaas.
func (w *world) send(token, request string, headers ...string) reply {
	parts := append(strings.SplitN(w.expand(request), " ", 3), "")
	if !strings.HasPrefix(parts[1], "/") && !strings.HasPrefix(parts[1], "http") {
		parts[1] = "/v2.0/lbaas/" + parts[1]
	}
	r, recorder := httptest.NewRequestWithContext(w.t.Context(), parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
	r.Header.Set("X-Auth-Token", token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w.handler.ServeHTTP(recorder, r)
	return reply{w, fmt.Sprintf("%.300s as %s", request, token), recorder.Code, recorder.Body.String()}
}

// do sends as a member of the project red, and demands a status.
func (w *world) do(status int, request string) reply {
	w.t.Helper()
	return w.send("member", request).is(status)
}

// apply is do for a change that then succeeds.
func (w *world) apply(status int, request string) reply {
	w.t.Helper()
	defer w.end((*record.LoadBalancer).Succeed)
	return w.do(status, request)
}

func (r reply) is(status int) reply {
	r.w.t.Helper()
	if r.status != status {
		r.w.t.Errorf("%s: status %d, want %d: %.500s", r.request, r.status, status, r.text)
	}
	return r
}

// at returns the value at a path such as pool.members.0.id, as JSON without quotes around text. A * maps a list.
func (r reply) at(path string) string {
	var value any
	_ = json.Unmarshal([]byte(r.text), &value)
	data, _ := json.Marshal(descend(value, strings.Split(path, ".")))
	var text *string
	if json.Unmarshal(data, &text) == nil && text != nil {
		return *text
	}
	return strings.ReplaceAll(string(data), `"`, "")
}

func descend(value any, steps []string) any {
	if len(steps) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		if inner, exists := v[steps[0]]; exists {
			return descend(inner, steps[1:])
		}
	case []any:
		if steps[0] == "*" {
			all := []any{}
			for _, entry := range v {
				all = append(all, descend(entry, steps[1:]))
			}
			return all
		} else if index, err := strconv.Atoi(steps[0]); err == nil && index < len(v) {
			return descend(v[index], steps[1:])
		}
	}
	return "absent"
}

// has takes expectations such as "weight=1", below a prefix.
func (r reply) has(prefix string, expectations ...string) reply {
	r.w.t.Helper()
	for _, expectation := range expectations {
		path, want, _ := strings.Cut(r.w.expand(expectation), "=")
		if got := r.at(prefix + "." + path); got != want {
			r.w.t.Errorf("%s: %s.%s is %s, want %s", r.request, prefix, path, got, want)
		}
	}
	return r
}

func (r reply) says(text string) {
	r.w.t.Helper()
	if got := r.at("faultstring"); !strings.Contains(got, r.w.expand(text)) {
		r.w.t.Errorf("%s: the fault %q does not say %q", r.request, got, text)
	}
}

// keep remembers a value under a name.
func (r reply) keep(name, path string) reply {
	r.w.ids[name] = r.at(path)
	return r
}

// end finishes every pending change, as the controller would.
func (w *world) end(outcome func(*record.LoadBalancer)) {
	err := w.store.Update(w.t.Context(), func(tx *store.Tx) error {
		all, err := tx.LoadBalancers("")
		for _, lb := range all {
			switch {
			case err != nil:
			case lb.ProvisioningStatus == record.PendingDelete:
				err = tx.Delete(lb.ID)
			case lb.ProvisioningStatus.Pending():
				outcome(lb)
				err = tx.Put(lb)
			}
		}
		return err
	})
	if err != nil {
		w.t.Error(err)
	}
}

func (w *world) stored() (all []*record.LoadBalancer) {
	if err := w.store.View(w.t.Context(), func(tx *store.Tx) (err error) {
		all, err = tx.LoadBalancers("")
		return err
	}); err != nil {
		w.t.Fatal(err)
	}
	return all
}

func (w *world) snapshot() string {
	data, _ := json.Marshal(w.stored())
	return string(data)
}

const wholeTree = `POST loadbalancers {"loadbalancer": {"name": "web", "vip_subnet_id": "lan",
	"listeners": [
		{"name": "http", "protocol": "HTTP", "protocol_port": 80, "default_pool": {"name": "servers"}, "l7policies": [
			{"name": "images", "action": "REDIRECT_TO_POOL", "redirect_pool": {"name": "static", "protocol": "HTTP", "lb_algorithm": "SOURCE_IP"},
			 "rules": [{"type": "PATH", "compare_type": "STARTS_WITH", "value": "/images"}]}]},
		{"name": "https", "protocol": "TERMINATED_HTTPS", "protocol_port": 443, "default_tls_container_ref": "site"}],
	"pools": [{"name": "servers", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN",
		"members": [{"name": "a", "address": "10.1.0.11", "protocol_port": 8080, "subnet_id": "lan"}],
		"healthmonitor": {"type": "HTTP", "delay": 1, "timeout": 1, "max_retries": 1}}]}}`

// plant creates a tree with an object of each kind.
func (w *world) plant() reply {
	r := w.apply(201, wholeTree)
	for name, path := range map[string]string{
		"lb": "id", "listener": "listeners.0.id", "https": "listeners.1.id", "policy": "listeners.0.l7policies.0.id",
		"rule": "listeners.0.l7policies.0.rules.0.id", "pool": "pools.0.id", "static": "pools.1.id",
		"member": "pools.0.members.0.id", "monitor": "pools.0.healthmonitor.id",
	} {
		r.keep(name, "loadbalancer."+path)
	}
	return r
}

// items has the path of each object that plant makes, by its key.
var items = map[string]string{
	"loadbalancer": "loadbalancers/$lb", "listener": "listeners/$listener", "pool": "pools/$pool", "member": "pools/$pool/members/$member",
	"healthmonitor": "healthmonitors/$monitor", "l7policy": "l7policies/$policy", "rule": "l7policies/$policy/rules/$rule",
}

// additions has a sound request for each sort of creation below a load balancer.
var additions = []string{
	`POST listeners {"listener": {"loadbalancer_id": "$lb", "protocol": "TCP", "protocol_port": 22}}`,
	`POST pools {"pool": {"loadbalancer_id": "$lb", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}}`,
	`POST pools {"pool": {"listener_id": "$https", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}}`,
	`POST pools/$pool/members {"member": {"address": "10.1.0.12", "protocol_port": 80}}`,
	`PUT pools/$static/members {"members": [{"address": "10.1.0.13", "protocol_port": 80}]}`,
	`POST healthmonitors {"healthmonitor": {"pool_id": "$static", "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1}}`,
	`POST l7policies {"l7policy": {"listener_id": "$listener", "action": "REJECT"}}`,
	`POST l7policies/$policy/rules {"rule": {"type": "FILE_TYPE", "compare_type": "EQUAL_TO", "value": "jpg"}}`,
}

// writes has every route that changes a tree.
func writes() []string {
	all := append([]string{}, additions...)
	for key, path := range items {
		all = append(all, fmt.Sprintf(`PUT %s {%q: {"tags": ["x"]}}`, path, key), "DELETE "+path+"?cascade=true")
	}
	return all
}
