package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/amphorae"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"

	"github.com/plumbline/plumbline/internal/lab"
)

// failover replaces a load balancer's amphora by each route, on a logical switch.
func (s site) failover() {
	ctx, api := s.Context(), s.api
	lb := extract(s, loadbalancers.Create(ctx, api, loadbalancers.CreateOpts{VipSubnetID: logical.subnet, Listeners: []listeners.CreateOpts{{
		Protocol: listeners.ProtocolTCP, ProtocolPort: 80, DefaultPool: &pools.CreateOpts{
			Protocol: pools.ProtocolTCP, LBMethod: pools.LBMethodRoundRobin, Members: []pools.CreateMemberOpts{{Address: logical.prefix + "11", ProtocolPort: 8080}},
		},
	}}}))
	var past []string
	serving := func() amphorae.Amphora {
		s.Helper()
		s.settle(lb.ID)
		var all []amphorae.Amphora
		s.AwaitText("the amphorae", "1", func() string {
			all = listed(s, amphorae.List(api, amphorae.ListOpts{LoadbalancerID: lb.ID}), amphorae.ExtractAmphorae)
			return fmt.Sprint(len(all))
		})
		a := extract(s, amphorae.Get(ctx, api, all[0].ID))
		s.equal("the amphora", []any{a.Status, a.Role, a.HAIP, a.HAPortID, slices.Contains(past, a.ID)}, []any{"ALLOCATED", "STANDALONE", lb.VipAddress, lb.VipPortID, false})
		s.equal("the logical ports", strings.Fields(lab.Sh(s, "ovn-nbctl lsp-list lan | grep -o 'amphora-.*vip'")), []string{a.VRRPPortID})
		s.Reaches("http://"+lb.VipAddress, "a")
		past = append(past, a.ID)
		return *a
	}

	first := serving()
	s.AwaitText("the amphora's having counted", "true", func() string {
		var reply struct {
			Stats []listeners.Stats `json:"amphora_stats"`
		}
		_, err := api.Get(ctx, api.ServiceURL("octavia", "amphorae", first.ID, "stats"), &reply, nil) //nolint:bodyclose // by gophercloud
		s.Must(err)
		return fmt.Sprint(len(reply.Stats) == 1 && reply.Stats[0].TotalConnections > 0)
	})
	s.Must(amphorae.Failover(ctx, api, first.ID).Err)
	serving()
	s.refused(amphorae.Failover(ctx, api, first.ID).Err, http.StatusNotFound)
	s.Must(loadbalancers.Failover(ctx, api, lb.ID).Err)
	serving()

	s.Must(loadbalancers.Delete(ctx, api, lb.ID, loadbalancers.DeleteOpts{Cascade: true}).Err)
	s.awaitGone(lb.ID)
}
