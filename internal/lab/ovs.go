package lab

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

const (
	ovsSocket   = "/run/openvswitch/db.sock"
	ovsDatabase = "/var/lib/openvswitch/conf.db"
	// schemas is, to a shell, the directory of those that go with the programs on PATH.
	schemas = `$(dirname "$(realpath "$(command -v ovsdb-tool)")")/../share`
)

// OVS is the lab's Open vSwitch, where a host has it: at
// unix:/run/openvswitch/db.sock. Outside a [Guest] it has only the userspace
// datapath, so bridges need datapath_type=netdev.
type OVS struct {
	t                testing.TB
	server, vswitchd *daemon
}

// StartOVS runs ovsdb-server and ovs-vswitchd until the test ends. A lab has
// room for one, so call [Isolate] first.
func StartOVS(t testing.TB) *OVS {
	t.Helper()
	Need(t, "ovsdb-tool", "ovsdb-server", "ovs-vswitchd", "ovs-vsctl")
	Sh(t, "mkdir -p /run/openvswitch /var/lib/openvswitch; ovsdb-tool create "+ovsDatabase+` "`+schemas+`/openvswitch/vswitch.ovsschema"`)
	ovs := &OVS{t: t}
	ovs.Start()
	return ovs
}

// Start brings both daemons back after [OVS.Stop], with the database as it was.
// It returns once the switch has applied that database.
func (o *OVS) Start() {
	o.t.Helper()
	o.server = startDaemon(o.t, "ovsdb-server", netns.Host,
		exec.Command("ovsdb-server", ovsDatabase, "--remote=punix:"+ovsSocket, "--pidfile", "-vsyslog:off"))
	o.server.await(succeeds("ovs-vsctl", "--no-wait", "init"))
	args := []string{"unix:" + ovsSocket, "--pidfile", "-vsyslog:off"}
	if os.Getenv(envGuest) == "" {
		args = append(args, "--disable-system")
	}
	o.vswitchd = startDaemon(o.t, "ovs-vswitchd", netns.Host, exec.Command("ovs-vswitchd", args...))
	// ovs-vsctl waits for the switch only if it changes something.
	o.vswitchd.await(succeeds("ovs-vsctl", "--timeout=2", "set", "Open_vSwitch", ".",
		"other_config:lab-switch-pid="+strconv.Itoa(o.vswitchd.cmd.Process.Pid)))
}

// Stop ends both daemons politely.
func (o *OVS) Stop() {
	o.t.Helper()
	o.vswitchd.end(unix.SIGTERM)
	o.server.end(unix.SIGTERM)
}

// Restart is [OVS.Stop] and [OVS.Start].
func (o *OVS) Restart() {
	o.t.Helper()
	o.Stop()
	o.Start()
}
