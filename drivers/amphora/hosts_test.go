package amphora_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// In these tests each host is an instance, and is given intent that no file can say.

func (s *site) intentOf(w web) model.LoadBalancer {
	s.t.Helper()
	s.write(w.yaml())
	read, err := file.Load(s.file, file.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	return read.Intent.LoadBalancers[0]
}

func (s *site) converge(host string, intent model.Intent) {
	s.t.Helper()
	a := agent.New(host)
	defer a.Close()
	results, err := a.Converge(s.t.Context(), intent, engine.Options{})
	if err != nil || slices.ContainsFunc(results, func(r engine.Result) bool { return len(r.Problems) > 0 }) {
		s.t.Fatalf("on %s: %v %+v", host, err, results)
	}
}

func (s *site) assign(host string, lb model.LoadBalancer) {
	s.t.Helper()
	s.converge(host, model.Intent{LoadBalancers: []model.LoadBalancer{lb.On(host)}})
}

// awaitAlone waits until a host has just one amphora, in that state, and takes its load balancer to be well.
func (s *site) awaitAlone(host, amphora string, want model.State) (status model.AmphoraStatus) {
	s.t.Helper()
	lab.Eventually(s.t, fmt.Sprint(amphora, " to be ", want), func() error {
		all, err := agent.StatusOf(s.t.Context(), []string{host})
		lb := all.LoadBalancers["web"]
		if status = lb.Amphorae[amphora]; err == nil && (len(lb.Amphorae) != 1 || status.Status != want || !lb.Well()) {
			return fmt.Errorf("%s has %+v", host, lb)
		}
		return err
	})
	return status
}

// replaced returns the next revision, with a new amphora in the first one's place.
func replaced(lb model.LoadBalancer, id, host string, base ...netip.Prefix) model.LoadBalancer {
	lb.Revision++
	lb.Amphorae = slices.Clone(lb.Amphorae)
	a := &lb.Amphorae[0]
	a.ID, a.Host, a.Since, a.Port.Addresses = id, host, lb.Revision, base
	return lb
}

func TestPairOnTwoHosts(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := newSite(t)
	lb := s.intentOf(web{pair: true, pool: "session_persistence: {type: SOURCE_IP}"})
	lb.Amphorae[0].Host, lb.Amphorae[1].Host = "a", "b"
	s.assign("a", lb)
	s.awaitAlone("a", "web-1", model.Active)
	s.assign("b", lb)
	s.awaitAlone("b", "web-2", model.Standby)

	t.Log("the master's host gives it up")
	s.converge("a", model.Intent{})
	s.awaitAlone("b", "web-2", model.Active)
	s.awaitAnswer()
	survivorsLog := func() string {
		log, _ := process.ReadLog(engine.Scope{Instance: "b", Name: model.LoadBalancerScope("web")}, process.Process{Name: "keepalived-2"})
		return string(log)
	}
	before := survivorsLog()

	t.Log("a new master joins before the survivor has heard of it, and yields once it has")
	lb = replaced(lb, "third", "a", netip.MustParsePrefix("10.1.0.103/24"))
	s.assign("a", lb)
	s.awaitAlone("a", "third", model.Active)
	s.assign("b", lb)
	s.awaitAlone("a", "third", model.Standby)
	s.awaitAlone("b", "web-2", model.Active)

	t.Log("the standby is replaced on its own host")
	lb = replaced(lb, "fourth", "a", netip.MustParsePrefix("10.1.0.104/24"))
	s.assign("b", lb)
	s.assign("a", lb)
	s.awaitAlone("a", "fourth", model.Standby)
	s.awaitAnswer()
	lab.Shows(t, "echo [$(ls /run/netns)]", "[amphora-fourth amphora-web-2]")
	if since := strings.TrimPrefix(survivorsLog(), before); !strings.Contains(since, "Reload") || strings.Contains(since, "Entering") {
		t.Errorf("the survivor has not simply kept the VIP:\n%s", since)
	}
}

func TestSingleIsReplaced(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	lb := s.intentOf(web{})
	lb.Amphorae[0].Host = "a"
	s.assign("a", lb)
	s.awaitAnswer()
	lb.Pools[0].Members[0].Weight++
	s.assign("a", lb) // A reload saves the counts.
	if stats := s.awaitAlone("a", "web-1", model.Active).Stats; stats["http"].TotalConnections == 0 {
		t.Errorf("the amphora has counted %+v", stats)
	}

	t.Log("by a spare on the same host")
	s.converge("a", model.Intent{LoadBalancers: []model.LoadBalancer{lb.On("a")}, Spares: []string{"second", "unused"}})
	lab.Sh(t, "ip -n amphora-second link set lo txqueuelen 77") // to know it by
	lb = replaced(lb, "second", "a")
	s.assign("a", lb)
	lab.Shows(t, "echo [$(ls /run/netns)]", "[amphora-second]")
	lab.Shows(t, "ip -n amphora-second link show lo", "qlen 77")
	if stats := s.awaitAlone("a", "second", model.Active).Stats; stats["http"].TotalConnections != 0 {
		t.Errorf("the replacement has inherited %+v", stats)
	}
	s.awaitAnswer()

	t.Log("on another host, while the old one lingers")
	mac := func(amphora string) string {
		return strings.Fields(lab.Sh(t, "ip -brief -n amphora-"+amphora+" link show vip"))[2]
	}
	mislead := "ip neighbour replace " + vip + " dev lan nud reachable lladdr " + mac("second")
	lab.Sh(t, "sysctl -qw net.ipv4.neigh.lan.base_reachable_time_ms=3600000 net.ipv4.neigh.lan.locktime=0")
	lb = replaced(lb, "third", "b")
	a := agent.New("b")
	defer a.Close()
	for _, lb.VIP.Contested = range []bool{true, true, false} {
		lab.Sh(t, mislead)
		results, err := a.Converge(t.Context(), model.Intent{LoadBalancers: []model.LoadBalancer{lb.On("b")}}, engine.Options{})
		if err != nil {
			t.Fatal(err)
		} else if again := results[0].Tend(t.Context()); again > 0 != lb.VIP.Contested {
			t.Errorf("contested: %t, and the next announcement is in %s", lb.VIP.Contested, again)
		}
		lab.Eventually(t, "the client to know the new amphora", func() error {
			if known := lab.Sh(t, "ip neighbour show "+vip); !strings.Contains(known, mac("third")) {
				return fmt.Errorf("it has %s", known)
			}
			return nil
		})
	}
}
