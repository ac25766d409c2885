package haproxy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// onePool is a load balancer whose pool has the given fields.
func onePool(fields ...string) string {
	return fmt.Sprintf(`version: 1
loadbalancers:
  web:
    vip: {bridge: lan, address: %s/24}
    listeners:
      http: {protocol: HTTP, protocol_port: 80, default_pool: p}
    pools:
      p: {protocol: HTTP, lb_algorithm: ROUND_ROBIN, %s}
`, vip, strings.Join(fields, ", "))
}

// membersWith lists a and b, with further fields for each.
func membersWith(a, b string) string {
	return fmt.Sprintf("members: [{name: a, address: 10.1.0.11, protocol_port: 8080, %s}, {name: b, protocol_port: 8080, %s}]", a, b)
}

func TestReloadKeepsHealthAndNothingElse(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "ip") {
		return
	}
	// Each worker checks once. A member that is down would need ten checks to return.
	const monitor = "healthmonitor: {type: HTTP, url_path: /health, delay: 1h, timeout: 1m, max_retries: 10, max_retries_down: 1}"
	const atB, atC = "address: 10.1.0.12", "address: 10.1.0.13"
	s := newSite(t)
	for _, step := range []struct {
		what    string
		sick    bool // whether b and c fail a check now
		pool    []string
		a, b    string
		answers map[string]int
	}{
		{"b is sick", true, []string{membersWith("", atB), monitor}, "ONLINE", "ERROR", map[string]int{"a": 4}},
		{"it stays down", false, []string{membersWith("weight: 2", atB), monitor}, "ONLINE", "ERROR", map[string]int{"a": 4}},
		{"a new address starts afresh", false, []string{membersWith("weight: 3", atC), monitor}, "ONLINE", "ONLINE", map[string]int{"a": 6, "c": 2}},
		{"a is disabled", false, []string{membersWith("admin_state_up: false", atC), monitor}, "OFFLINE", "ONLINE", map[string]int{"c": 4}},
		{"a returns, to drain", false, []string{membersWith("weight: 0", atC), monitor}, "DRAINING", "ONLINE", map[string]int{"c": 4}},
		{"c is sick", true, []string{membersWith("", atC), monitor}, "ONLINE", "ERROR", map[string]int{"a": 4}},
		{"the monitor goes", true, []string{membersWith("", atC)}, "NO_MONITOR", "NO_MONITOR", map[string]int{"a": 2, "c": 2}},
	} {
		t.Log(step.what)
		s.members["b"].sick.Store(step.sick)
		s.members["c"].sick.Store(step.sick)
		s.declare(t, onePool(step.pool...))
		awaitMembers(t, "p", map[string]string{"a": step.a, "b": step.b})
		request{port: 80}.awaitTally(t, step.answers)
	}
}

func TestReloadKeepsClientsWithTheirMembers(t *testing.T) {
	for _, persistence := range []string{"type: SOURCE_IP", "type: APP_COOKIE, cookie_name: session", "type: HTTP_COOKIE"} {
		t.Run(strings.Fields(strings.ReplaceAll(persistence, ",", ""))[1], func(t *testing.T) {
			t.Parallel() // A change so soon after the start waits for HAProxy to trust its tables.
			if lab.Isolate(t, "haproxy", "ip") {
				keepsClients(t, "session_persistence: {"+persistence+"}")
			}
		})
	}
}

func keepsClients(t *testing.T, persistence string) {
	s := newSite(t)
	s.declare(t, onePool(membersWith("", "address: 10.1.0.12"), persistence))
	clients := map[string]request{}
	for _, from := range []string{"10.1.0.1", "10.1.0.2"} {
		login := request{port: 80, from: from, path: "/login"}.send(t)
		cookies := slices.Clone(login.header["Set-Cookie"])
		for i := range cookies {
			cookies[i], _, _ = strings.Cut(cookies[i], ";")
		}
		clients[login.Member] = request{port: 80, from: from, header: http.Header{"Cookie": {strings.Join(cookies, "; ")}}}
	}
	equal(t, "members in use", len(clients), 2)

	// Only persistence can now lead to a.
	for weight := range 4 { // in quick succession
		s.declare(t, onePool(membersWith("weight: 0", fmt.Sprint("address: 10.1.0.12, weight: ", weight+1)), persistence))
	}
	lab.Eventually(t, "the old worker to hand over and end", func() error {
		if pids := lab.Processes("amphora-web-1", "haproxy"); len(pids) != 2 {
			return fmt.Errorf("HAProxy's processes are %v", pids)
		}
		return nil
	})
	for member, r := range clients {
		equal(t, "after the reload", onlyMember(t, r, 4), member)
	}
	equal(t, "a new client", onlyMember(t, request{port: 80, from: "10.1.0.3"}, 4), "b")
}
