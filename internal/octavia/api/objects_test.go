package api

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func TestWholeTreeAndDefaults(t *testing.T) {
	w := newWorld(t)
	created := w.plant().has("loadbalancer", "provisioning_status=PENDING_CREATE", "operating_status=OFFLINE", "updated_at=null", "vip_address=10.9.0.1",
		"vip_network_id=net", "provider=amphora", "project_id=red", "flavor_id=null", "additional_vips=[]", "tags=[]", "revision=absent",
		"listeners.0.default_pool_id=$pool", "listeners.0.l7policies.0.redirect_pool_id=$static", "pools.0.members.0.provisioning_status=PENDING_CREATE")
	if at := created.at("loadbalancer.created_at"); !regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$`).MatchString(at) {
		t.Errorf("created_at is %s", at)
	}
	for key, expectations := range map[string][]string{
		"loadbalancer":  {"listeners=[{id:$listener},{id:$https}]", "pools.*.id=[$pool,$static]"},
		"listener":      {"connection_limit=-1", "timeout_client_data=50000", "timeout_tcp_inspect=0", "insert_headers={}", "allowed_cidrs=null", "tls_versions=null", "sni_container_refs=[]", "loadbalancers=[{id:$lb}]", "l7policies=[{id:$policy}]"},
		"pool":          {"session_persistence=null", "healthmonitor_id=$monitor", "listeners=[{id:$listener}]", "members=[{id:$member}]", "tls_enabled=false"},
		"member":        {"weight=1", "backup=false", "monitor_address=null", "subnet_id=lan", "operating_status=OFFLINE"},
		"healthmonitor": {"max_retries_down=3", "http_method=GET", "url_path=/", "expected_codes=200", "pools=[{id:$pool}]"},
		"l7policy":      {"position=1", "listener_id=$listener", "redirect_http_code=null", "rules=[{id:$rule}]"},
		"rule":          {"invert=false", "key=null", "name=absent"},
	} {
		w.do(200, "GET "+items[key]).has(key, append(expectations, "provisioning_status=ACTIVE", "admin_state_up=true", "project_id=red")...)
	}
	w.do(200, "GET listeners/$https").has("listener", "tls_versions=[TLSv1.2,TLSv1.3]", "alpn_protocols=[h2,http/1.1,http/1.0]", "client_authentication=NONE")
	w.do(200, "GET loadbalancers/$lb/status").has("statuses.loadbalancer", "name=web", "listeners.0.pools.*.name=[servers,static]", "listeners.1.pools=[]",
		"listeners.0.pools.0.health_monitor.type=HTTP", "listeners.0.pools.0.members.0.address=10.1.0.11", "listeners.0.pools.1.members=[]")

	w.do(200, `PUT loadbalancers/$lb {"loadbalancer": {}}`)
	w.end(func(lb *record.LoadBalancer) { lb.Listeners[0].Stats.BytesIn, lb.Listeners[1].Stats.BytesIn = 3, 4 })
	w.do(200, "GET loadbalancers/$lb/stats").has("stats", "bytes_in=7", "request_errors=0")
	w.do(200, "GET listeners/$https/stats").has("stats", "bytes_in=4")
}

func TestAbsentIsKeptAndNullIsTheDefault(t *testing.T) {
	w := newWorld(t)
	w.plant()
	for _, c := range []struct{ key, path, attribute, value, shown, fallback string }{
		{"loadbalancer", "", "description", `"two\nlines"`, "two\nlines", ""},
		{"listener", "", "connection_limit", `"7"`, "7", "-1"},
		{"listener", "", "timeout_member_connect", "1", "1", "5000"},
		{"listener", "", "allowed_cidrs", `["10.0.0.9/8", "192.0.2.1"]`, "[10.0.0.0/8,192.0.2.1/32]", "null"},
		{"listener", "", "insert_headers", `{"X-Forwarded-For": "True"}`, "{X-Forwarded-For:True}", "{}"},
		{"listener", "", "default_pool_id", `"$static"`, "$static", "null"},
		{"listener", "listeners/$https", "tls_versions", `["TLSv1.3"]`, "[TLSv1.3]", "[TLSv1.2,TLSv1.3]"},
		{"listener", "listeners/$https", "hsts_max_age", "0", "0", "null"},
		{"pool", "", "session_persistence", `{"type": "HTTP_COOKIE"}`, "{cookie_name:null,persistence_granularity:null,persistence_timeout:null,type:HTTP_COOKIE}", "null"},
		{"member", "", "weight", "0", "0", "1"},
		{"member", "", "admin_state_up", "false", "false", "true"},
		{"member", "", "monitor_address", `"FD00::1"`, "fd00::1", "null"},
		{"healthmonitor", "", "url_path", `"/up"`, "/up", "/"},
		{"healthmonitor", "", "http_version", `"1.1"`, "1.1", "null"},
		{"rule", "", "tags", `["a"]`, "[a]", "[]"},
	} {
		if c.path == "" {
			c.path = items[c.key]
		}
		put := func(attributes string) reply {
			return w.apply(200, fmt.Sprintf(`PUT %s {%q: {%s}}`, c.path, c.key, attributes))
		}
		put(fmt.Sprintf("%q: %s", c.attribute, c.value)).has(c.key, c.attribute+"="+c.shown, "provisioning_status=PENDING_UPDATE")
		put("").has(c.key, c.attribute+"="+c.shown)
		put(fmt.Sprintf("%q: null", c.attribute)).has(c.key, c.attribute+"="+c.fallback)
	}
}

func TestTheLoadBalancerIsTheLock(t *testing.T) {
	w := newWorld(t)
	w.plant()
	w.do(200, `PUT pools/$pool/members/$member {"member": {"weight": 2}}`)
	for key, want := range map[string]string{
		"member": "PENDING_UPDATE", "pool": "PENDING_UPDATE", "listener": "PENDING_UPDATE", "loadbalancer": "PENDING_UPDATE", "healthmonitor": "ACTIVE", "rule": "ACTIVE",
	} {
		w.do(200, "GET "+items[key]).has(key, "provisioning_status="+want)
	}
	for _, request := range writes() {
		w.do(409, request).says("immutable")
	}
	w.end((*record.LoadBalancer).Succeed)

	w.do(400, "DELETE loadbalancers/$lb").says("with children")
	w.do(204, "DELETE pools/$pool")
	w.do(200, "GET pools/$pool/members/$member").has("member", "provisioning_status=PENDING_DELETE")
	w.end((*record.LoadBalancer).Succeed)
	w.do(404, "GET healthmonitors/$monitor").says("Health Monitor $monitor not found.")
	w.do(200, "GET listeners/$listener").has("listener", "default_pool_id=null", "provisioning_status=ACTIVE")

	// One in ERROR can only be deleted.
	w.do(200, `PUT loadbalancers/$lb {"loadbalancer": {"name": "new"}}`)
	w.end((*record.LoadBalancer).Fail)
	w.do(409, additions[0])
	w.do(409, "DELETE listeners/$listener")
	w.apply(204, "DELETE loadbalancers/$lb?cascade=True")
	w.do(200, "GET listeners").has("listeners", "*=[]")
}

func TestAFailedChangeLeavesWhatWasServed(t *testing.T) {
	w := newWorld(t)
	w.plant()
	served := func() model.LoadBalancer {
		translated, err := w.stored()[0].Model(map[string]record.Secret{"site": record.OpenSecret(secret.New(w.secrets["site"]))})
		if err != nil {
			t.Fatal(err)
		}
		return translated
	}
	before := fmt.Sprintf("%+v", served().Listeners[0].L7Policies) + fmt.Sprintf("%+v", served().Listeners[1].L7Policies)
	w.do(200, `PUT l7policies/$policy/rules/$rule {"rule": {"compare_type": "REGEX", "value": "("}}`)
	w.end((*record.LoadBalancer).Fail)
	w.do(200, "GET "+items["rule"]).has("rule", "provisioning_status=ERROR", "value=/images")
	w.do(200, "GET "+items["l7policy"]).has("l7policy", "provisioning_status=ACTIVE")

	w.do(201, `POST l7policies {"l7policy": {"listener_id": "$https", "action": "REJECT", "rules": [
		{"type": "PATH", "compare_type": "REGEX", "value": "("}, {"type": "HOST_NAME", "compare_type": "EQUAL_TO", "value": "a"}]}}`).
		keep("failed", "l7policy.id").keep("bad", "l7policy.rules.0.id")
	w.end((*record.LoadBalancer).Fail)
	if diff := cmp.Diff(before, fmt.Sprintf("%+v", served().Listeners[0].L7Policies)+fmt.Sprintf("%+v", served().Listeners[1].L7Policies)); diff != "" {
		t.Error(diff)
	}

	// Mending one rule brings the policy in with both.
	w.apply(200, `PUT l7policies/$failed/rules/$bad {"rule": {"value": "x"}}`)
	w.do(200, "GET l7policies/$failed/rules").has("rules", "*.provisioning_status=[ACTIVE,ACTIVE]")
}

func TestPolicies(t *testing.T) {
	w := newWorld(t)
	w.plant()
	order := func(want string) { w.do(200, "GET l7policies?sort=position").has("l7policies", "*.name="+want) }
	w.apply(201, `POST l7policies {"l7policy": {"listener_id": "$listener", "name": "last", "action": "REJECT", "position": 9}}`).has("l7policy", "position=2")
	w.apply(201, `POST l7policies {"l7policy": {"listener_id": "$listener", "name": "first", "action": "REJECT", "position": 1}}`).keep("first", "l7policy.id")
	order("[first,images,last]")
	w.apply(200, `PUT l7policies/$first {"l7policy": {"position": 2}}`)
	order("[images,first,last]")
	w.apply(204, "DELETE l7policies/$first")
	w.do(200, "GET l7policies?name=last").has("l7policies", "0.position=2")

	change := func(attributes string, want ...string) {
		w.apply(200, `PUT l7policies/$policy {"l7policy": {`+attributes+`}}`).has("l7policy", want...)
	}
	change(`"redirect_url": "https://a.example/"`, "action=REDIRECT_TO_URL", "redirect_pool_id=null", "redirect_http_code=302")
	change(`"redirect_http_code": 301`, "redirect_url=https://a.example/")
	change(`"redirect_prefix": "https://b.example"`, "action=REDIRECT_PREFIX", "redirect_url=null", "redirect_http_code=301")
	change(`"action": "REJECT"`, "redirect_prefix=null", "redirect_http_code=null")
}

func TestBatchUpdate(t *testing.T) {
	w := newWorld(t)
	w.plant()
	check := func(want ...string) { w.do(200, "GET pools/$pool/members?sort=address").has("members", want...) }
	w.apply(202, `PUT pools/$pool/members {"members": [{"address": "10.1.0.11", "protocol_port": 8080, "weight": 5}, {"address": "10.1.0.12", "protocol_port": 80}]}`)
	check("0.id=$member", "*.weight=[5,1]", "*.name=[a,]", "0.subnet_id=lan")
	w.apply(202, `PUT pools/$pool/members?additive_only=true {"members": [{"address": "10.1.0.11", "protocol_port": 8080}, {"address": "10.1.0.13", "protocol_port": 80}]}`)
	check("*.address=[10.1.0.11,10.1.0.12,10.1.0.13]", "0.weight=1")

	before := w.snapshot()
	w.do(202, `PUT pools/$pool/members?additive_only=true {"members": [{"address": "10.1.0.13", "protocol_port": 80}]}`)
	if w.snapshot() != before {
		t.Error("a batch that changes nothing was stored")
	}
	w.apply(202, `PUT pools/$pool/members {"members": []}`)
	check("*=[]")
}

// In Octavia's bug 2036156, a batch was compared with a list that another had changed since.
func TestConcurrentBatches(t *testing.T) {
	w := newWorld(t)
	w.plant()
	for round := range 20 {
		var group sync.WaitGroup
		statuses := make([]int, 2)
		for i := range statuses {
			group.Go(func() {
				// The subnet has the request leave its transaction, and return.
				statuses[i] = w.send("member", fmt.Sprintf(`PUT pools/$pool/members {"members": [{"address": "10.1.%d.1", "protocol_port": %d, "subnet_id": "lan"}]}`, round, i+1)).status
				if round%2 == 1 {
					w.end((*record.LoadBalancer).Succeed)
				}
			})
		}
		group.Wait()
		w.end((*record.LoadBalancer).Succeed)
		ports := w.do(200, "GET pools/$pool/members").has("members", fmt.Sprintf("*.address=[10.1.%d.1]", round)).at("members.0.protocol_port")
		switch outcome := fmt.Sprint(statuses, ports); {
		case outcome == "[202 409]1", outcome == "[409 202]2", round%2 == 1 && strings.HasPrefix(outcome, "[202 202]"):
		default:
			t.Errorf("round %d: statuses and port are %s", round, outcome)
		}
	}
}

func TestSecrets(t *testing.T) {
	w := newWorld(t)
	w.plant()
	set := func(status int, attributes string) reply {
		return w.apply(status, `PUT listeners/$https {"listener": {`+attributes+`}}`)
	}
	// Octavia's bug 2043582 refused a certificate without a common name.
	set(200, `"default_tls_container_ref": "only-alternative"`)
	set(400, `"default_tls_container_ref": "nameless"`).says("default_tls_container_ref: the certificate names no host")
	set(400, `"sni_container_refs": ["site", "junk"]`).says("sni_container_refs")
	set(400, `"default_tls_container_ref": "blue/site"`).says("no such secret")
	set(200, `"client_authentication": "MANDATORY", "client_ca_tls_container_ref": "ca", "client_crl_container_ref": "crl"`)
	set(400, `"client_ca_tls_container_ref": "other-ca"`).says("not signed by any certificate in client_ca_tls_container_ref")

	// In bug 2077348, deleting needed the secrets.
	w.secretsDown.Store(true)
	if text := set(503, `"name": "new"`).text; strings.Contains(text, "internal detail") {
		t.Errorf("the fault tells too much: %s", text)
	}
	w.apply(200, `PUT pools/$pool/members/$member {"member": {"weight": 2}}`)
	w.apply(204, "DELETE loadbalancers/$lb?cascade=true")
	w.do(404, "GET loadbalancers/$lb")
}
