package api

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
)

// FuzzRequests sends any body and query to each route that reads them. The
// server is never at fault, a refusal changes nothing, and what is stored is a sound model.
func FuzzRequests(f *testing.F) {
	seeds := append(writes(), wholeTree,
		`POST flavorprofiles {"flavorprofile": {"name": "p", "provider_name": "amphora", "flavor_data": "{\"compute_flavor\": \"64MiB\"}"}}`,
		`POST flavors {"flavor": {"name": "f", "flavor_profile_id": "x"}}`, `PUT quotas/blue {"quota": {"pool": 1}}`,
		"GET listeners?sort=name:desc,created_at&limit=1&marker=$listener&fields=id&tags-any=a,b&hsts_max_age=1&page_reverse=True",
		"GET loadbalancers?vip_address=10.9.0.1", "GET healthmonitors?http_version=1.1", "GET pools/$pool/members?backup=true", "GET quotas?sort_key=pool")
	for _, refusal := range refusals {
		if len(refusal.request) < 1000 {
			seeds = append(seeds, refusal.request)
		}
	}
	routes := map[string]bool{}
	for _, seed := range seeds {
		parts := append(strings.SplitN(seed, " ", 3), "")
		path, query, _ := strings.Cut(parts[1], "?")
		routes[parts[0]+" "+path] = true
		f.Add(parts[0]+" "+path, query, parts[2])
	}

	w := newWorld(f)
	w.plant()
	planted, before := w.stored()[0], w.snapshot()
	secrets := map[string]record.Secret{}
	for reference, content := range w.secrets {
		secrets[reference] = record.OpenSecret(secret.New(content))
	}
	f.Fuzz(func(t *testing.T, route, query, body string) {
		if _, err := url.ParseRequestURI("/?" + query); err != nil || !routes[route] || strings.Contains(query, " ") {
			return
		}
		w.t = t
		r := w.send("admin", route+"?"+query+" "+body)
		switch {
		case r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented:
			t.Fatalf("status %d: %s", r.status, r.text)
		case w.snapshot() == before:
			return
		case r.status >= http.StatusBadRequest:
			t.Fatalf("status %d, and yet a change", r.status)
		}
		for _, lb := range w.stored() {
			translated, err := lb.Model(secrets)
			if violations := translated.ValidateUnplugged(); err != nil || len(violations) > 0 {
				t.Errorf("stored, and unsound: %v %v", err, violations)
			}
			if err := w.store.Update(t.Context(), func(tx *store.Tx) error {
				if lb.ID == planted.ID {
					return tx.Put(planted)
				}
				return tx.Delete(lb.ID)
			}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
