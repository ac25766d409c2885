package api

import (
	"testing"
)

func TestProjectsAndRoles(t *testing.T) {
	w := newWorld(t)
	w.plant()
	before := w.snapshot()

	reads := []string{"loadbalancers/$lb/stats", "loadbalancers/$lb/status", "listeners/$listener/stats", "pools/$pool/members", "l7policies/$policy/rules", "pools?project_id=red"}
	for _, path := range items {
		reads = append(reads, path)
	}
	for _, path := range reads {
		for token, status := range map[string]int{"": 401, "roleless": 403, "stranger": 403, "unscoped": 403, "accountant": 403, "reader": 200, "observer": 200, "admin": 200} {
			w.send(token, "GET "+path, "X-Project-Id", "red", "X-Roles", "admin").is(status)
		}
	}
	for _, request := range append(writes(), newTree+`"project_id": "red"}}`) {
		w.send("expired", request).is(401)
		for _, token := range []string{"roleless", "reader", "stranger", "unscoped", "observer", "accountant"} {
			w.send(token, request).is(403)
		}
	}
	for _, key := range []string{"loadbalancers", "listeners", "pools", "healthmonitors", "l7policies"} {
		w.send("stranger", "GET "+key).is(200).has(key, "*=[]")
		w.send("stranger", "GET "+key+"?loadbalancer_id=$lb&tenant_id=red").is(200).has(key, "*=[]")
		w.send("stranger", "GET "+key+"?project_id=").is(403)
		w.send("unscoped", "GET "+key).is(403)
		w.send("observer", "GET "+key).is(200).has(key, "0.project_id=red")
		w.send("admin", "GET "+key+"?project_id=blue").is(200).has(key, "*=[]")
	}
	w.send("stranger", "GET loadbalancers?marker=$lb").is(400)
	if w.snapshot() != before {
		t.Error("a refused request has changed something")
	}

	// An administrator's objects are the project's.
	w.send("admin", additions[0]).is(201).has("listener", "project_id=red")
	w.send("", "GET /").is(200)
	w.send("", "GET /healthcheck").is(200)
}

func TestRolesOutsideProjects(t *testing.T) {
	w := newWorld(t)
	for request, allowed := range map[string][]string{
		"GET providers":         {"member", "reader", "stranger", "unscoped", "observer", "accountant"},
		"GET flavors":           {"member", "reader", "stranger", "unscoped", "observer", "accountant"},
		"GET availabilityzones": {"member", "reader", "stranger", "unscoped", "observer", "accountant"},
		"GET flavors/x":         {"member", "reader", "stranger", "unscoped", "observer", "accountant"},
		"GET quotas/defaults":   {"member", "reader", "stranger", "unscoped", "observer", "accountant"},
		"GET quotas":            {"member", "reader", "stranger", "observer", "accountant"},
		"GET quotas/red":        {"member", "reader", "observer", "accountant"},
		"PUT quotas/red":        {"accountant"},
		"DELETE quotas/red":     {"accountant"},

		"GET providers/amphora/flavor_capabilities": nil, "GET providers/amphora/availability_zone_capabilities": nil,
		"POST availabilityzones": nil, "PUT availabilityzones/x": nil, "DELETE availabilityzones/x": nil,
		"GET availabilityzoneprofiles": nil, "GET availabilityzoneprofiles/x": nil, "POST availabilityzoneprofiles": nil,
		"PUT loadbalancers/x/failover": nil, "GET /v2/octavia/amphorae": nil, "GET /v2/octavia/amphorae/x": nil, "DELETE /v2/octavia/amphorae/x": nil,
		"GET /v2/octavia/amphorae/x/stats": nil, "PUT /v2/octavia/amphorae/x/failover": nil, "PUT /v2/octavia/amphorae/x/config": nil,
		"POST flavors": nil, "PUT flavors/x": nil, "DELETE flavors/x": nil,
		"GET flavorprofiles": nil, "GET flavorprofiles/x": nil, "POST flavorprofiles": nil, "PUT flavorprofiles/x": nil, "DELETE flavorprofiles/x": nil,
	} {
		may := map[string]bool{"admin": true}
		for _, token := range allowed {
			may[token] = true
		}
		for token := range callers {
			if r := w.send(token, request); (r.status != 403) != may[token] {
				t.Errorf("%s: status %d", r.request, r.status)
			}
		}
	}
}
