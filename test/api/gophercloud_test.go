package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/apiversions"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/flavorprofiles"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/l7policies"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/monitors"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/providers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/quotas"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestGophercloud(t *testing.T) {
	for _, store := range []string{"sqlite", "mariadb"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			if !lab.Isolate(t, "haproxy", "keepalived", "ovn-nbctl") {
				return
			}
			s := newSite(t, store == "mariadb")
			for _, n := range []network{bridged, logical} {
				s.run(n.provider, func(s site) { s.oneByOne(n) })
			}
			s.run("layer-7", site.layer7)
			s.run("catalog", site.catalog)
			s.run("failover", site.failover)
			s.equal("amphorae and rows left", lab.Sh(t, "ip netns list | grep amphora || true; ovn-nbctl lb-list"), "")
		})
	}
}

// oneByOne creates, changes, lists and deletes each object that both providers have.
func (s site) oneByOne(n network) {
	ctx, api := s.Context(), s.api
	lb := extract(s, loadbalancers.Create(ctx, api, loadbalancers.CreateOpts{Name: "web", Provider: n.provider, VipSubnetID: n.subnet, VipAddress: n.prefix + "150"}))
	s.equal("the new one", []string{lb.ProvisioningStatus, lb.VipAddress, lb.ProjectID}, []string{"PENDING_CREATE", n.prefix + "150", project})
	url, settle := "http://"+lb.VipAddress+"/", func() { s.Helper(); s.settle(lb.ID) }
	settle()
	s.refused(loadbalancers.Create(ctx, api, loadbalancers.CreateOpts{Provider: n.provider, VipSubnetID: n.subnet, VipAddress: lb.VipAddress}).Err, http.StatusConflict)

	listener := extract(s, listeners.Create(ctx, api, listeners.CreateOpts{LoadbalancerID: lb.ID, Protocol: listeners.ProtocolTCP, ProtocolPort: 80}))
	settle()
	pool := extract(s, pools.Create(ctx, api, pools.CreateOpts{ListenerID: listener.ID, Protocol: pools.ProtocolTCP, LBMethod: pools.LBMethodSourceIpPort}))
	settle()
	a := extract(s, pools.CreateMember(ctx, api, pool.ID, pools.CreateMemberOpts{Address: n.prefix + "11", ProtocolPort: 8080, SubnetID: n.subnet}))
	settle()
	s.Reaches(url, "a")

	// The third member is dead, and the monitor finds it out.
	s.Must(pools.BatchUpdateMembers(ctx, api, pool.ID, []pools.BatchUpdateMemberOpts{
		{Address: a.Address, ProtocolPort: 8080}, {Address: n.prefix + "12", ProtocolPort: 8080}, {Address: n.prefix + "12", ProtocolPort: 1, Name: new("dead")},
	}).ExtractErr())
	settle()
	monitor := extract(s, monitors.Create(ctx, api, monitors.CreateOpts{PoolID: pool.ID, Type: monitors.TypeTCP, Delay: 1, Timeout: 1, MaxRetries: 1, MaxRetriesDown: 1}))
	settle()
	s.AwaitText("the status tree", "DEGRADED ONLINE [ONLINE ONLINE ERROR]", func() string {
		tree := extract(s, loadbalancers.GetStatuses(ctx, api, lb.ID)).Loadbalancer
		var members []string
		for _, m := range tree.Listeners[0].Pools[0].Members {
			members = append(members, m.OperatingStatus)
		}
		return fmt.Sprint(tree.OperatingStatus, " ", extract(s, monitors.Get(ctx, api, monitor.ID)).OperatingStatus, " ", members)
	})
	s.Reaches(url, "a,b")
	if n == bridged {
		s.AwaitText("the counting of traffic", "true", func() string {
			return fmt.Sprint(extract(s, loadbalancers.GetStats(ctx, api, lb.ID)).TotalConnections >= 24 && extract(s, listeners.GetStats(ctx, api, listener.ID)).BytesOut > 0)
		})
	} else {
		s.refused(pools.UpdateMember(ctx, api, pool.ID, a.ID, pools.UpdateMemberOpts{Weight: new(2)}).Err, http.StatusNotImplemented)
	}

	s.Must(monitors.Update(ctx, api, monitor.ID, monitors.UpdateOpts{MaxRetriesDown: 10, Timeout: 30}).Err)
	settle()
	s.Must(pools.UpdateMember(ctx, api, pool.ID, a.ID, pools.UpdateMemberOpts{AdminStateUp: new(false)}).Err)
	settle()
	s.Reaches(url, "b")
	s.Must(pools.Update(ctx, api, pool.ID, pools.UpdateOpts{LBMethod: pools.LBMethodSourceIp}).Err)
	settle()
	s.Must(listeners.Update(ctx, api, listener.ID, listeners.UpdateOpts{AdminStateUp: new(false)}).Err)
	settle()
	s.Reaches(url, "nobody")
	s.Must(listeners.Update(ctx, api, listener.ID, listeners.UpdateOpts{AdminStateUp: new(true), Name: new("back")}).Err)
	settle()
	s.Must(loadbalancers.Update(ctx, api, lb.ID, loadbalancers.UpdateOpts{Tags: &[]string{"tried"}}).Err)
	settle()
	s.Reaches(url, "b")

	members := listed(s, pools.ListMembers(api, pool.ID, pools.ListMembersOpts{Limit: 1, SortKey: "protocol_port"}), pools.ExtractMembers)
	s.equal("the lengths of the lists", []int{
		len(members),
		len(listed(s, loadbalancers.List(api, loadbalancers.ListOpts{Tags: []string{"tried"}, Provider: n.provider}), loadbalancers.ExtractLoadBalancers)),
		len(listed(s, listeners.List(api, listeners.ListOpts{LoadbalancerID: lb.ID, Name: "back"}), listeners.ExtractListeners)),
		len(listed(s, pools.List(api, pools.ListOpts{LBMethod: "SOURCE_IP"}), pools.ExtractPools)),
		len(listed(s, monitors.List(api, monitors.ListOpts{PoolID: pool.ID, MaxRetriesDown: 10}), monitors.ExtractMonitors)),
	}, []int{3, 1, 1, 1, 1})

	s.Must(pools.DeleteMember(ctx, api, pool.ID, members[0].ID).Err)
	settle()
	s.Must(monitors.Delete(ctx, api, monitor.ID).Err)
	settle()
	s.refused(monitors.Get(ctx, api, monitor.ID).Err, http.StatusNotFound)
	s.Reaches(url, "b")
	s.Must(pools.Delete(ctx, api, pool.ID).Err)
	settle()
	s.Reaches(url, "nobody")
	s.refused(loadbalancers.Delete(ctx, api, lb.ID, nil).Err, http.StatusBadRequest)
	s.Must(listeners.Delete(ctx, api, listener.ID).Err)
	settle()
	s.Must(loadbalancers.Delete(ctx, api, lb.ID, nil).Err)
	s.awaitGone(lb.ID)
}

// layer7 begins with a whole tree, and has TLS, policies and rules.
func (s site) layer7() {
	ctx, api := s.Context(), s.api
	// Octavia's bug 2043582 refused a certificate without a common name.
	identity := s.CA.Issue("", "a.example")
	certificate := s.Write("site.pem", identity.Certificate+identity.Key)
	poolOf := func(name, host string) pools.CreateOpts {
		return pools.CreateOpts{
			Name: name, Protocol: pools.ProtocolHTTP, LBMethod: pools.LBMethodRoundRobin,
			Members: []pools.CreateMemberOpts{{Address: bridged.prefix + host, ProtocolPort: 8080}},
			Monitor: monitors.CreateOpts{Type: monitors.TypeHTTP, Delay: 1, Timeout: 30, MaxRetries: 1, HTTPVersion: "1.1", DomainName: "a.example"},
		}
	}
	lb := extract(s, loadbalancers.Create(ctx, api, loadbalancers.CreateOpts{
		VipSubnetID: bridged.subnet, Pools: []pools.CreateOpts{poolOf("static", "12")},
		Listeners: []listeners.CreateOpts{{
			Protocol: listeners.ProtocolTerminatedHTTPS, ProtocolPort: 443, DefaultTlsContainerRef: "site.pem", DefaultPool: new(poolOf("servers", "11")),
			L7Policies: []l7policies.CreateOpts{{Action: l7policies.ActionReject, Rules: []l7policies.CreateRuleOpts{
				{RuleType: l7policies.TypeFileType, CompareType: l7policies.CompareTypeEqual, Value: "key"},
			}}},
		}},
	}))
	url, listener, settle := "https://"+lb.VipAddress, lb.Listeners[0].ID, func() { s.Helper(); s.settle(lb.ID) }
	settle()
	s.Reaches(url, "a")
	s.Reaches(url+"/a.key", "403")

	policy := extract(s, l7policies.Create(ctx, api, l7policies.CreateOpts{ListenerID: listener, Action: l7policies.ActionRedirectToPool, RedirectPoolID: lb.Pools[0].ID, Position: 1}))
	settle()
	rule := extract(s, l7policies.CreateRule(ctx, api, policy.ID, l7policies.CreateRuleOpts{RuleType: l7policies.TypePath, CompareType: l7policies.CompareTypeStartWith, Value: "/images"}))
	settle()
	s.Reaches(url+"/images/1", "b")

	// Only HAProxy can tell that this expression is none. The old rule goes on, and can be changed again.
	s.Must(l7policies.UpdateRule(ctx, api, policy.ID, rule.ID, l7policies.UpdateRuleOpts{CompareType: l7policies.CompareTypeRegex, Value: "("}).Err)
	settle()
	failed := extract(s, l7policies.GetRule(ctx, api, policy.ID, rule.ID))
	s.equal("the refused rule", []string{failed.ProvisioningStatus, failed.Value}, []string{"ERROR", "/images"})
	s.Reaches(url+"/images/1", "b")
	s.Must(l7policies.UpdateRule(ctx, api, policy.ID, rule.ID, l7policies.UpdateRuleOpts{Value: "/old"}).Err)
	settle()

	// Octavia's bug 2162103 let this into HAProxy's file.
	s.refused(l7policies.Update(ctx, api, policy.ID, l7policies.UpdateOpts{RedirectURL: new("https://b.example/\n    bind :81")}).Err, http.StatusBadRequest)
	s.Must(l7policies.Update(ctx, api, policy.ID, l7policies.UpdateOpts{RedirectURL: new("https://b.example/")}).Err)
	settle()
	s.Reaches(url+"/old", "302 https://b.example/")
	s.equal("the first policy", listed(s, l7policies.List(api, l7policies.ListOpts{ListenerID: listener, SortKey: "position"}), l7policies.ExtractL7Policies)[0].ID, policy.ID)
	s.equal("its rule", listed(s, l7policies.ListRules(api, policy.ID, l7policies.ListRulesOpts{Value: "/old"}), l7policies.ExtractRules)[0].ProvisioningStatus, "ACTIVE")

	s.Must(l7policies.DeleteRule(ctx, api, policy.ID, rule.ID).Err)
	settle()
	s.Reaches(url+"/old", "a")
	s.Must(l7policies.Delete(ctx, api, lb.Listeners[0].L7Policies[0].ID).Err)
	settle()
	s.Reaches(url+"/a.key", "a")

	// In Octavia's bug 2077348, this hung for want of the secret.
	lab.Sh(s, "rm "+certificate)
	s.Must(loadbalancers.Delete(ctx, api, lb.ID, loadbalancers.DeleteOpts{Cascade: true}).Err)
	s.awaitGone(lb.ID)
}

// catalog covers what belongs to no load balancer.
func (s site) catalog() {
	ctx, api := s.Context(), s.api
	versions := listed(s, apiversions.List(api), apiversions.ExtractAPIVersions)
	s.equal("the last version", versions[len(versions)-1].Status, "CURRENT")
	s.equal("the providers", len(listed(s, providers.List(api, nil), providers.ExtractProviders)), 3)
	s.equal("the capabilities", len(extract(s, providers.ListFlavorCapabilities(ctx, api, "amphora", nil))), 4)

	profile := extract(s, flavorprofiles.Create(ctx, api, flavorprofiles.CreateOpts{Name: "pair", ProviderName: "amphora", FlavorData: "{}"}))
	s.Must(flavorprofiles.Update(ctx, api, profile.ID, flavorprofiles.UpdateOpts{FlavorData: `{"loadbalancer_topology": "ACTIVE_STANDBY", "compute_flavor": "200MiB"}`}).Err)
	flavor := extract(s, flavors.Create(ctx, api, flavors.CreateOpts{Name: "first", FlavorProfileId: profile.ID}))
	s.Must(flavors.Update(ctx, api, flavor.ID, flavors.UpdateOpts{Name: "pair"}).Err)
	s.equal("the flavors", len(listed(s, flavors.List(api, flavors.ListOpts{Name: "pair"}), flavors.ExtractFlavors)), 1)
	s.equal("the profiles", len(listed(s, flavorprofiles.List(api, nil), flavorprofiles.ExtractFlavorProfiles)), 1)

	s.Must(quotas.Update(ctx, api, project, quotas.UpdateOpts{Loadbalancer: new(1)}).Err)
	wanted := loadbalancers.CreateOpts{VipSubnetID: bridged.subnet, FlavorID: flavor.ID, Listeners: []listeners.CreateOpts{{Protocol: listeners.ProtocolHTTP, ProtocolPort: 80}}}
	lb := extract(s, loadbalancers.Create(ctx, api, wanted))
	s.refused(loadbalancers.Create(ctx, api, wanted).Err, http.StatusForbidden)
	s.settle(lb.ID)
	s.Reaches("http://"+lb.VipAddress, "503")
	s.equal("the amphorae", strings.Count(lab.Sh(s, "ip netns list"), "amphora-"), 2)

	s.refused(flavors.Delete(ctx, api, flavor.ID).Err, http.StatusConflict)
	s.Must(loadbalancers.Delete(ctx, api, lb.ID, loadbalancers.DeleteOpts{Cascade: true}).Err)
	s.awaitGone(lb.ID)
	s.Must(flavors.Delete(ctx, api, flavor.ID).Err)
	s.Must(flavorprofiles.Delete(ctx, api, profile.ID).Err)
	s.Must(quotas.Delete(ctx, api, project).Err)
	s.equal("the quota", extract(s, quotas.Get(ctx, api, project)).Loadbalancer, -1)
}
