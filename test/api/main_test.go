// Package api_test drives plumbline serve with gophercloud, and sends traffic through what it builds.
package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestMain(m *testing.M) { lab.Main(m) }

const project = "red"

// network is where one provider is tried. The client is host 10 of it, and the members a and b are 11 and 12.
type network struct{ provider, subnet, prefix string }

var (
	bridged = network{"amphora", "3f0b7c1e-5a44-4c0e-9d11-0a0000000001", "10.1.0."}
	logical = network{"ovn", "3f0b7c1e-5a44-4c0e-9d11-0a0000000002", "10.2.0."}
)

// site is a lab with both networks, the three guests, and a running plumbline serve.
type site struct {
	*serve.Site
	api *gophercloud.ServiceClient
}

func newSite(t *testing.T, onMariaDB bool) site {
	s := site{Site: serve.NewSite(t, fmt.Sprintf(`version: 1
ovn: {northbound: %q, southbound: %q}
subnets:
  bridged: {id: %s, bridge: lan, cidr: 10.1.0.0/24, allocation: 10.1.0.100-10.1.0.199}
  logical: {id: %s, switch: lan, cidr: 10.2.0.0/24, allocation: 10.2.0.100-10.2.0.199}
`, lab.OVNNorthbound, lab.OVNSouthbound, bridged.subnet, logical.subnet))}
	lab.StartOVN(t)
	s.startGuests()
	if onMariaDB {
		s.OnMariaDB("127.0.0.1")
	}
	c := s.Serve("9876", "--certificates", s.Dir)
	s.api = &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{HTTPClient: *c.HTTP},
		Endpoint:       c.URL + "/", ResourceBase: c.URL + "/v2.0/", MoreHeaders: map[string]string{"X-Project-Id": project},
	}
	return s
}

func (s site) startGuests() {
	// The router answers ARP for a VIP.
	lab.Sh(s, `ovn-nbctl ls-add lan -- lr-add lr0 -- lrp-add lr0 lr0-lan 02:00:00:00:02:01 10.2.0.1/24 \
		-- lsp-add lan lan-lr0 -- set Logical_Switch_Port lan-lr0 type=router addresses=router options:router-port=lr0-lan`)
	file := "version: 1\nbridges: {lan: {}}\nnamespaces:\n"
	for index, name := range []string{"client", "a", "b"} {
		lab.Sh(s, fmt.Sprintf("ovn-nbctl lsp-add lan %s -- lsp-set-addresses %[1]s '02:00:00:00:02:1%d 10.2.0.1%[2]d'", name, index))
		file += fmt.Sprintf("  %s: {ports: {eth0: {bridge: lan, addresses: 10.1.0.1%d/24}, eth1: {ovn_port: %[1]s, mac: '02:00:00:00:02:1%[2]d', addresses: 10.2.0.1%[2]d/24}}}\n", name, index)
	}
	lab.Sh(s, lab.Binary(s)+" reconcile --instance guests -f "+s.Write("guests.yaml", file))
	for _, name := range []string{"a", "b"} {
		s.StartMember(name, "0.0.0.0:8080", name)
	}
	s.Client = "client"
}

// run gives a subtest the same site.
func (s site) run(name string, test func(site)) {
	s.Run(name, func(t *testing.T) { test(site{s.In(t), s.api}) })
}

// extract returns what a call of gophercloud has brought.
func extract[T any](s site, result interface{ Extract() (T, error) }) T {
	s.Helper()
	value, err := result.Extract()
	s.Must(err)
	return value
}

// listed follows every page of a list.
func listed[T any](s site, pager pagination.Pager, read func(pagination.Page) ([]T, error)) []T {
	s.Helper()
	pages, err := pager.AllPages(s.Context())
	s.Must(err)
	all, err := read(pages)
	s.Must(err)
	return all
}

func (s site) equal(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: %v, want %v", what, got, want)
	}
}

func (s site) refused(err error, status int) {
	s.Helper()
	if !gophercloud.ResponseCodeIs(err, status) {
		s.Errorf("got %v, want status %d", err, status)
	}
}

// settle waits until a load balancer takes changes again.
func (s site) settle(lb string) {
	s.Helper()
	s.AwaitText("the load balancer", "ACTIVE", func() string { return extract(s, loadbalancers.Get(s.Context(), s.api, lb)).ProvisioningStatus })
}

func (s site) awaitGone(lb string) {
	s.Helper()
	s.AwaitText("the load balancer's absence", "true", func() string {
		return fmt.Sprint(gophercloud.ResponseCodeIs(loadbalancers.Get(s.Context(), s.api, lb).Err, http.StatusNotFound))
	})
}
