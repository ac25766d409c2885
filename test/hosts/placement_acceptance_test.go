//go:build acceptance

package hosts_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestAcceptanceDrain(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	singles, pair := c.onEachHost(), c.pair()
	active, standby := c.roles(pair)
	drained := active.host
	witness := singles[standby.host.number-1]
	c.KeepAsking(witness.URL())

	c.operate("drain", drained.Name, "--wait", "1m")
	if left := drained.namespaces(); len(left) > 0 {
		t.Errorf("drain --wait has returned, and %s still has %v", drained.Name, left)
	}
	c.unmoved(witness)
	c.settle(c.without(drained), append(singles, pair, c.single())...)

	t.Log("it stays drained through a reboot, and is the first choice once it is not")
	drained.kill()
	c.reboot(drained)
	c.awaitHosts("hv1 alive, hv2 alive, hv3 alive")
	c.settle(c.without(drained), c.single())
	c.operate("undrain", drained.Name)
	c.Eventually("a load balancer to go to "+drained.Name, func() error {
		if a := c.single().amphorae[0]; a.host != drained {
			return fmt.Errorf("it has %v", a)
		}
		return nil
	})
}

func TestAcceptanceZones(t *testing.T) {
	c := newCluster(t, options{zones: []string{"east", "east", "west"}})
	if c == nil {
		return
	}
	east, west := c.hosts[:2], c.hosts[2:]
	eastern := c.create(2, []string{c.api.Flavor("east", `{"availability_zone": "east", "loadbalancer_topology": "ACTIVE_STANDBY"}`)})
	c.settle(east, eastern)
	inWest := c.api.Flavor("west", `{"availability_zone": "west"}`)
	western := []*balancer{c.single(inWest), c.single(inWest), c.single(inWest)}
	c.settle(west, western...)

	t.Log("a failover keeps to the zone")
	east[0].kill()
	c.settle(east[1:], eastern)

	t.Log("and there is none out of it")
	west[0].kill()
	c.awaitHosts("hv1 dead, hv2 alive, hv3 dead")
	c.Stuck(western[0].ID)
	c.reboot(west[0])
	c.settle(west, western...)
}

// pin identifies an amphora's namespace, and holds it open so that no other gets its inode.
func (c *cluster) pin(a amphora) os.FileInfo {
	namespace, err := os.Open(a.host.Path("/run/netns/" + a.namespace()))
	c.Must(err)
	c.Cleanup(func() { _ = namespace.Close() })
	info, err := namespace.Stat()
	c.Must(err)
	return info
}

func TestAcceptanceTheSparePool(t *testing.T) {
	c := newCluster(t, options{settings: "[house_keeping]\nspare_amphora_pool_size = 3\n"})
	if c == nil {
		return
	}
	awaitSpares := func(on []*host) (spares []amphora) {
		c.Eventually("three spares", func() error {
			spares = c.amphorae(func(a amphora) bool { return a.Status == "READY" })
			if len(spares) != 3 || slices.ContainsFunc(spares, func(a amphora) bool {
				return !slices.Contains(on, a.host) || !slices.Contains(a.host.namespaces(), a.namespace())
			}) {
				return fmt.Errorf("there are %v", spares)
			}
			return nil
		})
		return spares
	}
	wasSpare := func(lb *balancer, spares []amphora) {
		if a := lb.amphorae[0]; !slices.ContainsFunc(spares, func(spare amphora) bool { return spare.ID == a.ID }) {
			t.Errorf("%v is none of the spares %v", a, spares)
		}
	}

	spares := awaitSpares(c.hosts)
	waiting := map[string]os.FileInfo{}
	for _, a := range spares {
		waiting[a.ID] = c.pin(a)
	}
	lb := c.single()
	wasSpare(lb, spares)
	if a := lb.amphorae[0]; !os.SameFile(waiting[a.ID], c.pin(a)) {
		t.Error("its namespace is not the one that waited")
	}

	t.Log("a failover takes one too, and the pool is filled on the hosts that are left")
	spares = awaitSpares(c.hosts)
	lost := lb.amphorae[0].host
	lost.kill()
	c.settle(c.without(lost), lb)
	wasSpare(lb, spares)
	awaitSpares(c.without(lost))
}

func TestAcceptanceOldRecordsArePurged(t *testing.T) {
	c := newCluster(t, options{settings: "[house_keeping]\namphora_expiry_age = 1\ncleanup_interval = 1\n"})
	if c == nil {
		return
	}
	all := c.onEachHost()
	c.hosts[0].kill()
	c.deleteAll(c.hosts[1:], all...)
	records := func() string { return c.Database.SQL("SELECT id FROM octavia.amphorae") }
	c.AwaitText("the records", all[0].amphorae[0].ID, records)

	t.Log("that of a dead host's amphora goes with the host")
	c.operate("remove", "hv1")
	c.AwaitText("the records", "", records)
	c.deleteAll(c.hosts)
}

func TestAcceptanceManualFailover(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	single, pair := c.single(), c.pair()
	for _, lb := range []*balancer{single, pair} {
		old := lb.amphorae
		c.api.Do("PUT", lb.Path()+"/failover", "")
		c.awaitStatus("DELETED", old...)
		c.settle(c.hosts, lb)
	}

	t.Log("replacing a standby costs no request")
	active, standby := c.roles(pair)
	stop := c.KeepAsking(pair.URL())
	c.api.Do("PUT", amphoraePath+"/"+standby.ID+"/failover", "")
	c.awaitStatus("DELETED", standby)
	c.settle(c.hosts, pair)
	c.outlastJudgement(3)
	if now, _ := c.roles(pair); now != active {
		t.Errorf("the VIP went from %v to %v", active, now)
	}
	stop()
	c.deleteAll(c.hosts, single, pair)
}

func TestAcceptanceAChangeWhileAHostIsDying(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	singles, pair := c.onEachHost(), c.pair()
	lost := pair.amphorae[0].host
	changed := []*balancer{singles[lost.number-1], pair}
	c.StartMember("", member+":8081", "second")
	lost.kill()
	for _, lb := range changed {
		c.api.Do("POST", lb.MembersPath(), `{"member": {"address": "`+member+`", "protocol_port": 8081}}`)
	}
	var fresh []*balancer
	for range 4 { // Some are given to the host that nobody yet knows to be dead.
		fresh = append(fresh, &balancer{Object: c.api.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.LANMember)), size: 1})
	}
	c.settle(c.without(lost), append(fresh, changed...)...)
	for _, lb := range changed {
		c.Reaches(lb.URL(), member+",second")
	}
}
