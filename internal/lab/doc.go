// Package lab runs tests against the real kernel and real daemons without
// touching the machine.
//
// A lab is a set of network, mount, PID and UTS namespaces with no uplink, and
// an empty /run and /var/lib (so neither can hold the repository or $TMPDIR).
// All that runs in it ends with it. [Main] puts a package's tests in one,
// [Isolate] gives a test its own, and [Guest] moves a test under Debian's kernel
// for what the running one lacks. Where no lab can be made, tests skip.
//
// # Scripts
//
// [Scripts] runs testscript files, each in a lab of its own, with plumbline on
// PATH and $EXAMPLES naming the repository's examples. They have testscript's
// commands and those below. NETNS may be "host", the lab's own namespace. CMD is
// a program, or "peer swanctl NETNS"; its output stays for stdout and stderr.
//
//	[!] plumbline ARG...
//		Short for exec plumbline.
//	status N CMD...
//		CMD must exit with status N.
//	eventually [!] [-stdout REGEXP] CMD...
//		Repeats CMD until it succeeds or, with -stdout, until its output matches
//		whatever its status. With ! it waits for the opposite. See [Eventually].
//	agent [-as NAME] start ARG...
//		Starts plumbline run and waits until it is ready. Its debug log goes to
//		NAME.log and its notices for systemd to NAME.notices; NAME is "agent".
//	agent [-as NAME] stop | kill | signal SIG
//		After stop it must exit with status 0.
//	agent [-as NAME] idle | says REGEXP
//		Waits for a new line that matches, and then for a lull in its passes. What
//		it has logged since the last such command, debug lines aside, is stdout.
//	flow start NAME FROM_NETNS TO_NETNS ADDRESS, flow lossless NAME
//		Sends 100 datagrams a second, and demands that each was echoed.
//	capture start NAME [-n NETNS] IFACE
//		Watches an interface; a NAME used before starts afresh. See [StartCapture].
//	capture sealed NAME [-some]
//		Nothing has passed in clear and, with -some, some ESP or AH has.
//	capture clear NAME
//		Something has passed in clear.
//	peer start NETNS SWANCTL_CONF [SETTING...]
//		Starts a hand-configured charon. Each SETTING is a line for the charon
//		section of its strongswan.conf. See [StartPeer].
//	peer stop NETNS, peer kill NETNS
//		Ends it politely, or as a crash would.
//	[!] peer swanctl NETNS ARG...
//		To reconfigure a peer, cp over its file and pass --load-all.
//	ovs start, ovs stop, ovs restart
//		Open vSwitch, whose database outlasts a stop. See [StartOVS].
//	ovn start, ovn stop-southbound, ovn start-southbound
//		OVN on that switch, which it starts if need be. The chassis is lab-chassis
//		on the host lab; ovn-nbctl and ovn-sbctl need no flags. See [StartOVN].
//	neutron load
//		Copies the recordings of a real Neutron into neutron/, and makes their routers
//		and ports in OVN, if that runs. $CONNECTION_NAME is an id; so are $SERVICE_NAME
//		and that service's $ROUTER_NAME, whose gateway is at $ADDRESS_NAME.
//	rabbitmq start | stop, mariadb start | stop
//		The database has the recorded tables, and the account reader:db-password.
//	neutron serve | stop, neutron send MESSAGE ROUTER [TIMES]
//		Replays the RPC server. A reply whose file is missing is a failure. It lists
//		methods in neutron/calls and keeps neutron/status/ID; it holds its answers
//		while neutron/hold exists, and leaves out a router for neutron/without-ROUTER.
//	snapshot NAME, unchanged NAME
//		Records the lab's state, and demands an equal one. See [Snapshot].
//	stamp NAME, untouched NAME
//		The same, and nothing was written in between. See [Stamp].
//	signal SIG NETNS COMM
//		Signals processes by command name; SIG is KILL, STOP and so on. See [Signal].
//
// The condition [kernel-esp] holds if the kernel has ESP. After [UseLibreswan] so
// do [libreswan] and one of [libreswan4] and [libreswan5], and $IKED is pluto
// instead of charon. A failed script prints its last section and the end of every
// peer's and gateway's log.
//
// # Environment
//
//	PLUMBLINE_LAB=required      fail, rather than skip, for want of something
//	PLUMBLINE_BINARY=/PATH      test this program instead of building one
//	PLUMBLINE_LAB_TRANSCRIPT=1  log every section of a script
package lab
