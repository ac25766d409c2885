//go:build acceptance

package amphora_test

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

// What is here takes long, or would fail on a machine so busy that VRRP's
// advertisements come late, which moves the VIP as it should.

func TestAcceptanceOnDebian13(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"changes": TestFiftyChangesUnderLoad, "health": TestHealthAndCountsOutlastReloads,
		"persistence": TestAcceptancePersistenceOutlastsAReload, "takeover": TestTakeover,
	} {
		t.Run(name, func(t *testing.T) {
			if lab.Isolate(t) {
				lab.UseDebian13(t)
				lab.Shows(t, "haproxy -v", "version 3.0")
				test(t)
			}
		})
	}
}

func TestAcceptancePersistenceOutlastsAReload(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	w := web{pool: "session_persistence: {type: SOURCE_IP}"}
	s.declare(w)
	s.mustAsk("10.1.0.11") // so that the next client's member is not the one that a new worker begins with
	chosen := s.mustAsk("10.1.0.12")
	w.pool += "\n        " + steadyMonitor
	s.declare(w)
	awaitOneWorker(t) // The old one has then handed over its table.
	if got := s.mustAsk("10.1.0.12"); got != chosen {
		t.Fatalf("the client went from %s to %s", chosen, got)
	}
}

func TestAcceptanceScripts(t *testing.T) { lab.Scripts(t, "testdata/acceptance") }

func TestAcceptanceAPairChangesWithoutATakeover(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := changeUnderLoad(t, web{pair: true, pool: steadyMonitor}, 50)
	active, standby := s.roles()
	if log := s.vrrpLog(active) + s.vrrpLog(standby); strings.Count(log, "Entering MASTER") != 1 {
		t.Errorf("the VIP has moved:\n%s", log)
	}
}

func TestAcceptanceTheRebuiltAmphoraStandsByAndLearnsTheTables(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := newSite(t)
	w := web{pair: true, pool: "session_persistence: {type: SOURCE_IP}"}
	s.declare(w, "--wait", patience.String())
	preferred, other := s.roles()
	if preferred != "amphora-web-1" {
		t.Fatalf("%s began with the VIP", preferred)
	}
	if conn, err := net.DialTimeout("tcp", "10.1.0.101:1025", time.Second); err == nil {
		t.Errorf("%s may write to the tables", conn.LocalAddr())
	}
	s.mustAsk("10.1.0.11") // so that the next client's member is not the one that a new worker begins with
	chosen := s.mustAsk("10.1.0.12")

	for _, turn := range [][2]string{{preferred, other}, {other, preferred}} {
		failing, taking := turn[0], turn[1]
		s.awaitTable(taking, "10.1.0.12")
		lab.Sh(t, fmt.Sprintf("ip -n %s link del vip; kill -9 $(ip netns pids %[1]s) || true; ip netns del %[1]s", failing))
		s.awaitVIP(taking)
		if got := s.mustAsk("10.1.0.12"); got != chosen {
			t.Fatalf("on %s the client went from %s to %s", taking, chosen, got)
		}
		backups := strings.Count(s.vrrpLog(failing), "Entering BACKUP")
		s.declare(w)
		s.awaitLog(failing, "Entering BACKUP", backups+1)
		time.Sleep(3 * time.Second) // four times as long as it would need to take the VIP back
		if active, _ := s.roles(); active != taking {
			t.Fatalf("%s has taken the VIP back", active)
		}
	}
}

func (s *site) awaitTable(namespace, key string) {
	s.t.Helper()
	lab.Eventually(s.t, namespace+" to learn of "+key, func() error {
		table := lab.Sh(s.t, "ip netns exec "+namespace+` bash -c 'exec 3<>/dev/tcp/127.0.0.1/1024; echo show table >&3; cat <&3'`)
		if !strings.Contains(table, "used:2") && !strings.Contains(table, "used:3") {
			return fmt.Errorf("its tables are %s", table)
		}
		return nil
	})
}

func TestAcceptanceAFrozenHAProxyLosesTheVIP(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := newSite(t)
	s.declare(web{pair: true}, "--wait", patience.String())
	active, standby := s.roles()
	lab.Signal(t, syscall.SIGSTOP, active, "haproxy")
	s.awaitVIP(standby)
	s.declare(web{pair: true})
	s.roles()
}

func TestAcceptanceOldWorkersAreBounded(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	const kept, changes = 64, 66
	s := newSite(t)
	var w web
	s.declare(w)
	var downloads []func() error
	for range changes {
		downloads = append(downloads, s.download())
		w.weight++
		s.declare(w)
	}
	lab.Eventually(t, "the oldest workers to end", func() error {
		if got := len(lab.Processes("amphora-web-1", "haproxy")); got != kept+2 {
			return fmt.Errorf("there are %d processes", got)
		}
		return nil
	})
	if got := s.status().Listeners["http"].Stats; got.ActiveConnections != kept || got.TotalConnections != changes {
		t.Errorf("the statistics are %+v", got)
	}
	s.finishDownloads()
	for i, outcome := range downloads {
		if err := outcome(); (err != nil) != (i < changes-kept) {
			t.Errorf("download %d ended with %v", i, err)
		}
	}
}

// awaitLog waits until the keepalived of a namespace has logged a text so many times.
func (s *site) awaitLog(namespace, text string, times int) {
	s.t.Helper()
	lab.Eventually(s.t, "keepalived to log "+text, func() error {
		if log := s.vrrpLog(namespace); strings.Count(log, text) < times {
			return fmt.Errorf("its log is:\n%s", log)
		}
		return nil
	})
}

func (s *site) vrrpLog(namespace string) string {
	return lab.Sh(s.t, "cat /run/plumbline/default/scopes/loadbalancer:web/logs/keepalived-"+namespace[len(namespace)-1:]+".log")
}
