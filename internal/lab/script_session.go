package lab

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// session holds what one script has started or recorded. It is also the
// testing.TB of those things, so that their failures name the script's line.
type session struct {
	testing.TB
	script *testscript.TestScript

	agents    map[string]*agent
	flows     map[string]*flow
	captures  map[string]*Capture
	peers     map[string]*Peer
	snapshots map[string]string
	stamps    map[string]string
	ovs       *OVS
	ovn       *OVN
	cloud     recordedCloud
}

func newSession(t testing.TB) *session {
	return &session{
		TB:        t,
		agents:    map[string]*agent{},
		flows:     map[string]*flow{},
		captures:  map[string]*Capture{},
		peers:     map[string]*Peer{},
		snapshots: map[string]string{},
		stamps:    map[string]string{},
	}
}

func (s *session) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *session) Fatalf(format string, args ...any) { s.script.Fatalf(format, args...) }

type scriptCommand = func(script *testscript.TestScript, negated bool, args []string)

func (s *session) commands() map[string]scriptCommand {
	negatable := func(run func(negated bool, args []string)) scriptCommand {
		return func(script *testscript.TestScript, negated bool, args []string) {
			s.script = script
			run(negated, args)
		}
	}
	plain := func(run func(args []string)) scriptCommand {
		return negatable(func(negated bool, args []string) {
			s.refuse(negated)
			run(args)
		})
	}
	return map[string]scriptCommand{
		"plumbline":  negatable(func(negated bool, args []string) { s.exec(negated, append([]string{"plumbline"}, args...)) }),
		"eventually": negatable(s.eventually),
		"peer":       negatable(s.peer),
		"status":     plain(s.status),
		"agent":      plain(s.agent),
		"flow":       plain(s.flow),
		"capture":    plain(s.capture),
		"ovs":        plain(s.openVSwitch),
		"ovn":        plain(s.openVirtualNetwork),
		"neutron":    plain(s.neutron),
		"rabbitmq":   plain(s.rabbitMQ),
		"mariadb":    plain(s.mariaDB),
		"signal":     plain(s.signal),
		"snapshot":   plain(func(args []string) { s.snapshots[s.name(args)] = Snapshot(s) }),
		"unchanged":  plain(func(args []string) { Same(s, lookUp(s, "snapshot", s.snapshots, s.name(args)), Snapshot(s)) }),
		"stamp":      plain(func(args []string) { s.stamps[s.name(args)] = Stamp(s) }),
		"untouched":  plain(func(args []string) { Same(s, lookUp(s, "stamp", s.stamps, s.name(args)), Stamp(s)) }),
	}
}

func (s *session) capture(args []string) {
	is := func(verb string, length int) bool { return len(args) == length && args[0] == verb }
	started := func() *Capture { return lookUp(s, "capture", s.captures, args[1]) }
	switch {
	case is("start", 3):
		s.captures[args[1]] = StartCapture(s, netns.Host, args[2])
	case is("start", 5) && args[2] == "-n":
		s.captures[args[1]] = StartCapture(s, unlabel(args[3]), args[4])
	case is("sealed", 2):
		started().Sealed()
	case is("sealed", 3) && args[2] == "-some":
		started().Tunnelled()
	case is("clear", 2):
		started().Clear()
	default:
		s.Fatal("usage: capture start NAME [-n NETNS] IFACE | sealed NAME [-some] | clear NAME")
	}
}

func (s *session) peer(negated bool, args []string) {
	if len(args) > 2 && args[0] == "swanctl" {
		s.exec(negated, append([]string{"peer"}, args...))
		return
	}
	s.refuse(negated)
	switch {
	case len(args) > 2 && args[0] == "start":
		if peer := s.peers[args[1]]; peer != nil && peer.running() {
			s.Fatalf("a peer already runs in %s", args[1])
		}
		s.peers[args[1]] = StartPeer(s, unlabel(args[1]), s.script.MkAbs(args[2]), args[3:]...)
	case len(args) == 2 && args[0] == "stop":
		lookUp(s, "peer", s.peers, args[1]).Stop()
	case len(args) == 2 && args[0] == "kill":
		lookUp(s, "peer", s.peers, args[1]).Kill()
	default:
		s.Fatal("usage: peer start NETNS SWANCTL_CONF [SETTING...] | stop NETNS | kill NETNS | swanctl NETNS ARG...")
	}
}

func (s *session) openVSwitch(args []string) {
	running := s.ovs != nil && s.ovs.server.running()
	switch verb := s.name(args); {
	case verb == "start" && s.ovs == nil:
		s.ovs = StartOVS(s)
	case verb == "start" && !running:
		s.ovs.Start()
	case verb == "stop" && running:
		s.ovs.Stop()
	case verb == "restart" && running:
		s.ovs.Restart()
	default:
		s.Fatal("usage: ovs start, and while it runs, ovs stop | restart")
	}
}

func (s *session) signal(args []string) {
	if len(args) != 3 || unix.SignalNum("SIG"+args[0]) == 0 {
		s.Fatal("usage: signal KILL|TERM|STOP|... NETNS COMM")
	}
	Signal(s, unix.SignalNum("SIG"+args[0]), unlabel(args[1]), args[2])
}

func (s *session) name(args []string) string {
	if len(args) != 1 {
		s.Fatal("this command takes one argument")
	}
	return args[0]
}

func (s *session) refuse(negated bool) {
	if negated {
		s.Fatal("this command cannot be negated")
	}
}

func lookUp[T any](t testing.TB, kind string, known map[string]T, name string) T {
	value, ok := known[name]
	if !ok {
		t.Fatalf("there is no %s %s", kind, name)
	}
	return value
}
