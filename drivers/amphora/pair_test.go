package amphora_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// roles waits until one amphora has the VIP and the other stands by, and returns their namespaces.
func (s *site) roles() (active, standby string) {
	s.t.Helper()
	lab.Eventually(s.t, "one active amphora and one standby", func() error {
		byStatus := map[model.State]string{}
		amphorae := s.status().Amphorae
		for _, a := range amphorae {
			byStatus[a.Status] = a.Namespace
		}
		if active, standby = byStatus[model.Active], byStatus[model.Standby]; active == "" || standby == "" {
			return fmt.Errorf("they are %+v", amphorae)
		}
		return nil
	})
	return active, standby
}

func (s *site) awaitVIP(namespace string) {
	s.t.Helper()
	lab.Eventually(s.t, namespace+" to have the VIP", func() error {
		if addresses := lab.Sh(s.t, "ip -n "+namespace+" -brief address"); !strings.Contains(addresses, vip+"/24") {
			return fmt.Errorf("it has %s", addresses)
		}
		return nil
	})
	s.awaitAnswer()
}

// No agent runs here: a pair takes over by itself.
func TestTakeover(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := newSite(t)
	w := web{pair: true}
	s.declare(w, "--wait", patience.String())
	first, second := s.roles()
	s.plumbline("reconcile", "-f", s.file, "--dry-run") // keepalived's VIP is no drift

	t.Log("HAProxy dies")
	lab.Signal(t, syscall.SIGKILL, first, "haproxy")
	s.awaitVIP(second)
	s.declare(w)

	t.Log("the VIP is deleted")
	active, _ := s.roles()
	lab.Sh(t, "ip -n "+active+" address flush dev vip to "+vip+"/32")
	active, standby := s.roles()
	s.awaitAnswer()

	t.Log("a whole amphora dies")
	lab.Sh(t, fmt.Sprintf("ip -n %s link del vip; kill -9 $(ip netns pids %[1]s) || true; ip netns del %[1]s", active))
	s.awaitVIP(standby)
	s.declare(w)
	s.roles()
	s.awaitAnswer()
}
