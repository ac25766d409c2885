package cloud

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
)

// StockMetadataAgent is the name of the other program that Plumbline replaces.
const StockMetadataAgent = "neutron-ovn-metadata-agent"

const (
	novaHost   = "198.51.100.254" // the lab's own address
	novaSecret = "lab"

	metadataAgentSettings  = "[DEFAULT]\nnova_metadata_host = " + novaHost + "\nmetadata_proxy_shared_secret = " + novaSecret + "\n"
	metadataServerSettings = "[DEFAULT]\nservice_plugins = ovn-router,ovn-vpnaas,segments\n[ovn]\novn_metadata_enabled = true\n"
)

// NewWithMetadata is [New] with ovn_metadata_enabled, routed networks, and a stand-in for Nova.
func NewWithMetadata(t testing.TB) *Cloud {
	t.Helper()
	c := startCloud(t, Classic, serverSettings+metadataServerSettings, Northbound, Southbound, northd)
	startNova(t)
	return c
}

// NewOVN starts only what a metadata agent needs of a cloud: OVN, and a stand-in for Nova.
func NewOVN(t testing.TB) *Cloud {
	t.Helper()
	c := bootController(t, Classic, "")
	c.Start(t, Northbound, Southbound, northd)
	startNova(t)
	return c
}

// startNova answers each request that is rightly signed with the instance's id.
func startNova(t testing.TB) {
	t.Helper()
	listener, err := net.Listen("tcp", novaHost+":8775")
	must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		instance, signature := r.Header.Get("X-Instance-ID"), hmac.New(sha256.New, []byte(novaSecret))
		if signature.Write([]byte(instance)); r.Header.Get("X-Instance-ID-Signature") != hex.EncodeToString(signature.Sum(nil)) {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, instance)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

// ServerFiles are the arguments that name the server's configuration.
var ServerFiles = []string{"--config-file", neutronConf, "--config-file", serverConf}

// StartMetadataController runs Plumbline beside the server, on the server's files.
func (c *Cloud) StartMetadataController(t testing.TB, args ...string) *Process {
	t.Helper()
	return c.start(t, "metadata controller", append(append([]string{lab.Binary(t), "run", "--service", "metadata-controller"}, ServerFiles...), args...)...)
}

// StartMetadata starts Plumbline by the stock metadata agent's command line.
func (h *Host) StartMetadata(t testing.TB) *Process {
	t.Helper()
	h.write(t, agentConf, metadataAgentSettings)
	link := filepath.Join(t.TempDir(), StockMetadataAgent)
	must(t, os.Symlink(lab.Binary(t), link))
	return h.start(t, "plumbline", append([]string{link}, Files...)...)
}

// StartStockMetadata starts Neutron's own metadata agent.
func (h *Host) StartStockMetadata(t testing.TB) *Process {
	t.Helper()
	h.write(t, agentConf, metadataAgentSettings)
	return h.start(t, StockMetadataAgent, packaged(append([]string{StockMetadataAgent}, Files...)...)...)
}

// MetadataAlive is the condition that the server lists the host's metadata agent as alive.
func (h *Host) MetadataAlive() error { return h.alive("OVN Metadata agent") }

// AddInstance plugs in a guest that is yet to ask DHCP for its address.
func (h *Host) AddInstance(t testing.TB, subnet Subnet, instance string) Guest {
	t.Helper()
	port := Port{Network: subnet.Network, Host: h.Name, Owner: guestOwner, Device: instance, FixedIPs: []FixedIP{{Subnet: subnet.ID}}}
	h.cloud.Create(t, &port)
	guest := h.NewGuest(t, port.ID, port.MAC)
	h.Bind(t, port.ID)
	return guest
}

const leaseScript = `#!/bin/sh -e
[ "$1" = bound ] || exit 0
echo "$staticroutes"
ip address replace "$ip/$mask" dev eth0
ip route flush proto dhcp
set -- $staticroutes
while [ $# -gt 0 ]; do ip route add "$1" via "$2" proto dhcp; shift 2; done
`

// Lease runs a DHCP client. It returns the routes that the guest has taken, as prefixes and next hops.
func (g Guest) Lease(t testing.TB) (string, error) {
	t.Helper()
	script := filepath.Join(t.TempDir(), "lease")
	must(t, os.WriteFile(script, []byte(leaseScript), 0o700))
	routes, err := exec.Command("ip", "netns", "exec", string(g), "busybox", "udhcpc", "-i", "eth0", "-fqn", "-t2", "-T1", "-O", "staticroutes", "-s", script).Output()
	return strings.TrimSpace(string(routes)), err
}

// Client makes its connections in the guest, and gives one up after the timeout.
func (g Guest) Client(timeout time.Duration, keepAlive bool) *http.Client {
	return &http.Client{Timeout: patience, Transport: &http.Transport{
		DisableKeepAlives: !keepAlive,
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, err error) {
			err = netns.Do(string(g), func() error {
				conn, err = net.DialTimeout(network, address, timeout)
				return err
			})
			return conn, err
		},
	}}
}

// KnowsItself is the condition that the metadata service tells a guest's client the right instance id.
func KnowsItself(client *http.Client, instance string) error {
	answer, err := client.Get("http://169.254.169.254/latest/meta-data/instance-id")
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err == nil && (answer.StatusCode != http.StatusOK || string(text) != instance) {
		return fmt.Errorf("got %s and %q, want %q", answer.Status, text, instance)
	}
	return err
}
