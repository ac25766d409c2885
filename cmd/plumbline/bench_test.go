//go:build bench

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/fleet"
	"github.com/plumbline/plumbline/internal/netns"
)

// TestBenchFleet measures each size beside a bare script that starts and loads
// the same charons. Two gateways are the least that can carry traffic.
func TestBenchFleet(t *testing.T) {
	for _, size := range []struct{ gateways, repeats int }{{2, 9}, {10, 5}, {100, 3}, {1000, 1}} {
		t.Run(fmt.Sprint(size.gateways), func(t *testing.T) {
			if isolateSite(t) {
				measure(newSite(t, size.gateways), size.repeats)
			}
		})
	}
}

func measure(s *site, repeats int) {
	var bares, oneShots, audits, daemons []time.Duration
	for i := range repeats {
		bares = append(bares, s.bare())

		oneShots = append(oneShots, s.plumbline("reconcile", "-f", s.path, "--wait", "5m"))
		s.fleet.AwaitTraffic(s)
		lab.AwaitQuiet(s)
		audits = append(audits, s.plumbline("reconcile", "-f", s.path, "--dry-run"))
		s.destroy()

		began := time.Now()
		s.start()
		s.until(5*time.Minute, func() bool { return s.tunnelsUp() })
		daemons = append(daemons, time.Since(began))
		s.fleet.AwaitTraffic(s)
		if i < repeats-1 {
			s.stop()
			s.destroy()
		}
	}
	bare := percentile(bares, 50)
	s.figure("bare script", "%v", bare)
	for _, m := range []struct {
		name  string
		times []time.Duration
	}{{"cold start, reconcile", oneShots}, {"cold start, run", daemons}, {"audit", audits}} {
		s.figure(m.name, "%v, %.2f of the bare script", percentile(m.times, 50), float64(percentile(m.times, 50))/float64(bare))
	}
	if len(s.fleet) > 1 {
		s.measureRest()
		s.measureRepairs()
		s.measureEdits()
	}
	s.stop()
}

func (s *site) figure(name, format string, args ...any) {
	fmt.Printf("%4d gateways  %-24s %s\n", 2*len(s.fleet), name, fmt.Sprintf(format, args...))
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*p+99)/100-1].Round(time.Millisecond)
}

// until polls often, so that a time taken around it is fine enough.
func (s *site) until(timeout time.Duration, done func() bool) {
	s.Helper()
	for began := time.Now(); !done(); time.Sleep(max(time.Millisecond, time.Since(began)/100)) {
		if time.Since(began) > timeout {
			s.Fatalf("still waiting after %s", timeout)
		}
	}
}

// tunnelsUp asks the gateways' own logs, as the bare script does.
func (s *site) tunnelsUp() bool {
	for g := fleet.Gateway(2*len(s.fleet) - 2); g >= 0; g -= 2 {
		log, _ := os.ReadFile("/run/plumbline/default/scopes/vpn:" + g.Name() + "/files/charon.log")
		if !strings.Contains(string(log), "established with SPIs") {
			return false
		}
	}
	return true
}

func (s *site) destroy() {
	s.plumbline("destroy")
	lab.AwaitQuiet(s)
}

func (s *site) bare() time.Duration {
	plugins := "kernel-libipsec kernel-netlink"
	if lab.KernelESP() {
		plugins = "kernel-netlink"
	}
	var pairs strings.Builder
	for g := range fleet.Gateway(2 * len(s.fleet)) {
		fmt.Fprintf(&pairs, "%s %s %s %s%c", g.Netns(), g.Outer(), g.Inner(false), g.Prefix(false), " \n"[g%2])
	}
	script := exec.Command("bash", "testdata/bench/bare.sh", plugins)
	script.Stdin, script.Stderr = strings.NewReader(pairs.String()), os.Stderr

	lab.AwaitQuiet(s)
	began := time.Now()
	s.must(script.Run())
	took := time.Since(began)

	s.fleet.AwaitTraffic(s)
	for _, charon := range s.charons() {
		s.must(syscall.Kill(charon.PID, syscall.SIGKILL))
	}
	lab.Sh(s, "ip -all netns delete; ip link del wan; rm -r /run/bare")
	s.until(5*time.Minute, func() bool { return len(s.charons()) == 0 && !strings.Contains(lab.Sh(s, "ip -br link"), "v-") })
	lab.AwaitQuiet(s)
	return took
}

func (s *site) charons() []procfs.Proc {
	all, err := procfs.AllProcs()
	s.must(err)
	return slices.DeleteFunc(all, func(p procfs.Proc) bool {
		comm, _ := p.Comm()
		return comm != "charon"
	})
}

// measureRest watches one whole resync period, counting the programs that the daemon runs.
func (s *site) measureRest() {
	cpu := func() time.Duration {
		stat, err := s.process().Stat()
		s.must(err)
		return time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * 10 * time.Millisecond
	}
	lab.AwaitQuiet(s)
	before := cpu()
	time.Sleep(time.Minute)
	s.figure("idle CPU", "%.2f%% of a core", 100*float64(cpu()-before)/float64(time.Minute))

	total := 0.0
	for _, charon := range s.charons() {
		total += s.megabytes(charon)
	}
	s.figure("memory (PSS)", "%.0f MB the agent, %.2f MB a charon", s.megabytes(s.process()), total/float64(2*len(s.fleet)))
	began := time.Now()
	_, err := s.get("/metrics")
	s.must(err)
	s.figure("scrape", "%v", time.Since(began).Round(time.Millisecond))
}

// measureRepairs stays within each scope's spared repairs.
func (s *site) measureRepairs() {
	var routes, kills []time.Duration
	for i := range 20 {
		g := fleet.Gateway(i * 37 % (2 * len(s.fleet)))
		listRoutes := func(h *netlink.Handle) []netlink.Route {
			found, _ := h.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: 5220}, netlink.RT_FILTER_TABLE)
			return found
		}
		s.must(netns.Netlink(g.Netns(), func(h *netlink.Handle) error {
			route, began := listRoutes(h)[0], time.Now()
			err := h.RouteDel(&route)
			for len(listRoutes(h)) == 0 && time.Since(began) < time.Minute {
				time.Sleep(time.Millisecond)
			}
			routes = append(routes, time.Since(began))
			return err
		}))
		lab.AwaitQuiet(s)

		pid := lab.Processes(g.Netns(), "charon")[0]
		began := time.Now()
		s.must(syscall.Kill(pid, syscall.SIGKILL))
		s.until(time.Minute, func() bool { return syscall.Kill(pid, 0) != nil })
		s.until(time.Minute, func() bool { return s.fleet.Ping(g, "0.02") == nil })
		kills = append(kills, time.Since(began))
		lab.AwaitQuiet(s)
	}
	s.figure("route deleted, to back", "median %v, 95th percentile %v", percentile(routes, 50), percentile(routes, 95))
	s.figure("charon killed, to traffic", "median %v, 95th percentile %v", percentile(kills, 50), percentile(kills, 95))
}

// measureEdits moves a tunnel to prefixes that it has never carried.
func (s *site) measureEdits() {
	var edits []time.Duration
	for pair := range 5 {
		s.fleet[pair].SecondPrefix = true
		s.fleet.Save(s, s.path)
		began := time.Now()
		s.until(time.Minute, func() bool { return s.fleet.Ping(fleet.Gateway(2*pair), "0.02") == nil })
		edits = append(edits, time.Since(began))
		lab.AwaitQuiet(s)
	}
	s.figure("edit, to traffic", "median %v, slowest %v", percentile(edits, 50), percentile(edits, 100))
}
