package api

import (
	"errors"
	"net/netip"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

func (w *world) update(edit func(*store.Tx) error) {
	w.t.Helper()
	if err := w.store.Update(w.t.Context(), edit); err != nil {
		w.t.Fatal(err)
	}
}

// staff gives the planted load balancer an amphora of each sort, on a host in the zone east.
func (w *world) staff() {
	w.update(func(tx *store.Tx) error {
		lb := w.ids["lb"]
		entry, err := tx.Entry(lb)
		entry.Counted = record.Counted{"serving": {Listeners: map[string]model.Statistics{w.ids["listener"]: {BytesIn: 7}}}}
		err = errors.Join(err, tx.PutEntry(entry), tx.Hosts().Put("one", record.Host{Name: "one", Zone: "east"}))
		for _, a := range []record.Amphora{
			{ID: "serving", LoadBalancer: lb, Role: model.RoleMaster, Status: record.AmphoraAllocated, Port: "base", Address: netip.MustParseAddr("10.9.9.9")},
			{ID: "broken", LoadBalancer: lb, Role: model.RoleBackup, Status: record.AmphoraError},
			{ID: "lingering", LoadBalancer: "gone", Role: model.RoleBackup, Status: record.AmphoraPendingDelete},
			{ID: "deleted", LoadBalancer: lb, Role: model.RoleBackup, Status: record.AmphoraDeleted},
			{ID: "writer", LoadBalancer: "other", Role: record.RoleWriter, Status: record.AmphoraAllocated},
			{ID: "spare", Status: record.AmphoraReady},
		} {
			a.Host = "one"
			err = errors.Join(err, tx.PutAmphora(a))
		}
		return err
	})
}

const amphoraePath = " /v2.0/octavia/amphorae"

func TestAmphoraeAreShown(t *testing.T) {
	w := newWorld(t)
	w.plant()
	w.staff()
	get := func(status int, path string) reply {
		t.Helper()
		return w.send("admin", "GET"+amphoraePath+path).is(status)
	}
	get(200, "").has("amphorae", "*.id=[broken,lingering,serving,spare]")
	get(200, "?loadbalancer_id=$lb&role=MASTER&status=ALLOCATED").has("amphorae", "*.id=[serving]")
	get(200, "?sort=vrrp_priority&vrrp_id=1&image_id=x").has("amphorae", "*=[]")
	get(200, "/serving").has("amphora", "loadbalancer_id=$lb", "compute_id=one/amphora-serving", "cached_zone=east", "ha_ip=10.9.0.1", "vrrp_ip=10.9.9.9", "vrrp_port_id=base")
	get(200, "/spare").has("amphora", "loadbalancer_id=null", "role=null", "ha_ip=null", "status=READY")
	get(200, "/serving/stats").has("amphora_stats", "*.bytes_in=[7,0]", "0.listener_id=$listener", "0.loadbalancer_id=$lb", "0.id=serving")
	get(200, "/lingering/stats").has("amphora_stats", "*=[]")
	for _, hidden := range []string{"/deleted", "/writer", "/none/stats"} {
		get(404, hidden)
	}
	w.send("admin", "PUT"+amphoraePath+"/serving/config").is(202)
}

func TestFailover(t *testing.T) {
	w := newWorld(t)
	w.plant()
	condemns := func(status int, request string, want ...string) {
		t.Helper()
		w.staff()
		w.send("admin", request).is(status)
		w.update(func(tx *store.Tx) error {
			all, err := tx.Amphorae()
			for _, a := range all {
				if a.Condemned != slices.Contains(want, a.ID) {
					t.Errorf("%s: %s is condemned: %t", request, a.ID, a.Condemned)
				}
			}
			return err
		})
		if len(want) > 0 {
			w.do(200, "GET loadbalancers/$lb").has("loadbalancer", "provisioning_status=PENDING_UPDATE")
			w.send("admin", request).is(409).says("immutable")
			w.end((*record.LoadBalancer).Succeed)
		}
	}
	condemns(202, "PUT loadbalancers/$lb/failover", "serving", "broken")
	condemns(202, "PUT"+amphoraePath+"/serving/failover", "serving")
	condemns(204, "DELETE"+amphoraePath+"/broken", "broken")
	condemns(409, "DELETE"+amphoraePath+"/serving")
	condemns(409, "PUT"+amphoraePath+"/spare/failover")
	condemns(409, "PUT"+amphoraePath+"/lingering/failover")
	condemns(404, "PUT loadbalancers/$listener/failover")

	w.do(200, `PUT loadbalancers/$lb {"loadbalancer": {"name": "fails"}}`)
	w.end((*record.LoadBalancer).Fail)
	condemns(202, "PUT loadbalancers/$lb/failover", "serving", "broken")

	w.do(201, newTree+`"name": "fails"}}`).keep("withheld", "loadbalancer.id")
	w.end((*record.LoadBalancer).Fail)
	condemns(409, "PUT loadbalancers/$withheld/failover")
	w.apply(201, newTree+`"provider": "ovn"}}`).keep("ovn", "loadbalancer.id")
	condemns(501, "PUT loadbalancers/$ovn/failover")
}
