//go:build acceptance

package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/fleet"
)

// footprint is what a leak would make grow.
type footprint struct {
	descriptors, threads, mounts, processes int
	megabytes                               float64
}

// Ten minutes of edits, drift and kills on 50 gateways leave the daemon no
// larger than the first minute did, and cost an untouched tunnel no packet.
func TestAcceptanceSoak(t *testing.T) {
	if !isolateSite(t) {
		return
	}
	s, r := newSite(t, 50), rand.New(rand.NewPCG(1, 1))
	s.start()
	s.fleet.AwaitTraffic(t)

	var pings strings.Builder
	bystander := fleet.Gateway(0)
	ping := exec.Command("nsenter", "--net=/run/netns/"+bystander.Netns(), "ping", "-nq", "-i", "0.05", "-c", "12000", "-W", "5", bystander.Peer().Inner(false))
	ping.Stdout = &pings
	s.must(ping.Start())

	blows := s.batter(r, time.Minute)
	early := s.footprintAtRest()
	blows += s.batter(r, 9*time.Minute)
	late := s.footprintAtRest()
	s.must(ping.Wait())
	t.Logf("%d blows, %d repairs; after one minute %+v, after ten %+v", blows, s.logged("msg=repaired"), early, late)

	if !regexp.MustCompile(`12000 packets transmitted, 12000 received`).MatchString(pings.String()) {
		t.Errorf("the untouched tunnel lost packets:\n%s", &pings)
	}
	// The runtime keeps the threads that its busiest moment needed, and a pass may be under way.
	if late.descriptors > early.descriptors+8 || late.threads > early.threads+8 || late.mounts != early.mounts ||
		late.processes > early.processes || late.megabytes > early.megabytes*1.15 {
		t.Error("the daemon's footprint has grown")
	}
	s.stop()
}

// batter deals four blows a second to every pair but the first.
func (s *site) batter(r *rand.Rand, length time.Duration) (blows int) {
	end := time.Now().Add(length)
	for now := range time.Tick(250 * time.Millisecond) {
		if now.After(end) {
			break
		}
		blows++
		if pair := 1 + r.IntN(len(s.fleet)-1); r.IntN(12) == 0 {
			s.fleet[pair].Edit(r)
			s.fleet.Save(s, s.path)
		} else {
			fleet.Gateway(2*pair + r.IntN(2)).Disturb(fleet.Drifts()[r.IntN(len(fleet.Drifts()))])
		}
	}
	return blows
}

// footprintAtRest brings every pair back first, so that two readings compare.
func (s *site) footprintAtRest() footprint {
	clear(s.fleet)
	s.fleet.Save(s, s.path)
	for g := range fleet.Gateway(2 * len(s.fleet)) {
		lab.Eventually(s, "the scope", func() error { return exec.Command(lab.Binary(s), "resume", g.Name()).Run() }) // ends any back-off
	}
	lab.Eventually(s, "an empty plan", func() error { return exec.Command(lab.Binary(s), "reconcile", "-f", s.path, "--dry-run").Run() })
	s.fleet.AwaitTraffic(s)

	proc := s.process()
	descriptors, err := proc.FileDescriptorsLen()
	s.must(err)
	stat, err := proc.Stat()
	s.must(err)
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	s.must(err)
	f := footprint{descriptors: descriptors, threads: stat.NumThreads, mounts: strings.Count(string(mounts), "\n"), megabytes: s.megabytes(proc)}

	all, err := procfs.AllProcs()
	s.must(err)
	for _, other := range all {
		if comm, _ := other.Comm(); comm == "charon" { // zombies too
			f.processes++
		}
	}
	return f
}
