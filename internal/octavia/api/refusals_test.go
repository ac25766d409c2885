package api

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/plumbline/plumbline/internal/octavia/store"
)

const (
	putListener = `PUT listeners/$listener {"listener": {`
	putHTTPS    = `PUT listeners/$https {"listener": {`
	putPool     = `PUT pools/$pool {"pool": {`
	putMember   = `PUT pools/$pool/members/$member {"member": {`
	putMonitor  = `PUT healthmonitors/$monitor {"healthmonitor": {`
	putPolicy   = `PUT l7policies/$policy {"l7policy": {`
	newListener = `POST listeners {"listener": {"loadbalancer_id": "$lb", `
	newMember   = `POST pools/$pool/members {"member": {"protocol_port": 8080, `
	newTree     = `POST loadbalancers {"loadbalancer": {"vip_subnet_id": "lan", `
	poolNamedP  = `{"name": "p", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}`
)

var refusals = []struct {
	status         int
	request, cause string
}{
	// In Octavia's bugs 2162103 and 2162101, such text became HAProxy's directives.
	{400, putPolicy + `"redirect_url": "https://a.example/\n    bind :81"}}`, "control character"},
	{400, putPolicy + `"redirect_url": "https://a.example/ if TRUE"}}`, "redirect_url"},
	{400, putPolicy + `"redirect_prefix": "https://a.example\nx"}}`, "control character"},
	{400, putPolicy + `"redirect_prefix": "https://a.example x"}}`, "redirect_prefix"},
	{400, putHTTPS + `"tls_ciphers": "AES\nbind :81"}}`, "control character"},
	{400, putHTTPS + `"tls_ciphers": "AES verify none"}}`, "not a list of ciphers"},
	{400, putPool + `"tls_enabled": true, "tls_ciphers": "AES verify none"}}`, "not a list of ciphers"},
	{400, putPool + `"tls_ciphers": "AES verify none"}}`, "not a list of ciphers"},

	{400, "POST listeners", "not a JSON object"},
	{400, `POST listeners {"listener": {}} x`, "not a JSON object"},
	{400, `POST listeners {"pool": {}}`, `the one key "listener"`},
	{400, `POST listeners {"listener": []}`, "not an object"},
	{400, `POST listeners {"listener": {}}`, "loadbalancer_id: is required"},
	{400, newListener + `"protocol": "TCP"}}`, "protocol_port: is required"},
	{400, newListener + `"protocol": "TCP", "protocol_port": 65536}}`, "listeners.protocol_port: 65536 is out of range"},
	{400, newListener + `"protocol": "TCP", "protocol_port": 1.5}}`, "not a whole number"},
	{400, newListener + `"protocol": "tcp", "protocol_port": 1}}`, "not one of"},
	{400, newListener + `"protocol": "TCP", "protocol_port": 1, "project_id": "blue"}}`, "not the load balancer's project"},
	{400, newListener + `"protocol": "TERMINATED_HTTPS", "protocol_port": 1}}`, "needs a certificate"},
	{400, newListener + `"protocol": "UDP", "protocol_port": 1, "default_pool_id": "$pool"}}`, "default_pool_id: pool"},
	{400, putListener + `"protocol_port": 81}}`, "protocol_port: cannot be changed"},
	{400, putListener + `"provisioning_status": "ACTIVE"}}`, "not an attribute"},
	{400, putListener + `"Name": "x"}}`, "not an attribute"},
	{400, putListener + `"name": 1}}`, "not text"},
	{400, putListener + `"name": "\u001b[2J"}}`, "control character"},
	{400, putListener + `"name": "` + strings.Repeat("é", 256) + `"}}`, "256 characters"},
	{400, putListener + `"tags": [null]}}`, "not text"},
	{400, putListener + `"tags": [` + strings.Repeat(`"a",`, 100) + `"a"]}}`, "at most 100"},
	{400, putListener + `"timeout_client_data": -1}}`, "out of range"},
	{400, putListener + `"insert_headers": {"X-Forwarded-For": "maybe"}}}`, "neither true nor false"},
	{400, putListener + `"insert_headers": {"X-Other": "false"}}}`, "X-Other"},
	{400, putListener + `"allowed_cidrs": ["fd00::/64"]}}`, "no VIP is"},
	{400, putListener + `"allowed_cidrs": [""]}}`, "not a network"},
	{400, putListener + `"default_tls_container_ref": "site"}}`, "only a TERMINATED_HTTPS listener"},
	{400, putHTTPS + `"tls_versions": []}}`, "is empty"},
	{400, putHTTPS + `"hsts_preload": true}}`, "hsts_max_age"},
	{400, putPool + `"lb_algorithm": null}}`, "lb_algorithm"},
	{400, putPool + `"session_persistence": {}}}`, "session_persistence.type: is required"},
	{400, putPool + `"session_persistence": {"type": "APP_COOKIE"}}}`, "cookie_name"},
	{400, putPool + `"session_persistence": {"type": "SOURCE_IP", "colour": 1}}}`, `session_persistence."colour"`},
	{400, putMember + `"weight": 257}}`, "weight"},
	{400, putMember + `"monitor_port": 0}}`, "monitor_port"},
	{400, newMember + `"address": "169.254.169.254"}}`, "link-local"},
	{400, newMember + `"address": "::ffff:169.254.169.254"}}`, "address"},
	{400, newMember + `"address": "fd00::1%eth0"}}`, "not an IP address"},
	{400, newMember + `"address": "10.1.0.12", "subnet_id": "other"}}`, "no such subnet"},
	{400, `PUT pools/$pool/members {"members": [{"address": "10.1.0.1", "protocol_port": 1}, {"address": "10.1.0.1", "protocol_port": 1}]}`, "twice"},
	{400, `PUT pools/$pool/members {"members": [{"address": "10.1.0.1"}]}`, "members[0].protocol_port: is required"},
	{400, `PUT pools/$pool/members {"members": null}`, "the one key"},
	{400, `PUT pools/$pool/members {"members": ""}`, "the one key"},
	{400, `PUT pools/$pool/members?additive_only=perhaps {"members": []}`, "additive_only"},
	{400, `PUT pools/$pool/members?additive_only=true;x {"members": []}`, "query"},
	{400, putMonitor + `"delay": 0}}`, "delay"},
	{400, putMonitor + `"expected_codes": "2xx"}}`, "expected_codes"},
	{400, putMonitor + `"domain_name": "a.example"}}`, "needs http_version 1.1"},
	{400, putMonitor + `"http_version": 2}}`, "http_version"},
	{400, putPolicy + `"position": 0}}`, "position"},
	{400, putPolicy + `"action": "REDIRECT_TO_URL"}}`, "is required by the action"},
	{400, putPolicy + `"redirect_url": "http://a.example", "redirect_prefix": "http://a.example"}}`, "is only for the action"},
	{400, `PUT loadbalancers/$lb {"loadbalancer": {"vip_address": "10.0.0.1"}}`, "cannot be changed"},
	{400, `POST loadbalancers {"loadbalancer": {}}`, "VIP must contain"},
	{400, newTree + `"provider": "f5"}}`, "not enabled"},
	{400, newTree + `"flavor_id": "none"}}`, "flavor_id"},
	{400, newTree + `"availability_zone": "moon"}}`, "is not an availability zone"},
	{400, newTree + `"additional_vips": [` + strings.Repeat(`{"subnet_id": "a"},`, 16) + `{"subnet_id": "a"}]}}`, "at most 16"},
	{400, newTree + `"pools": [` + poolNamedP + `,` + poolNamedP + `]}}`, "unique"},
	{400, newTree + `"listeners": [{"protocol": "TCP", "protocol_port": 1, "default_pool": {"name": "p"}}]}}`, "Missing details"},
	{400, newTree + `"pools": [{"protocol": "TCP", "lb_algorithm": "SOURCE_IP", "members": [{}]}]}}`, "pools[0].members[0].address"},
	{400, `POST pools {"pool": {"listener_id": "$https", "loadbalancer_id": "other", "protocol": "HTTP", "lb_algorithm": "SOURCE_IP"}}`, "not of load balancer"},

	{404, putListener + `"default_pool_id": "none"}}`, "Pool none not found"},
	{404, newTree + `"listeners": [{"protocol": "HTTP", "protocol_port": 1, "default_pool_id": "$pool"}]}}`, "not found"},
	{404, "GET pools/$static/members/$member", "Member"},
	{404, "DELETE pools/$listener", "Pool"},
	{404, "GET pools/none/members", "Pool"},
	{404, "GET /v2/octavia/none", "not served"},
	{405, "PATCH pools/$pool", "DELETE, GET, PUT"},

	{409, newListener + `"protocol": "TCP", "protocol_port": 80}}`, "$listener"},
	{409, newMember + `"address": "10.1.0.11"}}`, "twice"},
	{409, `POST pools {"pool": {"listener_id": "$listener", "protocol": "HTTP", "lb_algorithm": "SOURCE_IP"}}`, "already has a default pool"},
	{409, `POST healthmonitors {"healthmonitor": {"pool_id": "$pool", "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1}}`, "already has"},
	{409, "DELETE pools/$static", "in use by L7 policy $policy"},
	{409, newTree + `"vip_port_id": "port-$lb"}}`, "another load balancer"},
	{409, `POST l7policies {"l7policy": {"listener_id": "$listener", "action": "REJECT", "rules": [` +
		strings.Repeat(`,{"type": "PATH", "compare_type": "REGEX", "value": "x"}`, 51)[1:] + `]}}`, "at most 50"},
	{413, putListener + `"name": "` + strings.Repeat("x", maxBody) + `"}}`, "2 MiB"},

	{501, newListener + `"protocol": "SCTP", "protocol_port": 1}}`, "not supported by the amphora provider"},
	{501, newMember + `"address": "10.1.0.12", "request_sriov": true}}`, "request_sriov"},
	{501, newTree + `"vip_qos_policy_id": "fast"}}`, "vip_qos_policy_id"},
	{501, `PUT loadbalancers/$lb {"loadbalancer": {"vip_sg_ids": ["open"]}}`, "vip_sg_ids"},
	{501, newTree + `"provider": "ovn", "pools": [` + poolNamedP + `]}}`, "ROUND_ROBIN is not supported by the ovn provider"},
	{501, newTree + `"provider": "ovn", "listeners": [{"protocol": "HTTP", "protocol_port": 1}]}}`, "HTTP is not supported"},
}

func TestRefusalsChangeNothing(t *testing.T) {
	w := newWorld(t)
	w.plant()
	before := w.snapshot()
	for _, refusal := range refusals {
		r := w.do(refusal.status, refusal.request)
		r.says(refusal.cause)
		if code := r.at("faultcode"); (code == "Server") != (refusal.status >= 500) || r.at("debuginfo") != "null" {
			t.Errorf("%s: the body is %s", r.request, r.text)
		}
		if w.snapshot() != before || w.reserved.Load() != 1 {
			t.Fatalf("%s has changed something", r.request)
		}
	}
}

func TestARefusedCreationGivesUpItsClaim(t *testing.T) {
	w := newWorld(t)
	// That the member is the VIP shows only once there is one.
	w.do(400, newTree+`"pools": [{"protocol": "TCP", "lb_algorithm": "SOURCE_IP", "members": [{"address": "10.9.0.1", "protocol_port": 1}]}]}}`).says("is a VIP")
	if err := w.store.View(t.Context(), func(tx *store.Tx) error {
		claims, err := tx.Claims().List()
		if len(claims) != 1 || !claims[0].Abandoned {
			t.Errorf("the claims are %+v", claims)
		}
		return err
	}); err != nil || len(w.stored()) > 0 {
		t.Error(err, w.snapshot())
	}
}

func TestProtocol(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.Authenticator = nil })
	w.send("", "GET /").is(200).has("versions", "0.id=v2.0", "0.status=SUPPORTED", "27.status=CURRENT", "0.links.0.href=http://example.com/v2")
	for _, path := range []string{"/v2/pools", "/v2/lbaas/pools", "/v2.0/pools/", "/v2.0/lbaas/pools"} {
		w.send("", "GET "+path, "Accept", "text/html, application/json;q=0.5").is(200)
	}
	w.send("", "GET pools", "Accept", "text/html").is(406)

	w.send("", newTree+`"name": "a"}}`).is(400).says("Missing project ID")
	w.send("", newTree+`"name": "a"}}`, "X-Project-Id", "green").is(201).has("loadbalancer", "project_id=green")
	w.send("", newTree+`"project_id": "red", "provider": "octavia"}}`, "X-Project-Id", "green").is(201).has("loadbalancer", "project_id=red", "provider=amphora")

	recorder := httptest.NewRecorder()
	cutShort := io.MultiReader(strings.NewReader(`{"pool"`), iotest.ErrReader(errors.New("timeout")))
	w.handler.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v2/pools", cutShort))
	if recorder.Code != http.StatusRequestTimeout {
		t.Errorf("a body that is cut short gives %d", recorder.Code)
	}

	w.send("", "GET /healthcheck").is(200)
	_ = w.store.Close()
	w.send("", "GET /healthcheck").is(503)
	w.send("", "GET pools").is(503)
}
