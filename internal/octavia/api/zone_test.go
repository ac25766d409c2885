package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

func TestAvailabilityZones(t *testing.T) {
	w := newWorld(t)
	w.update(func(tx *store.Tx) error { return tx.Hosts().Put("one", record.Host{Name: "one", Zone: "east"}) })
	admin := func(status int, request string) reply { t.Helper(); return w.send("admin", request).is(status) }
	profile := func(provider, data string) string {
		return fmt.Sprintf(`POST availabilityzoneprofiles {"availability_zone_profile": {"name": "p", "provider_name": %q, "availability_zone_data": %q}}`, provider, data)
	}
	zone := func(name, profile string) string {
		return fmt.Sprintf(`POST availabilityzones {"availability_zone": {"name": %q, "availability_zone_profile_id": %q}}`, name, profile)
	}
	admin(200, "GET providers/amphora/availability_zone_capabilities").has("availability_zone_capabilities", "*.name=[compute_zone,valid_vip_networks]")
	admin(400, profile("amphora", `{"compute_zone": "moon"}`)).says("not one of: east, nova")
	for _, data := range []string{"", "[]", `{"management_network": "x"}`, `{"valid_vip_networks": ["lan"]}`, `{"valid_vip_networks": "x"}`} {
		admin(400, profile("amphora", data)).says("availability_zone_data")
	}
	admin(501, profile("ovn", "{}"))
	admin(201, profile("amphora", `{"compute_zone": "east"}`)).keep("profile", "availability_zone_profile.id")
	admin(201, profile("amphora", `{"valid_vip_networks": ["3f0b7c1e-5a44-4c0e-9d11-0a0000000001"]}`)).keep("narrow", "availability_zone_profile.id")

	for _, name := range []string{"", "..", "a/b", "a ", strings.Repeat("é", 256)} {
		admin(400, zone(name, "$profile")).says("name")
	}
	admin(400, zone("dawn", "none"))
	admin(201, zone("dawn", "$profile")).has("availability_zone", "name=dawn", "enabled=true")
	admin(201, zone("cramped", "$narrow"))
	admin(409, zone("dawn", "$narrow"))
	admin(400, `PUT availabilityzones/dawn {"availability_zone": {"name": "dusk"}}`).says("cannot be changed")
	admin(409, `PUT availabilityzoneprofiles/$profile {"availability_zone_profile": {"availability_zone_data": "{}"}}`)
	admin(409, "DELETE availabilityzoneprofiles/$profile")
	w.do(200, "GET availabilityzones?limit=1&marker=cramped").has("availability_zones", "*.name=[dawn]")

	admin(201, `POST flavorprofiles {"flavorprofile": {"name": "p", "provider_name": "amphora", "flavor_data": "{\"availability_zone\": \"nova\"}"}}`).keep("data", "flavorprofile.id")
	admin(201, `POST flavors {"flavor": {"name": "f", "flavor_profile_id": "$data"}}`).keep("flavor", "flavor.id")
	w.do(400, newTree+`"availability_zone": "dawn", "flavor_id": "$flavor"}}`).says("other hosts")
	w.do(400, newTree+`"availability_zone": "cramped"}}`).says("network_id is not allowed")
	w.do(501, newTree+`"availability_zone": "dawn", "provider": "ovn"}}`)
	w.apply(201, newTree+`"availability_zone": "dawn"}}`).has("loadbalancer", "availability_zone=dawn").keep("lb", "loadbalancer.id")
	if got := w.stored()[0].Shape.Zone; got != "east" {
		t.Errorf("its hosts' zone is %q", got)
	}
	admin(409, "DELETE availabilityzones/dawn")
	admin(200, `PUT availabilityzones/dawn {"availability_zone": {"enabled": false}}`)
	w.do(400, newTree+`"availability_zone": "dawn"}}`).says("not allowed")
	w.apply(204, "DELETE loadbalancers/$lb")
	admin(204, "DELETE availabilityzones/dawn")
	admin(204, "DELETE availabilityzoneprofiles/$profile")
	admin(404, "GET availabilityzones/dawn")
}
