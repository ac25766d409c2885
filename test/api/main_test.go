// Package api_test drives plumbline serve with gophercloud, and sends traffic through what it builds.
package api_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/netns"
)

func TestMain(m *testing.M) { lab.Main(m) }

const (
	endpoint = "http://127.0.0.1:9876/"
	project  = "red"
)

// network is where one provider is tried. The client is host 10 of it, and the members a and b are 11 and 12.
type network struct{ provider, subnet, prefix string }

var (
	bridged = network{"amphora", "3f0b7c1e-5a44-4c0e-9d11-0a0000000001", "10.1.0."}
	logical = network{"ovn", "3f0b7c1e-5a44-4c0e-9d11-0a0000000002", "10.2.0."}
)

// site is a lab with both networks, the three guests, and a running plumbline serve.
type site struct {
	*testing.T
	dir string
	api *gophercloud.ServiceClient
	ca  pki.Identity
}

func newSite(t *testing.T, onMariaDB bool) site {
	s := site{T: t, dir: t.TempDir(), ca: pki.NewCA(t, "CA")}
	s.api = &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: &http.Transport{}}},
		Endpoint:       endpoint, ResourceBase: endpoint + "v2.0/", MoreHeaders: map[string]string{"X-Project-Id": project},
	}
	lab.StartOVN(t)
	s.startGuests()

	arguments := []string{"serve", "--auth", "none", "--certificates", s.dir, "-f", s.write("subnets.yaml", fmt.Sprintf(`version: 1
ovn: {northbound: %q, southbound: %q}
subnets:
  bridged: {id: %s, bridge: lan, cidr: 10.1.0.0/24, allocation: 10.1.0.100-10.1.0.199}
  logical: {id: %s, switch: lan, cidr: 10.2.0.0/24, allocation: 10.2.0.100-10.2.0.199}
`, lab.OVNNorthbound, lab.OVNSouthbound, bridged.subnet, logical.subnet))}
	if onMariaDB {
		lab.StartMariaDB(t).SQL("CREATE DATABASE octavia; CREATE USER octavia@'127.0.0.1' IDENTIFIED BY 'password'; GRANT ALL ON octavia.* TO octavia@'127.0.0.1'")
		arguments = append(arguments, "--config-file", s.write("octavia.conf", "[database]\nconnection = mysql+pymysql://octavia:password@127.0.0.1/octavia\n"))
	}
	s.start(arguments)
	return s
}

func (s site) write(name, content string) (path string) {
	path = filepath.Join(s.dir, name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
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
	lab.Sh(s, lab.Binary(s)+" reconcile --instance guests -f "+s.write("guests.yaml", file))
	for _, name := range []string{"a", "b"} {
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })}
		s.Cleanup(func() { _ = server.Close() })
		s.must(netns.Do(name, func() error {
			listener, err := net.Listen("tcp4", "0.0.0.0:8080")
			if err == nil {
				go func() { _ = server.Serve(listener) }()
			}
			return err
		}))
	}
}

func (s site) start(arguments []string) {
	log, err := os.Create(filepath.Join(s.dir, "serve.log"))
	s.must(err)
	cmd := exec.Command(lab.Binary(s), arguments...)
	cmd.Stdout, cmd.Stderr = log, log
	s.must(cmd.Start())
	s.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close()
		if text, _ := os.ReadFile(log.Name()); s.Failed() {
			s.Logf("the end of the log of plumbline serve:\n%s", text[max(0, len(text)-8000):])
		}
	})
	lab.Eventually(s, "the API", func() error {
		_, err := s.api.Get(s.Context(), endpoint+"healthcheck", nil, nil) //nolint:bodyclose // by gophercloud
		return err
	})
}

// run gives a subtest the same site.
func (s site) run(name string, test func(site)) {
	s.Run(name, func(t *testing.T) { test(site{t, s.dir, s.api, s.ca}) })
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// extract returns what a call of gophercloud has brought.
func extract[T any](s site, result interface{ Extract() (T, error) }) T {
	s.Helper()
	value, err := result.Extract()
	s.must(err)
	return value
}

// listed follows every page of a list.
func listed[T any](s site, pager pagination.Pager, read func(pagination.Page) ([]T, error)) []T {
	s.Helper()
	pages, err := pager.AllPages(s.Context())
	s.must(err)
	all, err := read(pages)
	s.must(err)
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

// await waits until a text is as wanted.
func (s site) await(what, want string, got func() string) {
	s.Helper()
	lab.Eventually(s, what+" to be "+want, func() error {
		if now := got(); now != want {
			return errors.New("it is " + now)
		}
		return nil
	})
}

// settle waits until a load balancer takes changes again.
func (s site) settle(lb string) {
	s.Helper()
	s.await("the load balancer", "ACTIVE", func() string { return extract(s, loadbalancers.Get(s.Context(), s.api, lb)).ProvisioningStatus })
}

func (s site) awaitGone(lb string) {
	s.Helper()
	s.await("the load balancer's absence", "true", func() string {
		return fmt.Sprint(gophercloud.ResponseCodeIs(loadbalancers.Get(s.Context(), s.api, lb).Err, http.StatusNotFound))
	})
}

// ask sends a request from the client, on a new connection. It returns a member's name, or a status and any location.
func (s site) ask(url string) (string, error) {
	client := &http.Client{
		Timeout:       3 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: s.ca.Pool(), ServerName: "a.example"},
			DialContext: func(ctx context.Context, network, address string) (conn net.Conn, err error) {
				err = netns.Do("client", func() (err error) {
					conn, err = new(net.Dialer).DialContext(ctx, network, address)
					return err
				})
				return conn, err
			},
		},
	}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))), nil
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// reaches waits until a run of requests gets just these answers, sorted and with commas between. A failure is "nobody".
func (s site) reaches(url, want string) {
	s.Helper()
	s.await("those who answer "+url, want, func() string {
		answers := map[string]bool{}
		for range 12 {
			answer, err := s.ask(url)
			if err != nil {
				return "nobody"
			}
			answers[answer] = true
		}
		return strings.Join(slices.Sorted(maps.Keys(answers)), ",")
	})
}
