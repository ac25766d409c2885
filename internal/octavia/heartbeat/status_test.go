package heartbeat

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/plumbline/plumbline/state/model"
)

// sampleStatus has random ids and every status, and so compresses as badly as any.
func sampleStatus(listeners, pools, membersEach int) model.LoadBalancerStatus {
	dice := rand.NewChaCha8([32]byte{})
	id := func() string { return uuid.Must(uuid.NewRandomFromReader(dice)).String() }
	all := []model.OperatingStatus{"ERROR", "ONLINE", "OFFLINE", "DEGRADED", "DRAINING", "NO_MONITOR"}
	status := model.LoadBalancerStatus{OperatingStatus: "DEGRADED", Listeners: map[string]model.ListenerStatus{}, Pools: map[string]model.PoolStatus{}}
	for i := range listeners {
		status.Listeners[id()] = model.ListenerStatus{OperatingStatus: all[i%4]}
	}
	for i := range pools {
		pool := model.PoolStatus{OperatingStatus: all[i%4], Members: map[string]model.MemberStatus{}}
		for j := range membersEach {
			member := all[j%6]
			if member == "DEGRADED" || member == "ERROR" && pool.OperatingStatus == "ONLINE" {
				member = "ONLINE"
			}
			pool.Members[id()] = model.MemberStatus{OperatingStatus: member}
		}
		status.Pools[id()] = pool
	}
	return status
}

func TestTheLargestLoadBalancerTravelsInWholePackets(t *testing.T) {
	const room = 1280 - 40 - 8 // IPv6's least MTU, less the headers
	for _, size := range [][3]int{{0, 0, 0}, {1, 1, 3}, {100, 200, 25}, {100, 1, 5000}, {0, 200, 1}} {
		status, counters := sampleStatus(size[0], size[1], size[2]), map[string]model.Statistics{}
		dice := rand.New(rand.NewPCG(1, 2))
		for id := range status.Listeners {
			counters[id] = model.Statistics{ActiveConnections: dice.Uint64N(1e6), TotalConnections: dice.Uint64(), BytesIn: dice.Uint64(), BytesOut: dice.Uint64(), RequestErrors: dice.Uint64()}
		}
		var p Picture
		parts, longest := split(Reading{Revision: 1e6, Boot: uuid.Nil.String(), State: model.Active, OperatingStatus: status.OperatingStatus}, status, counters), 0
		for _, i := range dice.Perm(len(parts)) {
			if p.Whole() {
				t.Fatalf("%v: it is whole without part %d", size, i)
			}
			parts[i].ID, parts[i].Seq = fmt.Sprintf("%x", sha256.Sum256(nil)), dice.Uint64() // as long as two UUIDs
			datagram := encode(t, sealedKey, parts[i])
			beat, err := sealedKey.Decode(datagram)
			must(t, err)
			p.Add(beat)
			longest = max(longest, len(datagram))
		}
		t.Logf("%v: %d datagrams of at most %d bytes", size, len(parts), longest)
		if !p.Whole() || longest > room {
			t.Errorf("%v: whole %t, with a datagram of %d bytes", size, p.Whole(), longest)
		}
		if diff := cmp.Diff(status, p.Status()) + cmp.Diff(counters, p.Counters()); diff != "" {
			t.Errorf("%v: %s", size, diff)
		}
	}
}

func TestAPictureStaysBounded(t *testing.T) {
	var p Picture
	for i := range 2 * mostObjects {
		beat := sampleBeat()
		beat.Pools["pool"].Members[fmt.Sprint(i)] = "UP"
		p.Add(beat)
		if kept := len(p.pools["pool"].Members); kept > mostObjects+2 {
			t.Fatalf("it keeps %d members", kept)
		}
	}
}
