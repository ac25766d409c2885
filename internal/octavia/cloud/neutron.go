package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/openstack"
)

// mark is the description of all that is made in Neutron.
const mark = "Made by Plumbline for load balancing"

// networks keeps nothing: what it has made is found by its name and device_id.
type networks struct {
	api   *openstack.Networking
	rules vipRules
	// sharing keeps a port for health checks from going while another load balancer takes it up.
	sharing sync.Mutex
}

// object is what all of Neutron's have.
type object struct {
	ID          string `json:"id,omitzero"`
	Name        string `json:"name,omitzero"`
	Project     string `json:"project_id,omitzero"`
	Description string `json:"description,omitzero"`
	Created     string `json:"created_at,omitzero"`
}

// byAge makes every controller keep the same one of two that were made at once.
func (o object) byAge(other object) int {
	return cmp.Or(cmp.Compare(o.Created, other.Created), cmp.Compare(o.ID, other.ID))
}

type network struct {
	object
	Shared  bool     `json:"shared"` // with the project that asks
	MTU     int      `json:"mtu"`
	Subnets []string `json:"subnets"`
}

type subnet struct {
	object
	Network string       `json:"network_id"`
	CIDR    netip.Prefix `json:"cidr"`
	Gateway netip.Addr   `json:"gateway_ip"`
	Pools   []pool       `json:"allocation_pools"`
	Routes  []struct {
		Destination netip.Prefix
		Nexthop     netip.Addr
	} `json:"host_routes"`
}

type pool struct{ Start, End netip.Addr }

func (s subnet) prefix(addr netip.Addr) netip.Prefix { return netip.PrefixFrom(addr, s.CIDR.Bits()) }

func (s subnet) allocates(addr netip.Addr) bool {
	return slices.ContainsFunc(s.Pools, func(p pool) bool { return p.Start.Compare(addr) <= 0 && addr.Compare(p.End) <= 0 })
}

func find[T any](items []T, matches func(T) bool) (item T, found bool) {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return items[at], true
	}
	return item, false
}

// see fetches a network, subnet or port as the caller.
func see[T any](ctx context.Context, n *networks, caller tenant.Caller, kind, id string) (T, error) {
	var answer map[string]T
	if !isUUID(id) {
		return answer[kind], tenant.ErrInvalid.Errorf("%q is not the id of a %s", id, kind)
	}
	err := n.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{kind + "s", id}, As: caller.Token, Answer: &answer})
	if _, ok := answer[kind]; err == nil && !ok {
		err = errors.New("the answer of Neutron holds no " + kind)
	}
	return answer[kind], unseen(err, caller, "the "+kind+" "+id)
}

func list[T any](ctx context.Context, n *networks, collection string, query url.Values) ([]T, error) {
	items, err := openstack.List[T](ctx, n.api.Client, collection, query)
	if err != nil {
		return nil, tenant.ErrUnavailable.Errorf("%w", err)
	}
	return items, nil
}

// write sends one object under its key, and returns what Neutron has made of it.
func write[T any](ctx context.Context, n *networks, method, key string, body any, path ...string) (T, error) {
	var answer map[string]T
	err := n.api.Do(ctx, openstack.Request{Method: method, Path: path, Body: map[string]any{key: body}, Answer: &answer})
	return answer[key], refused(err)
}

// remove succeeds if the object has gone already.
func (n *networks) remove(ctx context.Context, path ...string) error {
	if err := n.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: path}); openstack.RefusalOf(err).Status != http.StatusNotFound {
		return refused(err)
	}
	return nil
}

// refused classifies the failure of a write. Only what asking again cannot cure is the user's to hear.
func refused(err error) error {
	if err == nil {
		return nil
	}
	switch refusal := openstack.RefusalOf(err); {
	case refusal.Type == "OverQuota":
		return tenant.ErrOverQuota.Errorf("Neutron: %w", refusal)
	case slices.Contains([]string{"IpAddressAlreadyAllocated", "IpAddressInUse", "IpAddressGenerationFailure", "IpAddressGenerationFailureAllSubnets"}, refusal.Type):
		return tenant.ErrConflict.Errorf("Neutron: %w", refusal)
	case refusal.Status == http.StatusBadRequest, refusal.Type == "NetworkNotFound", refusal.Type == "SubnetNotFound":
		return tenant.ErrInvalid.Errorf("Neutron: %w", refusal)
	}
	return tenant.ErrUnavailable.Errorf("%w", err)
}

// ownProject owns what tenants must not change. Without Keystone we have none, and use theirs.
func (n *networks) ownProject(ctx context.Context, theirs string) (string, error) {
	account, err := n.api.Account(ctx)
	if err != nil {
		return "", tenant.ErrUnavailable.Errorf("%w", err)
	}
	return cmp.Or(account.Project.ID, theirs), nil
}
