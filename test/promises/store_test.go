package promises

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

const storeFile = "/var/lib/plumbline/api/store.db"

// Each file is a database as a release left it, with its answers and a host's identity beside it. -update fills an empty one.
func TestStoredDatabases(t *testing.T) {
	stores, err := filepath.Glob("testdata/stores/*.db")
	if err != nil || len(stores) == 0 {
		t.Fatalf("no stores: %v", err)
	}
	for _, stored := range stores {
		name := strings.TrimSuffix(filepath.Base(stored), ".db")
		t.Run(name, func(t *testing.T) {
			if !lab.Isolate(t, "haproxy", "keepalived") {
				return
			}
			site := serve.NewBridgedSite(t)
			host := newJoinedHost(site, strings.TrimSuffix(stored, ".db")+".identity")
			must(t, os.MkdirAll(filepath.Dir(storeFile), 0o700))
			if info, err := os.Stat(stored); err == nil && info.Size() == 0 && *update {
				fill(site, host)
				lab.Sh(t, "cp "+storeFile+" "+stored)
			} else {
				lab.Sh(t, "cp "+stored+" "+storeFile)
			}

			atRest := recordsAtRest(site)
			c := startController(site)
			host.returns()
			for _, lb := range c.List(serve.Root + "loadbalancers") {
				c.AwaitAnswer(lb.URL(), "10.1.0.11")
				c.Await(lb.Path(), "operating ONLINE")
			}
			list("stores/"+name).holds(t, func() []string { return append(answers(t, c), atRest...) })
			list("metrics-api").holds(t, func() []string { return metrics(t) })
		})
	}
}

// startController overrides the timers, so that no load on the machine replaces an amphora.
func startController(site *serve.Site) *serve.Controller {
	timers := filepath.Join(site.Dir, "timers.conf")
	site.Must(os.WriteFile(timers, []byte("[health_manager]\nheartbeat_timeout = 600\n"), 0o600))
	return site.Serve("9876", "--host", "lab", "--listen-hosts", hostsAddress, "--metrics", metricsAddress, "--config-file", timers)
}

// fill stores one of each object, and leaves nothing running.
func fill(site *serve.Site, host joinedHost) {
	ca := plantTestKeys(site)
	c := startController(site)
	host.join(ca) // Any later, and it would be given half of the pair.
	c.Do(http.MethodPut, serve.Root+"quotas/demo", `{"quota": {"load_balancer": 7}}`)
	profile := c.Do(http.MethodPost, serve.Root+"availabilityzoneprofiles",
		`{"availability_zone_profile": {"name": "here", "provider_name": "amphora", "availability_zone_data": "{\"compute_zone\": \"nova\"}"}}`)
	c.Do(http.MethodPost, serve.Root+"availabilityzones", `{"availability_zone": {"name": "here", "availability_zone_profile_id": "`+profile.ID+`"}}`)
	c.Create(serve.Web(serve.LANMember, c.Flavor("pair", `{"loadbalancer_topology": "ACTIVE_STANDBY"}`)))
	lb := c.Create(serve.Web(serve.LANMember, `"availability_zone": "here", "description": "naïve \"text\"", "tags": ["a", "b"],`))
	for _, child := range [][2]string{
		{"healthmonitors", `{"healthmonitor": {"pool_id": "` + lb.Pools[0].ID + `", "type": "TCP", "delay": 60, "timeout": 60, "max_retries": 1}}`},
		{"l7policies", `{"l7policy": {"listener_id": "` + lb.Listeners[0].ID + `", "action": "REJECT",
			"rules": [{"type": "PATH", "compare_type": "STARTS_WITH", "value": "/private"}]}}`},
	} {
		c.Do(http.MethodPost, serve.Root+child[0], child[1])
		c.Await(lb.Path(), "ACTIVE")
	}
	site.Stdout("host", "invite", "awaited", "--zone", "west")
	c.Stop()
	site.Says(0, "", "destroy", "--instance", "api")
	inStore(site, func(s *store.Store) { site.Must(s.Claim(site.Context(), "3f0b7c1e-5a44-4c0e-9d11-0a00000000c1")) })
}

func inStore(site *serve.Site, use func(*store.Store)) {
	s, err := store.Open(site.Context(), store.Options{Path: storeFile})
	site.Must(err)
	defer s.Close()
	use(s)
}

// recordsAtRest lists each value of what the API does not show, and a controller would change.
func recordsAtRest(site *serve.Site) (values []string) {
	var claims []store.Claim
	inStore(site, func(s *store.Store) {
		site.Must(s.View(site.Context(), func(tx *store.Tx) (err error) {
			claims, err = tx.Claims().List()
			return err
		}))
	})
	for _, claim := range claims {
		values = append(values, "claim "+claim.ID+" made "+claim.Made.Format(time.RFC3339))
	}
	var listed struct{ Hosts []json.RawMessage }
	site.Must(json.Unmarshal([]byte(site.Stdout("host", "list", "-o", "json")), &listed))
	for i, host := range listed.Hosts {
		walkJSON("hosts/"+strconv.Itoa(i), host, func(field string, value json.RawMessage) { values = append(values, field+" = "+string(value)) })
	}
	return values
}

// restless matches the fields that a controller's start may change.
var restless = regexp.MustCompile(`\.(updated_at|cert_expiration) = `)

// answers lists each value of each stored object, as the API gives it.
func answers(t *testing.T, c *serve.Controller) (values []string) {
	t.Helper()
	paths := []string{
		"lbaas/loadbalancers", "lbaas/listeners", "lbaas/pools", "lbaas/healthmonitors", "lbaas/l7policies", "lbaas/quotas", "octavia/amphorae",
		"lbaas/flavors", "lbaas/flavorprofiles", "lbaas/availabilityzones", "lbaas/availabilityzoneprofiles",
	}
	for _, pool := range c.List(serve.Root + "pools") {
		paths = append(paths, "lbaas/pools/"+pool.ID+"/members")
	}
	for _, policy := range c.List(serve.Root + "l7policies") {
		paths = append(paths, "lbaas/l7policies/"+policy.ID+"/rules")
	}
	for _, path := range paths {
		var lists map[string][]json.RawMessage
		must(t, json.Unmarshal([]byte(get(t, "http://127.0.0.1:9876/v2/"+path)), &lists))
		for name, objects := range lists {
			for i, object := range objects {
				walkJSON(name+"/"+strconv.Itoa(i), object, func(field string, value json.RawMessage) {
					values = append(values, path+" "+field+" = "+string(value))
				})
			}
		}
	}
	return slices.DeleteFunc(values, restless.MatchString)
}
