package lab

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// The lab's chassis, and the endpoints of its databases.
const (
	OVNChassis    = "lab-chassis"
	OVNHostname   = "lab"
	OVNNorthbound = "unix:/run/ovn/ovnnb_db.sock"
	OVNSouthbound = "unix:/run/ovn/ovnsb_db.sock"
)

// OVN is a whole OVN of one chassis, where ovn-nbctl and ovn-sbctl look for it.
// Its servers also listen wherever set-connection and set-ssl tell them to.
type OVN struct {
	t          testing.TB
	southbound *daemon
}

// StartOVN runs both databases, ovn-northd and ovn-controller until the test
// ends, on the lab's Open vSwitch, which it starts if there is none. It returns
// once the chassis is registered and has br-int; nb_cfg is then still 0. A lab
// has room for one, so call [Isolate] first.
func StartOVN(t testing.TB) *OVN {
	t.Helper()
	Need(t, "ovn-northd", "ovn-controller")
	if _, err := os.Stat(ovsDatabase); err != nil {
		StartOVS(t)
	}
	Sh(t, `ovs-vsctl set Open_vSwitch . external_ids:system-id=`+OVNChassis+` external_ids:hostname=`+OVNHostname+` \
			external_ids:ovn-remote=`+OVNSouthbound+` external_ids:ovn-bridge-datapath-type=netdev \
			external_ids:ovn-encap-type=geneve external_ids:ovn-encap-ip=127.0.0.1`)
	ovn := StartOVNDatabases(t)
	ovn.run("ovn-northd", "ovn-northd", "--pidfile")
	ovn.run("ovn-controller", "ovn-controller", "--pidfile").await(
		succeeds("sh", "-c", "ovn-sbctl get Chassis_Private "+OVNChassis+" name && ovs-ofctl show br-int"))
	return ovn
}

// StartOVNDatabases is the part of [StartOVN] that stores rows and acts on none.
func StartOVNDatabases(t testing.TB) *OVN {
	t.Helper()
	Need(t, "ovsdb-tool", "ovsdb-server", "ovn-nbctl", "ovn-sbctl")
	Sh(t, `mkdir -p /run/ovn /var/lib/ovn
		for db in nb sb; do ovsdb-tool create /var/lib/ovn/ovn${db}_db.db "`+schemas+`/ovn/ovn-$db.ovsschema"; done`)
	ovn := &OVN{t: t}
	ovn.serve("nb", OVNNorthbound, "OVN_Northbound", "NB_Global")
	ovn.StartSouthbound()
	return ovn
}

// StopSouthbound ends the Southbound database's server politely.
func (o *OVN) StopSouthbound() {
	o.t.Helper()
	o.southbound.end(unix.SIGTERM)
}

// StartSouthbound brings that server back, with the database as it was.
func (o *OVN) StartSouthbound() {
	o.t.Helper()
	o.southbound = o.serve("sb", OVNSouthbound, "OVN_Southbound", "SB_Global")
}

func (o *OVN) serve(short, endpoint, database, root string) *daemon {
	o.t.Helper()
	name, in := "ovn"+short+"_db", "db:"+database+","
	server := o.run(name, "ovsdb-server", "/var/lib/ovn/"+name+".db",
		"--pidfile=/run/ovn/"+name+".pid", "--unixctl=/run/ovn/"+name+".ctl",
		"--remote=p"+endpoint, "--remote="+in+root+",connections",
		"--private-key="+in+"SSL,private_key", "--certificate="+in+"SSL,certificate", "--ca-cert="+in+"SSL,ca_cert")
	server.await(succeeds("ovn-"+short+"ctl", "init"))
	return server
}

func (o *OVN) run(name, program string, args ...string) *daemon {
	o.t.Helper()
	return startDaemon(o.t, name, netns.Host, exec.Command(program, append(args, "-vsyslog:off")...))
}

func succeeds(argv ...string) func() error {
	return func() error {
		_, err := output(netns.Host, argv...)
		return err
	}
}

func (s *session) openVirtualNetwork(args []string) {
	switch verb := s.name(args); {
	case verb == "start" && s.ovn == nil:
		if s.ovs == nil {
			s.ovs = StartOVS(s)
		}
		s.ovn = StartOVN(s)
	case verb == "stop-southbound" && s.ovn != nil && s.ovn.southbound.running():
		s.ovn.StopSouthbound()
	case verb == "start-southbound" && s.ovn != nil && !s.ovn.southbound.running():
		s.ovn.StartSouthbound()
	default:
		s.Fatal("usage: ovn start, and then in turn, ovn stop-southbound | start-southbound")
	}
}
