package api

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

var loadBalancers = resource[*record.LoadBalancer, loadBalancerView]{
	key: "loadbalancer", listKey: "loadbalancers",
	view: viewLoadBalancer,
	edit: func(_ place, lb *record.LoadBalancer, given attributes) error {
		var port portSettings
		fixed := struct {
			record.LoadBalancerSettings
			placement
		}{LoadBalancerSettings: record.DefaultLoadBalancer()}
		return cmp.Or(given.fill(fixed, &lb.LoadBalancerSettings, &port), port.check())
	},
	mayGo: func(c *call, _ place, lb *record.LoadBalancer) error {
		cascade, err := c.flag("cascade")
		if err == nil && !cascade && len(lb.Listeners)+len(lb.Pools) > 0 {
			return invalid("Cannot delete Load Balancer %s with children: use cascade.", lb.ID)
		}
		return err
	},
}

// placement is what can be said of a load balancer only at its creation.
type placement struct {
	Provider       model.Provider   `json:"provider"`
	FlavorID       record.Optional  `json:"flavor_id"`
	Zone           record.Optional  `json:"availability_zone"`
	VIPAddress     netip.Addr       `json:"vip_address"`
	VIPPortID      string           `json:"vip_port_id"`
	VIPSubnetID    string           `json:"vip_subnet_id"`
	VIPNetworkID   string           `json:"vip_network_id"`
	AdditionalVIPs []tenant.Address `json:"additional_vips"`
}

// portSettings are Octavia's, and can only be empty here.
type portSettings struct {
	QoSPolicyID    record.Optional `json:"vip_qos_policy_id"`
	SecurityGroups []string        `json:"vip_sg_ids"`
}

func (p portSettings) check() error {
	if p.QoSPolicyID != "" {
		return unsupported("vip_qos_policy_id")
	} else if len(p.SecurityGroups) > 0 {
		return unsupported("vip_sg_ids")
	}
	return nil
}

type loadBalancerView struct {
	common
	record.LoadBalancerSettings
	placement
	portSettings
	VNICType  string      `json:"vip_vnic_type"`
	Listeners []reference `json:"listeners"`
	Pools     []reference `json:"pools"`
}

func viewLoadBalancer(at place, lb *record.LoadBalancer) loadBalancerView {
	return loadBalancerView{
		common: at.common(), LoadBalancerSettings: lb.LoadBalancerSettings,
		placement: placement{
			Provider: lb.Provider, FlavorID: lb.FlavorID, Zone: lb.AvailabilityZone,
			VIPAddress: lb.VIP.Address.IP, VIPPortID: lb.VIP.Address.Port, VIPSubnetID: lb.VIP.Address.Subnet, VIPNetworkID: lb.VIP.Network,
			AdditionalVIPs: append([]tenant.Address{}, lb.VIP.Additional...),
		},
		portSettings: portSettings{SecurityGroups: []string{}}, VNICType: "normal",
		Listeners: references(lb.Listeners...), Pools: references(lb.Pools...),
	}
}

// viewTree has whole objects in place of references.
func viewTree(lb *record.LoadBalancer) any {
	root := place{lb: lb, node: lb}
	return struct {
		loadBalancerView
		Listeners []any `json:"listeners"`
		Pools     []any `json:"pools"`
	}{
		viewLoadBalancer(root, lb),
		lists.Map(lb.Listeners, func(l *record.Listener) any { return viewWholeListener(root.child(l), l) }),
		lists.Map(lb.Pools, func(pool *record.Pool) any { return viewWholePool(root.child(pool), pool) }),
	}
}

// createLoadBalancer judges the request twice: before it takes addresses, so that a
// bad one costs nothing, and again once it has them.
func createLoadBalancer(c *call) (answer, error) {
	lb, wanted, err := c.readLoadBalancer()
	if err != nil {
		return answer{}, err
	}
	settle := func(tx *store.Tx) error {
		return cmp.Or(c.applyFlavor(tx, lb, wanted), c.applyZone(tx, lb, wanted.Zone), checkPortIsFree(tx, lb.ProjectID, wanted.VIPPortID))
	}
	if err := c.Store.View(c.ctx, settle); err != nil {
		return answer{}, err
	}
	secrets, err := c.judge(lb, nil)
	if err != nil {
		return answer{}, err
	}

	// The claim lets the controller release the addresses, however this request ends.
	if err := c.Store.Claim(c.ctx, lb.ID); err != nil {
		return answer{}, err
	}
	lb.VIP, err = c.Networks.Reserve(c.ctx, c.caller, tenant.VIPRequest{
		LoadBalancer: lb.ID, Project: lb.ProjectID, Provider: lb.Provider,
		Port: wanted.VIPPortID, Subnet: wanted.VIPSubnetID, Network: wanted.VIPNetworkID, Address: wanted.VIPAddress, Additional: wanted.AdditionalVIPs,
	})
	if err == nil {
		err = violated(lb.Validate(secrets))
	}
	if err == nil {
		lb.Begin()
		err = c.Store.Update(c.ctx, func(tx *store.Tx) error {
			if err := cmp.Or(settle(tx), c.checkQuota(tx, lb)); err != nil {
				return err
			} else if err := tx.Redeem(lb.ID); err != nil {
				return err
			}
			return tx.Put(lb)
		})
	}
	if err != nil {
		c.Store.Abandon(c.ctx, lb.ID)
		return answer{}, err
	}
	return one(http.StatusCreated, loadBalancers.key, viewTree(lb)), nil
}

var projectPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

func checkProject(id string) error {
	if !projectPattern.MatchString(id) {
		return invalid("project_id: %.80q is not 1 to 64 letters, digits, '_', '.' and '-'", id)
	}
	return nil
}

// readLoadBalancer returns a tree that has no provider, shape or VIP yet.
func (c *call) readLoadBalancer() (lb *record.LoadBalancer, wanted placement, err error) {
	given, err := c.body(loadBalancers.key)
	if err != nil {
		return nil, wanted, err
	}
	project, _, err := given.take("project_id")
	lb = &record.LoadBalancer{Object: record.NewObject(), LoadBalancerSettings: record.DefaultLoadBalancer(), ProjectID: cmp.Or(project, c.caller.Project)}
	switch {
	case err != nil:
		return nil, wanted, err
	case !c.caller.MayWrite(lb.ProjectID):
		return nil, wanted, errForbidden
	case lb.ProjectID == "":
		return nil, wanted, invalid("Missing project ID in request where one is required.")
	}

	var rest struct {
		placement
		portSettings
		Listeners []attributes `json:"listeners"`
		Pools     []attributes `json:"pools"`
	}
	b := newBuilder(lb)
	if err := readNew(b, given, &lb.LoadBalancerSettings, &rest); err != nil {
		return nil, wanted, err
	}
	return lb, rest.placement, cmp.Or(
		checkProject(lb.ProjectID), rest.placement.check(), rest.portSettings.check(),
		addEach(b, lb, "pools", rest.Pools, addPool), addEach(b, lb, "listeners", rest.Listeners, addListener), b.finish(),
	)
}

func (p placement) check() error {
	if p.VIPPortID == "" && p.VIPSubnetID == "" && p.VIPNetworkID == "" {
		return invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
	}
	for _, vip := range p.AdditionalVIPs {
		if vip.Subnet == "" {
			return invalid("additional_vips.subnet_id: is required")
		} else if vip.Port != "" {
			return unsupported("additional_vips.port_id")
		}
	}
	// Their number is judged before any is taken.
	unplugged := model.LoadBalancer{ID: "new", Provider: model.ProviderAmphora, Topology: model.Single}
	unplugged.VIP.Additional = make([]netip.Prefix, len(p.AdditionalVIPs))
	return violated(unplugged.ValidateUnplugged())
}

// checkPortIsFree looks in one project, since a VIP's port is its load balancer's project's.
func checkPortIsFree(tx *store.Tx, project, port string) error {
	if port == "" {
		return nil
	}
	all, err := tx.LoadBalancers(project)
	for _, other := range all {
		if slices.ContainsFunc(other.VIP.Addresses(), func(vip tenant.Address) bool { return vip.Port == port }) {
			return conflict("vip_port_id: %s is the VIP of another load balancer", port)
		}
	}
	return err
}
