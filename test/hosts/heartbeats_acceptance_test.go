//go:build acceptance

package hosts_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/secret"
)

// overheard has hosts send each beat to the lab too, as one who listens on the wire would have it.
const overheard = "[health_manager]\ncontroller_ip_port_list = 172.16.0.101:5555,172.16.0.102:5555," + labAddress + ":5555\n"

// recording has all the beats that hosts have sent.
type recording struct {
	conn  net.PacketConn
	mu    sync.Mutex
	beats [][]byte
}

func (c *cluster) record() *recording {
	conn, err := net.ListenPacket("udp4", labAddress+":5555")
	c.Must(err)
	c.Cleanup(func() { _ = conn.Close() })
	r := &recording{conn: conn}
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, _, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			r.mu.Lock()
			r.beats = append(r.beats, slices.Clone(buffer[:n]))
			r.mu.Unlock()
		}
	}()
	return r
}

func (r *recording) all() [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.beats)
}

// epoch is that of the latest beat.
func (r *recording) epoch() heartbeat.Epoch {
	if beats := r.all(); len(beats) > 0 {
		return heartbeat.EpochOf(beats[len(beats)-1])
	}
	return 0
}

// keepSending sends the datagrams to both controllers, over and over, until the test ends.
func (c *cluster) keepSending(r *recording, datagrams [][]byte) {
	var sending sync.WaitGroup
	c.Cleanup(sending.Wait)
	sending.Go(func() {
		for n := 0; c.Context().Err() == nil; n++ {
			for _, each := range c.controllers {
				_, _ = r.conn.WriteTo(datagrams[n%len(datagrams)], &net.UDPAddr{IP: net.ParseIP(each.address), Port: 5555})
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
}

// awaitRefused waits until the leader has counted ten more datagrams with that outcome.
func (c *cluster) awaitRefused(outcome string) {
	c.Helper()
	address, series := c.leader().metrics(), `plumbline_api_heartbeats_total{outcome="`+outcome+`"}`
	before := c.Metric(address, series)
	c.Eventually(series+" to grow", func() error {
		if now := c.Metric(address, series); now < before+10 {
			return fmt.Errorf("it is %g", now)
		}
		return nil
	})
}

func TestAcceptanceAForgedOrReplayedHeartbeatChangesNothing(t *testing.T) {
	c := newCluster(t, options{settings: overheard})
	if c == nil {
		return
	}
	r := c.record()
	lb := c.single()
	a := lb.amphorae[0]
	c.outlastJudgement(1)
	early := r.all()
	for range 20 {
		c.AwaitAnswer(lb.URL(), member)
	}
	c.outlastJudgement(1)
	state := func() string {
		return fmt.Sprint(c.api.AwaitConnections(lb.Object, 20), c.api.Do("GET", lb.Path(), "").Operating)
	}
	before := state()

	forged, err := heartbeat.Key{Epoch: r.epoch(), Secret: secret.New("insecure")}.Encode(heartbeat.Beat{
		ID: a.ID, Seq: 1 << 40, Version: heartbeat.Totals, Fault: "it is down",
		Listeners: map[string]heartbeat.Listener{lb.Listeners[0].ID: {Status: "DOWN", Stats: &heartbeat.Stats{TotalConnections: 1e6}}},
	})
	c.Must(err)
	c.keepSending(r, early)
	c.keepSending(r, [][]byte{forged})
	c.awaitRefused("replayed")
	c.awaitRefused("forged")
	c.outlastJudgement(1)
	if now := state(); now != before {
		t.Errorf("%s has become %s", before, now)
	}

	t.Log("nor for the next leader, which has never seen them")
	leader := c.leader()
	leader.Stop()
	leader.Start()
	c.awaitRefused("unknown_key")
	c.outlastJudgement(1)
	if now := state(); now != before {
		t.Errorf("%s has become %s", before, now)
	}
	c.unmoved(lb)

	t.Log("nor do they keep a dead host's amphora alive")
	a.host.kill()
	c.keepSending(r, r.all()[len(r.all())-3:])
	c.settle(c.without(a.host), lb)
}

// inflated is empty for a datagram that does not begin with zlib's stream.
func inflated(datagram []byte) string {
	inflater, err := zlib.NewReader(bytes.NewReader(datagram))
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(inflater)
	return string(text)
}

func TestAcceptanceTheKeyRotatesUnderTraffic(t *testing.T) {
	for name, settings := range map[string]string{"signed": "", "encrypted": "[plumbline]\nencrypt_heartbeats = true\n"} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, options{settings: overheard + settings})
			if c == nil {
				return
			}
			r := c.record()
			lb := c.single()
			c.KeepAsking(lb.URL())
			c.outlastJudgement(1)
			old := r.all()
			if open := strings.Contains(inflated(old[0]), lb.amphorae[0].ID); open != (settings == "") {
				t.Errorf("an onlooker can read the amphora's ID: %t", open)
			}
			for range 3 {
				before := r.epoch()
				c.operate("rotate-key")
				c.Eventually("beats with a new key", func() error {
					if r.epoch() == before {
						return errors.New("they have the old one")
					}
					return nil
				})
			}
			c.outlastJudgement(1)
			c.AwaitMetric(c.leader().metrics(), `plumbline_api_heartbeats_total{outcome="unknown_key"} 0`)
			c.keepSending(r, old)
			c.awaitRefused("unknown_key")
			c.unmoved(lb)
		})
	}
}
