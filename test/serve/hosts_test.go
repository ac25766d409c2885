package serve_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestBadCommandsOfHostsAreRefused(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	s := serve.NewBridgedSite(t)
	s.Write("vpns.yaml", "version: 1\nvpns: {a: {}}\n")
	s.Write("short.token", "plumbline-join.lb1."+serve.Password)
	s.Write("ca.conf", "[certificates]\nca_private_key = "+serve.Password+"\n")
	const controller, host = "serve --auth none -f subnets.yaml ", "run --controller 127.0.0.1:9443 "
	for command, want := range map[string]string{
		controller + "--listen-hosts :9443":                                "at which other machines reach this one",
		controller + "--listen-hosts 0.0.0.0:9443":                         "at which other machines reach this one",
		controller + "--listen-hosts 10.1.0.12:9443":                       "--listen-hosts: listen tcp",
		controller + "--listen-hosts 127.0.0.1:9443 --config-file ca.conf": "ca.conf:2: [certificates] ca_private_key: no such file",
		"run --controller 127.0.0.1":                                       "expected addresses such as",
		"run -f subnets.yaml --token-file a":                               "--token-file goes with --controller",
		host:                                                               "this host has not joined yet",
		host + "--adopt":                                                   "cannot be used with --controller",
		host + "-f vpns.yaml":                                              "vpns.yaml:2:1: vpns: is not for a host",
		host + "--token-file " + serve.Password:                            "--token-file: no such file",
		host + "--token-file plumbline-join." + serve.Password:             "takes the name of a file",
		host + "--token-file short.token":                                  "short.token: expected just the one line",
		"host invite lb1":                                                  "store.db: no such file or directory: run this on a controller",
		"host invite a/b":                                                  "a host's name is",
		"host drain":                                                       "accepts 1 arg",
		"host evict lb1":                                                   "unknown command",
	} {
		if out, status := s.Plumbline(strings.Fields(command)...); status != 1 || !strings.Contains(out, want) || strings.Contains(out, serve.Password) {
			t.Errorf("%s: status %d: %s\nwant %s", command, status, out, want)
		}
	}
	if _, err := os.Stat("/var/lib/plumbline"); err == nil {
		t.Error("one of them left something")
	}
}

func TestHostFromInvitationToRemoval(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	s.Flags = []string{"--config-file", s.Write("patient.conf", "[health_manager]\nheartbeat_timeout = 120\n")}
	c := s.Serve("9876", "--no-agent", "--listen-hosts", "10.1.0.11:9443")
	s.Says(0, "plumbline-join.lb1.", "host", "invite", "lb1")
	s.Says(1, "--ttl must be", "host", "invite", "lb1", "--ttl", "0")
	s.Says(1, "has no host lb2", "host", "drain", "lb2")
	token := s.Stdout("host", "invite", "lb1", "--zone", "east")
	s.Says(0, "lb1   east  invited  0         token until", "host", "list")

	agent := s.NewDaemon(nil, "lb1", "run", "--controller", "127.0.0.1:9444,10.1.0.11:9443", "--token-file", s.Write("token", token))
	agent.Launch()
	s.Says(0, "lb1   east  alive  0         certificate until", "host", "list")
	s.Says(0, `"liveness": "alive"`, "host", "list", "-o", "json")
	lb := c.Create(serve.Web(serve.LANMember))
	s.AwaitAnswer(lb.URL(), "10.1.0.11")
	s.Says(1, "the order stands, but lb1 still has 1 amphora", "host", "drain", "lb1", "--wait", "10ms")
	s.Says(0, "takes amphorae again", "host", "undrain", "lb1")
	s.Says(0, "The key is replaced", "host", "rotate-key")

	t.Log("a clone is turned away")
	machine := lab.NewMachine(t, "clone")
	machine.Plug("lan", "eth0")
	machine.Sh(t, "ip address add 10.1.0.12/16 dev eth0; mkdir -p /var/lib/plumbline/api")
	lab.Sh(t, "cp /var/lib/plumbline/api/identity "+machine.Path("/var/lib/plumbline/api/"))
	clone := s.NewDaemon(machine, "clone", "run", "--controller", "10.1.0.11:9443")
	clone.Launch()
	s.Eventually("the complaint of one of them", func() error {
		if log := clone.Logged() + agent.Logged(); !strings.Contains(log, "another machine is calling as host lb1") {
			return errors.New(log)
		}
		return nil
	})
	clone.Stop()

	t.Log("a removed host says why it hears nobody, and goes on serving")
	s.Says(0, "warning: lb1 had 1 amphora", "host", "remove", "lb1")
	s.Says(0, "! unknown host: the last good state is kept: no leader answers: 127.0.0.1:9444: connect: connection refused; 10.1.0.11:9443: the certificate of lb1 has been revoked", "status")
	s.AwaitAnswer(lb.URL(), "10.1.0.11")
	agent.Stop()
	c.Stop()
	secret := strings.TrimSpace(token[strings.LastIndex(token, ".")+1:])
	if kept := agent.Logged() + c.Logged() + lab.Sh(t, "cat /var/lib/plumbline/api/*"); strings.Contains(kept, secret) {
		t.Error("the token is in a log, the store or the identity")
	}
	s.Stdout("destroy", "--instance", "api")
	if _, err := os.Stat("/run/plumbline/api"); err == nil {
		t.Errorf("destroy has left %s", lab.Sh(t, "ls -R /run/plumbline/api"))
	}
}
