package openstack

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// Networking is Neutron's API.
type Networking struct{ *Client }

// NewNetworking has contacted nothing yet.
func NewNetworking(c Config) *Networking { return &Networking{newClient(c, "network", "v2.0")} }

// Network is what we read of one.
type Network struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Project string   `json:"project_id"`
	Tags    []string `json:"tags"`
	// MetadataEnabled is empty, rather than null, if the server does not show it.
	MetadataEnabled json.RawMessage `json:"metadata_enabled"`
}

// Subnet is what we read of one.
type Subnet struct {
	ID           string      `json:"id"`
	Network      string      `json:"network_id"`
	CIDR         string      `json:"cidr"`
	Gateway      string      `json:"gateway_ip"`
	DHCP         bool        `json:"enable_dhcp"`
	HostRoutes   []HostRoute `json:"host_routes"`
	ServiceTypes []string    `json:"service_types"`
	Tags         []string    `json:"tags"`
	Revision     int         `json:"revision_number"`
}

// HostRoute is a route that DHCP gives to guests.
type HostRoute struct {
	Destination string `json:"destination"`
	Nexthop     string `json:"nexthop"`
}

// Port is what we read and write of one.
type Port struct {
	ID          string    `json:"id,omitempty"`
	Network     string    `json:"network_id"`
	Project     string    `json:"project_id,omitempty"`
	Description string    `json:"description"`
	Owner       string    `json:"device_owner"`
	Device      string    `json:"device_id"`
	MAC         string    `json:"mac_address"`
	FixedIPs    []FixedIP `json:"fixed_ips"`
	Revision    int       `json:"revision_number,omitempty"`
	Created     time.Time `json:"created_at,omitzero"`
}

// FixedIP asks for any free address of the subnet if it has none.
type FixedIP struct {
	Subnet  string `json:"subnet_id"`
	Address string `json:"ip_address,omitempty"`
}

// HasExtension goes by the whole list, since a 404 for one may be a proxy's.
func (n *Networking) HasExtension(ctx context.Context, alias string) (bool, error) {
	type extension struct{ Alias string }
	all, err := List[extension](ctx, n.Client, "extensions", nil)
	return slices.Contains(all, extension{alias}), err
}

// query asks for some fields, of all resources or of those whose key has the value.
func query(key, value string, fields ...string) url.Values {
	if value == "" {
		return url.Values{"fields": fields}
	}
	return url.Values{"fields": fields, key: {value}}
}

// Networks lists all of them, or only the one with the id.
func (n *Networking) Networks(ctx context.Context, id string) ([]Network, error) {
	return List[Network](ctx, n.Client, "networks", query("id", id, "id", "name", "project_id", "tags", "metadata_enabled"))
}

// Subnets lists all of them, or only a network's.
func (n *Networking) Subnets(ctx context.Context, network string) ([]Subnet, error) {
	return List[Subnet](ctx, n.Client, "subnets",
		query("network_id", network, "id", "network_id", "cidr", "gateway_ip", "enable_dhcp", "host_routes", "service_types", "tags", "revision_number"))
}

// Ports lists all that have the device_owner, or only a network's.
func (n *Networking) Ports(ctx context.Context, network, owner string) ([]Port, error) {
	q := query("network_id", network, "id", "network_id", "description", "device_owner", "device_id", "fixed_ips", "revision_number", "created_at")
	q.Set("device_owner", owner)
	return List[Port](ctx, n.Client, "ports", q)
}

// CreatePort returns the port as it was made.
func (n *Networking) CreatePort(ctx context.Context, port Port) (Port, error) {
	var answer struct{ Port Port }
	err := n.Do(ctx, Request{Method: http.MethodPost, Path: []string{"ports"}, Body: map[string]Port{"port": port}, Answer: &answer})
	return answer.Port, err
}

// SetFixedIPs returns the port as it then is.
func (n *Networking) SetFixedIPs(ctx context.Context, id string, revision int, addresses []FixedIP) (Port, error) {
	var answer struct{ Port Port }
	err := n.Do(ctx, update("port", id, revision, "fixed_ips", append([]FixedIP{}, addresses...), &answer))
	return answer.Port, err
}

// SetHostRoutes replaces a subnet's.
func (n *Networking) SetHostRoutes(ctx context.Context, id string, revision int, routes []HostRoute) error {
	return n.Do(ctx, update("subnet", id, revision, "host_routes", append([]HostRoute{}, routes...), nil))
}

// SetMetadataEnabled is for a server that has the attribute. Nil is null.
func (n *Networking) SetMetadataEnabled(ctx context.Context, network string, enabled *bool) error {
	return n.Do(ctx, update("network", network, 0, "metadata_enabled", enabled, nil))
}

func update[V any](resource, id string, revision int, attribute string, value V, answer any) Request {
	return Request{
		Method: http.MethodPut, Path: []string{resource + "s", id}, Revision: revision,
		Body: map[string]map[string]V{resource: {attribute: value}}, Answer: answer,
	}
}

// DeletePort succeeds if it has gone already.
func (n *Networking) DeletePort(ctx context.Context, id string) error {
	return n.delete(ctx, "ports", id)
}

// Tag adds a tag to a resource of a collection, such as "networks".
func (n *Networking) Tag(ctx context.Context, collection, id, tag string) error {
	return n.Do(ctx, Request{Method: http.MethodPut, Path: []string{collection, id, "tags", tag}})
}

// Untag succeeds if the tag has gone already.
func (n *Networking) Untag(ctx context.Context, collection, id, tag string) error {
	return n.delete(ctx, collection, id, "tags", tag)
}

func (n *Networking) delete(ctx context.Context, path ...string) error {
	if err := n.Do(ctx, Request{Method: http.MethodDelete, Path: path}); RefusalOf(err).Status != http.StatusNotFound {
		return err
	}
	return nil
}
