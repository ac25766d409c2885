package api

import (
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

func TestFlavors(t *testing.T) {
	w := newWorld(t)
	admin := func(status int, request string) reply { t.Helper(); return w.send("admin", request).is(status) }
	profile := func(provider, data string) string {
		return fmt.Sprintf(`POST flavorprofiles {"flavorprofile": {"name": "p", "provider_name": %q, "flavor_data": %q}}`, provider, data)
	}
	for _, data := range []string{
		"", "null", "[]", `{"sriov_vip": true}`, `{"loadbalancer_topology": "TRIPLE"}`, `{"compute_flavor": "m1.small"}`, `{"compute_flavor": "1MiB"}`,
		`{"amp_image_tag": "other"}`, `{"availability_zone": "moon"}`,
	} {
		admin(400, profile("amphora", data)).says("flavor_data")
	}
	admin(501, profile("ovn", "{}"))
	admin(201, profile("amphora", `{"loadbalancer_topology": "ACTIVE_STANDBY", "compute_flavor": "64MiB", "amp_image_tag": "amphora", "availability_zone": "nova"}`)).
		keep("profile", "flavorprofile.id")
	const flavor = `POST flavors {"flavor": {"name": "pair", "flavor_profile_id": "$profile"}}`
	admin(201, flavor).has("flavor", "enabled=true").keep("flavor", "flavor.id")
	admin(409, flavor)
	admin(400, `POST flavors {"flavor": {"name": "other", "flavor_profile_id": "none"}}`)
	admin(400, `PUT flavors/$flavor {"flavor": {"flavor_profile_id": "$profile"}}`).says("cannot be changed")
	admin(409, `PUT flavorprofiles/$profile {"flavorprofile": {"flavor_data": "{}"}}`)
	admin(200, `PUT flavorprofiles/$profile {"flavorprofile": {"name": "renamed"}}`)
	admin(409, "DELETE flavorprofiles/$profile")
	admin(200, "GET flavorprofiles?limit=1").has("flavorprofile_links", "0.rel=next").has("flavorprofiles_links", "0.rel=next")

	w.do(400, newTree+`"flavor_id": "$flavor", "provider": "ovn"}}`).says("not compatible")
	w.apply(201, newTree+`"flavor_id": "$flavor"}}`).has("loadbalancer", "flavor_id=$flavor", "availability_zone=null").keep("lb", "loadbalancer.id")
	if got, want := w.stored()[0].Shape, (record.Shape{Topology: model.ActiveStandby, MemoryLimit: 64 << 20, ImageTag: "amphora", Zone: "nova"}); got != want {
		t.Errorf("the shape is %+v", got)
	}
	admin(409, "DELETE flavors/$flavor")
	admin(200, `PUT flavors/$flavor {"flavor": {"enabled": false}}`)
	w.do(200, "GET flavors?enabled=false").has("flavors", "*.name=[pair]")
	w.do(400, newTree+`"flavor_id": "$flavor"}}`).says("not allowed")
	w.apply(204, "DELETE loadbalancers/$lb")
	admin(204, "DELETE flavors/$flavor")
	admin(204, "DELETE flavorprofiles/$profile")
	admin(404, "DELETE flavorprofiles/$profile")
}

func TestProvidersAreThoseEnabled(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.Providers = []model.Provider{model.ProviderAmphora} })
	w.do(200, "GET providers").has("providers", "*.name=[amphora,octavia]")
	w.do(400, newTree+`"provider": "ovn"}}`).says("not enabled")
}

func TestQuotas(t *testing.T) {
	w := newWorld(t, func(o *Options) { o.Quotas = map[record.Kind]int{record.KindListener: 2} })
	w.plant()
	w.do(403, additions[0]).says("Quota has been met for resources: Listener")
	w.do(200, "GET quotas/defaults").has("quota", "listener=2", "pool=-1")
	w.send("admin", `PUT quotas/red {"quota": {"pool": -2}}`).is(400)
	w.send("admin", `PUT quotas/red {"quota": {"loadbalancer": 1, "pool": 2, "member": 1, "health_monitor": 1, "l7policy": 1, "l7rule": 0}}`).
		is(202).has("quota", "load_balancer=1", "healthmonitor=1", "listener=2")
	for _, request := range append(additions, newTree+`"name": "second"}}`) {
		w.do(403, request).says("Quota")
	}
	w.send("stranger", wholeTree).is(201)
	w.send("stranger", "GET quotas").is(200).has("quotas", "*=[]")
	w.do(200, "GET quotas").has("quotas", "*.project_id=[red]")

	// What adds nothing is allowed, even above a limit.
	w.apply(200, `PUT l7policies/$policy/rules/$rule {"rule": {"invert": true}}`)
	w.apply(202, `PUT pools/$pool/members {"members": [{"address": "10.1.0.12", "protocol_port": 80}]}`)

	w.send("admin", `PUT quotas/red {"quota": {"load_balancer": null, "listener": 3}}`).is(202).has("quota", "loadbalancer=-1", "pool=2")
	w.do(403, wholeTree).says("Listener")
	w.apply(201, additions[0])
	w.send("admin", "DELETE quotas/red").is(202)
	w.do(200, "GET quotas/red").has("quota", "pool=-1", "listener=2")
}
