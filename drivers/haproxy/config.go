// Package haproxy speaks HAProxy's languages, in versions 2.6 to 3.0: it renders
// a load balancer as configuration files, and reads what the sockets of a
// running HAProxy answer. It starts no process and writes no file.
//
// The traps that it guards against:
//   - A tenant's text passes up to three parsers: of lines, of a sample's
//     arguments, and of log formats. See writer.go.
//   - Saved server state overrides a configured port, and more. So only probes
//     load it, and they are named by what they probe. See monitor.go.
//   - All listeners share one cache of TLS sessions, whatever each demands of clients.
//   - An IPv4 pattern matches some IPv6 clients, and the reverse.
package haproxy

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// PeerPort is the TCP port on which a pair shares its persistence tables. The
// protocol has no authentication.
const PeerPort = model.PeerPort

const (
	configFile   = "haproxy.cfg"
	statsSocket  = "stats.sock"
	masterSocket = "master.sock"
	peerSocket   = "peer.sock"
)

// Amphora is the circumstances in which HAProxy runs. It must be started as the
// user that it is to be, and be allowed to bind the listeners' ports and VIPs.
type Amphora struct {
	// RunDir is where HAProxy makes its sockets.
	RunDir string
	// StateFile is where it looks for a [Client.ServerState]. There need be none.
	StateFile string
	// Peers names both amphorae of a pair, or else the only one.
	Peers []Peer
	// MemoryLimit, in bytes, and the hard limit on Descriptors bound the number
	// of connections. 0: there is none.
	MemoryLimit int64
	Descriptors int
}

// Peer is an amphora that keeps persistence tables.
type Peer struct {
	Name    string
	Address netip.Addr // zero for an amphora that is alone
}

// Config is all that HAProxy reads, and the same for both amphorae of a pair.
type Config struct {
	// Files are sorted by name, and belong in the directory where the commands run.
	Files []File

	objects []string // for each line of the main file, the object that it stands for
}

// File is one file of a [Config].
type File struct {
	Name       string
	Content    secret.Secret
	Secret     bool // it holds a private key
	Executable bool
}

// Command runs HAProxy in the foreground as the peer named self. At SIGUSR2 it reads the files again.
func Command(runDir, self string) []string {
	return []string{"haproxy", "-W", "-f", configFile, "-L", self, "-S", path.Join(runDir, masterSocket) + ",mode,600"}
}

// CheckCommand succeeds if HAProxy accepts the files. Otherwise [Refusal] explains its output.
func CheckCommand(self string) []string {
	return []string{"haproxy", "-c", "-f", configFile, "-L", self}
}

// Render configures HAProxy for the enabled listeners that use TCP, of which
// there need be none. It does not trust that the load balancer was validated.
func Render(lb model.LoadBalancer, at Amphora) (Config, error) {
	listeners := slices.DeleteFunc(lb.EnabledListeners(), func(l model.Listener) bool {
		return l.Protocol.Transport() != model.ProtocolTCP
	})
	var pools []model.Pool
	for _, listener := range listeners {
		pools = append(pools, lb.PoolsOf(listener)...)
	}
	slices.SortFunc(pools, func(a, b model.Pool) int { return strings.Compare(a.ID, b.ID) })
	pools = slices.CompactFunc(pools, func(a, b model.Pool) bool { return a.ID == b.ID })

	r := renderer{lb: lb, capacity: capacity(lb, listeners, pools, at)}
	r.global(at, pools)
	if slices.ContainsFunc(pools, keepsTable) {
		r.peers(at)
	}
	r.streamTable()
	for _, listener := range listeners {
		r.frontend(listener)
		for _, pool := range lb.PoolsOf(listener) {
			r.backend(pool, listener)
		}
	}
	for _, pool := range pools {
		if pool.Monitored() {
			r.monitor(pool)
		}
	}
	return r.finish()
}

// renderer writes one load balancer.
type renderer struct {
	writer
	lb       model.LoadBalancer
	capacity int // connections, over all listeners
}

func (r *renderer) global(at Amphora, pools []model.Pool) {
	r.section("global")
	r.line("stats socket unix@%s mode 600 level user", path.Join(at.RunDir, statsSocket))
	if slices.ContainsFunc(pools, model.Pool.Monitored) {
		r.line("server-state-file %s", at.StateFile)
	}
	r.line("nbthread 1")
	r.line("maxconn %s", r.capacity)
	r.line("no strict-limits") // if the descriptors are too few even for that, start all the same
	r.line("max-spread-checks 250ms")
	r.line("ssl-load-extra-files none")
	// A cached session could be resumed on a listener that wants another client
	// certificate. Tickets remain, and each listener has its own key for them.
	r.line("tune.ssl.cachesize 0")
	if slices.ContainsFunc(pools, pings) {
		r.line("external-check")
		r.line("insecure-fork-wanted")
	}

	r.section("defaults")
	r.line("retries 3")
	r.line("option redispatch 1")
	r.line("option contstats")
}

// peers is needed by an amphora that is alone too: an old worker hands its
// tables to the new one as to a peer.
func (r *renderer) peers(at Amphora) {
	r.section("peers amphorae")
	for _, peer := range at.Peers {
		if peer.Address.IsValid() {
			r.line("peer %s %s", r.id(peer.Name), r.endpoint(peer.Address, PeerPort))
		} else {
			r.line("peer %s unix@%s", r.id(peer.Name), path.Join(at.RunDir, peerSocket))
		}
	}
}
