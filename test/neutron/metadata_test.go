//go:build acceptance

package neutron

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

func TestAcceptanceMetadata(t *testing.T) {
	if !cloud.Isolate(t) {
		return
	}
	lab.Binary(t)
	c := cloud.NewWithMetadata(t)
	c.Subtest(t, "switch", testMetadataSwitch)
	c.Subtest(t, "ports", testMetadataPorts)
	c.Subtest(t, "takeover", testMetadataTakeover)
	c.Subtest(t, "default-off", testMetadataDefaultOff)
}

// guestNetwork is a network with DHCP and, unless it has no host, one guest.
type guestNetwork struct {
	*cloud.Cloud
	host    *cloud.Host
	network cloud.Network
	subnet  cloud.Subnet
	guest   cloud.Guest
}

func addGuestNetwork(t *testing.T, c *cloud.Cloud, host *cloud.Host, name string) *guestNetwork {
	t.Helper()
	n := &guestNetwork{Cloud: c, host: host, network: cloud.Network{Object: cloud.Named(name)}}
	c.Create(t, &n.network)
	n.subnet = cloud.Subnet{Network: n.network.ID, Version: 4, CIDR: "10.0.0.0/24", DHCP: true}
	c.Create(t, &n.subnet)
	if host != nil {
		n.guest = host.AddInstance(t, n.subnet, n.instance())
	}
	return n
}

func (n *guestNetwork) instance() string { return "instance-on-" + n.network.Name }

func (n *guestNetwork) asks() error {
	return cloud.KnowsItself(n.guest.Client(2*time.Second, false), n.instance())
}

// boots waits until the guest gets its data by the route that DHCP gives it.
func (n *guestNetwork) boots(t *testing.T) {
	t.Helper()
	cloud.Await(t, "metadata on "+n.network.Name, func() error {
		routes, err := n.guest.Lease(t)
		if err = errors.Join(err, contains(routes, "169.254.169.254/32")); err != nil {
			return err
		}
		return n.asks()
	})
}

// isOff waits until nothing is left of metadata on the network.
func (n *guestNetwork) isOff(t *testing.T) {
	t.Helper()
	n.hasPorts(t, "")
	cloud.Await(t, "no metadata on "+n.network.Name, func() error {
		routes, err := n.guest.Lease(t)
		if left := routes + n.host.Sh(t, "ip netns list"); err == nil && (strings.Contains(left, "169.254") || strings.Contains(left, n.network.ID)) {
			return errors.New(left)
		}
		return err
	})
	if n.asks() == nil {
		t.Error("the guest still gets its data")
	}
}

func (n *guestNetwork) ports(t *testing.T) []cloud.Port {
	t.Helper()
	var list struct{ Ports []cloud.Port }
	must(t, n.Call(http.MethodGet, "ports?device_owner=network:distributed&network_id="+n.network.ID, nil, &list))
	return list.Ports
}

// hasPorts waits for the metadata ports to have these numbers of addresses.
func (n *guestNetwork) hasPorts(t *testing.T, want string) {
	t.Helper()
	cloud.Await(t, "the metadata ports of "+n.network.Name, func() error {
		var counts []string
		for _, port := range n.ports(t) {
			counts = append(counts, fmt.Sprint(len(port.FixedIPs)))
		}
		if got := strings.Join(counts, " "); got != want {
			return fmt.Errorf("they have %q addresses, want %q", got, want)
		}
		return nil
	})
}

func onController(t *testing.T, c *cloud.Cloud, args ...string) (string, error) {
	t.Helper()
	return c.Run(slices.Concat([]string{lab.Binary(t)}, args, cloud.ServerFiles)...)
}

func (n *guestNetwork) set(t *testing.T, verb string) {
	t.Helper()
	_, err := onController(t, n.Cloud, "metadata", verb, n.network.Name)
	must(t, err)
}

// controllerRests waits until a dry run finds nothing to do, by the API and by the database.
func controllerRests(t *testing.T, c *cloud.Cloud) {
	t.Helper()
	cloud.Await(t, "nothing left to do", func() error {
		_, byAPI := onController(t, c, "reconcile", "--service", "metadata-controller", "--dry-run")
		_, byDatabase := onController(t, c, "reconcile", "--service", "metadata-controller", "--dry-run", "--source", "db")
		return errors.Join(byAPI, byDatabase)
	})
}

func testMetadataSwitch(t *testing.T, c *cloud.Cloud) {
	host := c.AddHost(t, "")
	n, other := addGuestNetwork(t, c, host, "switched"), addGuestNetwork(t, c, host, "bystander")
	host.StartMetadata(t)
	c.StartMetadataController(t)
	c.StartMetadataController(t, "--instance", "second")
	cloud.Await(t, "a live agent", host.MetadataAlive)
	n.boots(t)
	other.boots(t)
	undisturbed := func() string {
		return fmt.Sprint(other.ports(t)[0].ID, host.Sh(t, "stat -c %i /run/netns/ovnmeta-"+other.network.ID))
	}
	before := undisturbed()

	must(t, c.Call(http.MethodPut, "networks/"+n.network.ID+"/tags/metadata_enabled=false", nil, nil))
	n.isOff(t)
	must(t, contains(c.Sh(t, "ovn-nbctl get Logical_Switch neutron-"+n.network.ID+" external_ids"), `"neutron:metadata_enabled"=False`))
	must(t, other.asks())

	// An update of the subnet has the server make the port again. It goes again, and there the matter rests.
	must(t, c.Call(http.MethodPut, "subnets/"+n.subnet.ID, json.RawMessage(`{"subnet": {"name": "renamed"}}`), nil))
	n.isOff(t)
	controllerRests(t, c)

	n.set(t, "enable")
	n.boots(t)
	n.set(t, "inherit")
	c.Delete(t, &n.ports(t)[0])
	n.hasPorts(t, "1")
	n.boots(t)
	controllerRests(t, c)
	must(t, errors.Join(other.asks(), host.MetadataAlive()))
	lab.Same(t, before, undisturbed())
}

func testMetadataPorts(t *testing.T, c *cloud.Cloud) {
	routed := &guestNetwork{Cloud: c, network: cloud.Network{Object: cloud.Named("routed"), Type: "flat", Physical: "east"}}
	c.Create(t, &routed.network)
	must(t, c.Call(http.MethodPost, "segments", json.RawMessage(`{"segment": {"network_id": "`+routed.network.ID+`", "network_type": "flat", "physical_network": "west", "project_id": "lab"}}`), nil))
	var found struct{ Segments []cloud.Object }
	must(t, c.Call(http.MethodGet, "segments?network_id="+routed.network.ID, nil, &found))
	for i, segment := range found.Segments {
		c.Create(t, &cloud.Subnet{Network: routed.network.ID, Version: 4, CIDR: fmt.Sprintf("10.%d.0.0/24", i), DHCP: true, Segment: segment.ID})
	}

	full, twins, lonely := addGuestNetwork(t, c, nil, "full"), addGuestNetwork(t, c, nil, "twins"), addGuestNetwork(t, c, nil, "lonely")
	small := cloud.Subnet{Network: full.network.ID, Version: 4, CIDR: "10.1.0.0/24", DHCP: true, Pools: []cloud.Pool{{Start: "10.1.0.9", End: "10.1.0.9"}}}
	c.Create(t, &small)
	c.Delete(t, &full.ports(t)[0])
	squatter := cloud.Port{Network: full.network.ID, FixedIPs: []cloud.FixedIP{{Subnet: small.ID}}}
	c.Create(t, &squatter)
	c.Delete(t, &routed.ports(t)[0])
	c.Create(t, &cloud.Port{Network: twins.network.ID, Owner: "network:distributed", Device: "ovnmeta-" + twins.network.ID})
	must(t, c.Call(http.MethodPut, "subnets/"+lonely.subnet.ID, json.RawMessage(`{"subnet": {"gateway_ip": null}}`), nil))
	lonely.set(t, "disable")

	controller := c.StartMetadataController(t)
	routed.hasPorts(t, "2")
	full.hasPorts(t, "1")
	for _, text := range []string{"10.1.0.0/24 has no free address", "it has a second metadata port", "it is the DHCP server of 10.0.0.0/24"} {
		cloud.Await(t, "a report", func() error { return contains(controller.Log(), text) })
	}
	c.Delete(t, &squatter)
	full.hasPorts(t, "2")
	twins.hasPorts(t, "1 1")
	controller.Stop(t)

	// Repair also replaces a port that OVN has lost, once it is too old to be on its way there.
	lost := full.ports(t)[0].ID
	c.Sh(t, `ovn-nbctl lsp-del `+lost+`; printf '[ovn]\nneutron_sync_mode = repair\n' >/run/lab/repair.conf`)
	c.SQL(t, "UPDATE standardattributes a JOIN ports p ON p.standard_attr_id = a.id SET a.created_at = '2020-01-01' WHERE p.id = '"+lost+"'")
	_, err := onController(t, c, "reconcile", "--service", "metadata-controller", "--config-file", "/run/lab/repair.conf")
	must(t, err)
	twins.hasPorts(t, "1")
	full.hasPorts(t, "2")
	must(t, contains(c.Sh(t, "ovn-nbctl lsp-list neutron-"+full.network.ID), full.ports(t)[0].ID))
	must(t, contains(c.Sh(t, "ovn-nbctl get Logical_Switch_Port "+lonely.ports(t)[0].ID+" external_ids"), `"neutron:metadata_enabled"=False`))
	controllerRests(t, c)
}

func testMetadataTakeover(t *testing.T, c *cloud.Cloud) {
	host := c.AddHost(t, "")
	n := addGuestNetwork(t, c, host, "inherited")
	stock := host.StartStockMetadata(t)
	n.boots(t)
	cloud.Await(t, "the stock agent", host.MetadataAlive)
	plumbing := func() string {
		return host.Sh(t, fmt.Sprintf(`stat -c %%i /run/netns/ovnmeta-%[1]s; ip -n ovnmeta-%[1]s -oneline link | grep -Eo '^[0-9]+: tap[^:]+'
			ovs-vsctl --bare --columns=_uuid list port | sort`, n.network.ID))
	}
	before := plumbing()

	stock.Stop(t)
	began := time.Now()
	host.StartMetadata(t)
	cloud.Await(t, "our own answer", n.asks)
	t.Logf("the guest had its data again after %v", time.Since(began).Round(10*time.Millisecond))
	lab.Eventually(t, "a sound host", isWell(t, host))
	lab.Same(t, before, plumbing())
	lab.Same(t, "", host.Sh(t, "pgrep -x haproxy || true"))
	c.Sync(t)
	must(t, host.MetadataAlive())
}

// testMetadataDefaultOff has a server that makes neither ports nor routes.
func testMetadataDefaultOff(t *testing.T, c *cloud.Cloud) {
	c.Reconfigure(t, "[ovn]\novn_metadata_enabled = false\n", cloud.API)
	host := c.AddHost(t, "")
	n := addGuestNetwork(t, c, host, "opted-in")
	const theirs = `{"destination":"10.9.0.0/16","nexthop":"10.0.0.9"}`
	must(t, c.Call(http.MethodPut, "subnets/"+n.subnet.ID, json.RawMessage(`{"subnet": {"host_routes": [`+theirs+`]}}`), nil))
	host.StartMetadata(t)
	c.StartMetadataController(t)
	c.StartMetadataController(t, "--instance", "second")
	n.isOff(t)

	n.set(t, "enable")
	n.boots(t)
	second := cloud.Subnet{Network: n.network.ID, Version: 4, CIDR: "10.1.0.0/24", DHCP: true}
	c.Create(t, &second)
	n.hasPorts(t, "2")
	must(t, c.Call(http.MethodPut, "subnets/"+second.ID, json.RawMessage(`{"subnet": {"enable_dhcp": false}}`), nil))
	n.hasPorts(t, "1")
	c.Delete(t, &n.ports(t)[0])
	n.hasPorts(t, "1")
	n.boots(t)

	n.set(t, "inherit")
	n.isOff(t)
	controllerRests(t, c)
	var left struct {
		Subnet struct {
			Routes []map[string]string `json:"host_routes"`
			Tags   []string
		}
	}
	must(t, c.Call(http.MethodGet, "subnets/"+n.subnet.ID, nil, &left))
	lab.Same(t, "{[map[destination:10.9.0.0/16 nexthop:10.0.0.9]] []}", fmt.Sprint(left.Subnet))
}
