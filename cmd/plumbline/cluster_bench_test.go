//go:build bench

package main

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestBenchFailover times a guest's traffic from the death of its gateway's host,
// with default settings. The guests' own host takes no routers, and stays.
func TestBenchFailover(t *testing.T) {
	addClusterHelpers(t)
	binary := lab.Binary(t)
	if !lab.Isolate(t) {
		return
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Chdir(dir)
	if err := os.Symlink(binary, "plumbline"); err != nil {
		t.Fatal(err)
	}
	await := func(condition string) {
		t.Helper()
		lab.Sh(t, "timeout 60 sh -c 'until "+condition+"; do sleep 0.2; done' >/dev/null 2>&1")
	}
	lab.Sh(t, "central start; chassis start hv1 hv2 hv3; tenants 2; declare-vpns cluster.yaml 0; chassis run hv1 hv2 hv3")
	lab.StartPeer(t, "remote", "remote.conf")
	await("on hv3 plumbline drain")
	lab.Sh(t, "declare-vpns cluster.yaml 1")

	var times []time.Duration
	for i := range 9 {
		victim := []string{"hv1", "hv2"}[i%2]
		await(`on hv3 plumbline status | grep -c -e "  alive  " -e "^router/lr1  ACTIVE  on ` + victim + `" | grep -qx 4`)
		await("nb --wait=hv sync && ip netns exec vm1 ping -c 1 -W 1 10.2.0.1")
		time.Sleep(3*time.Second + time.Duration(i)*time.Second/9) // to spread the deaths over a heartbeat

		began := time.Now()
		lab.Sh(t, "chassis kill "+victim+"; ip netns exec vm1 ping -q -c 1 -i 0.05 -w 60 10.2.0.1")
		times = append(times, time.Since(began).Round(10*time.Millisecond))
		lab.Sh(t, "chassis start "+victim+"; chassis run "+victim)
	}
	slices.Sort(times)
	if t.Logf("from a host's death to traffic: %v", times); times[len(times)-1] >= 10*time.Second {
		t.Error("the target is under 10 s")
	}
}
