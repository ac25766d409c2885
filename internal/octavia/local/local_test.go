package local_test

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/local"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

var (
	addr   = netip.MustParseAddr
	admin  = tenant.Caller{Rights: tenant.Administer}
	member = tenant.Caller{Project: "p", Rights: tenant.Write}
)

func TestMain(m *testing.M) { lab.Main(m) }

func newSite(t *testing.T, edits ...func(*model.Intent)) *local.Site {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	subnet := func(id, network, cidr, gateway, first, last string) model.Subnet {
		return model.Subnet{
			ID: id, NetworkID: network, Bridge: network, CIDR: netip.MustParsePrefix(cidr), Gateway: addr(gateway),
			Allocation: []model.AddressRange{{First: addr(first), Last: addr(last)}},
		}
	}
	intent := model.Intent{Subnets: []model.Subnet{
		subnet("six", "lan", "fd00::/64", "fd00::1", "fd00::10", "fd00::ffff:ffff:ffff:ffff"),
		subnet("four", "lan", "10.1.0.0/24", "10.1.0.1", "10.1.0.10", "10.1.0.12"),
		subnet("back", "back", "10.2.0.0/24", "10.2.0.1", "10.2.0.10", "10.2.0.11"),
	}}
	for _, edit := range edits {
		edit(&intent)
	}
	site := local.NewSite(s, intent, nil)
	t.Cleanup(site.Close)
	return site
}

func TestReserve(t *testing.T) {
	site := newSite(t)
	for n, c := range []struct {
		caller  tenant.Caller
		request tenant.VIPRequest
		want    string
		failure error
	}{
		{member, tenant.VIPRequest{Network: "lan"}, "10.1.0.10", nil},
		{member, tenant.VIPRequest{Network: "lan", Address: addr("fd00::77")}, "fd00::77", nil},
		{member, tenant.VIPRequest{Subnet: "four", Additional: []tenant.Address{{Subnet: "six", IP: addr("fd00::77")}}}, "in use", tenant.ErrConflict},
		{member, tenant.VIPRequest{Subnet: "FOUR", Additional: []tenant.Address{{Subnet: "six"}}}, "10.1.0.11 fd00::10", nil},
		{member, tenant.VIPRequest{Subnet: "four", Address: addr("10.1.0.99")}, "only an administrator", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Address: addr("10.1.0.99")}, "10.1.0.99", nil},
		{admin, tenant.VIPRequest{Subnet: "four", Address: addr("10.1.0.1")}, "is not an address", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Address: addr("10.1.0.255")}, "is not an address", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Network: "back"}, "is not on network", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Additional: []tenant.Address{{Subnet: "back"}}}, "not on the VIP's network", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Additional: []tenant.Address{{Subnet: "four"}}}, "only one", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Subnet: "four", Provider: model.ProviderOVN}, "logical switch", tenant.ErrInvalid},
		{admin, tenant.VIPRequest{Port: "any"}, "there are no ports", tenant.ErrInvalid},
		{member, tenant.VIPRequest{Subnet: "four"}, "10.1.0.12", nil},
		{member, tenant.VIPRequest{Subnet: "four"}, "no free address", tenant.ErrConflict},
	} {
		c.request.LoadBalancer = fmt.Sprint("lb", n)
		for range 2 { // A call may be repeated.
			vip, err := site.Reserve(t.Context(), c.caller, c.request)
			got := fmt.Sprint(err)
			for _, address := range vip.Addresses() {
				got += " " + address.IP.String()
			}
			if !errors.Is(err, c.failure) || !strings.Contains(got, c.want) {
				t.Errorf("request %d: %s\nwant %s", n, got, c.want)
			}
		}
	}
}

func TestPlugAPair(t *testing.T) {
	site := newSite(t)
	vip, err := site.Reserve(t.Context(), member, tenant.VIPRequest{LoadBalancer: "a", Subnet: "four", Additional: []tenant.Address{{Subnet: "six"}}})
	if err != nil {
		t.Fatal(err)
	}
	lb := model.LoadBalancer{
		ID: "a", Provider: model.ProviderAmphora, Topology: model.ActiveStandby,
		Amphorae: []model.Amphora{{ID: "a-1", Role: model.RoleMaster}, {ID: "a-2", Role: model.RoleBackup}},
	}
	plug := func(memberSubnets map[string]string, want string) {
		t.Helper()
		plugs, err := site.Plug(t.Context(), tenant.Needs{LoadBalancer: lb, VIP: vip, MemberSubnets: memberSubnets})
		plugged, got := lb, ""
		plugged.VIP, plugged.Amphorae = plugs.VIP, plugs.Amphorae
		for _, amphora := range plugs.Amphorae {
			for _, port := range amphora.Ports() {
				got += fmt.Sprint(port.Addresses, port.Gateways)
			}
		}
		if violations := plugged.Validate(); err != nil || got != want || len(violations) > 0 {
			t.Errorf("%s: %v %v\nwant %s", got, err, violations, want)
		}
	}
	const gateways = " [10.1.0.1 fd00::1]"
	for range 2 {
		plug(map[string]string{"m": "back", "n": "back", "o": "four"}, "[10.1.0.11/24]"+gateways+"[10.2.0.10/24] [][10.1.0.12/24]"+gateways+"[10.2.0.11/24] []")
	}
	plug(nil, "[10.1.0.11/24]"+gateways+"[10.1.0.12/24]"+gateways)
	if other, err := site.Reserve(t.Context(), member, tenant.VIPRequest{LoadBalancer: "b", Subnet: "back"}); other.Address.IP != addr("10.2.0.10") {
		t.Errorf("the member ports' addresses were not given back: %v %v", other, err)
	}
}

func TestCertificates(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, size int) error {
		return os.WriteFile(filepath.Join(dir, name), make([]byte, size), 0o600)
	}
	if err := errors.Join(os.Mkdir(dir+"/p", 0o700), os.Mkdir(dir+"/q", 0o700), syscall.Mkfifo(dir+"/pipe", 0o600),
		write("a.pem", 1), write("p/a.pem", 1), write("q/a.pem", 1), write("big", 1<<20+1)); err != nil {
		t.Fatal(err)
	}
	for caller, references := range map[tenant.Caller]map[string]bool{
		admin:  {"a.pem": true, "q/a.pem": true, "p": false, "pipe": false, "big": false, "a.pem/b": false, dir + "/a.pem": false, "": false},
		member: {"p/a.pem": true, "a.pem": false, "q/a.pem": false, "p/../a.pem": false},
	} {
		for reference, readable := range references {
			content, err := local.Certificates(dir).Admit(t.Context(), caller, reference)
			if readable != (content.Reveal() != "") || readable == errors.Is(err, tenant.ErrInvalid) {
				t.Errorf("%q for %q: %v", reference, caller.Project, err)
			}
		}
	}
}
