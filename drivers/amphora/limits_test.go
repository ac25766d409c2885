package amphora_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// A HAProxy that ran out of them would not answer, and be replaced with all its connections.
func TestMoreClientsThanDescriptors(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	const descriptors = 256 // Its master needs most of them.
	s := newSite(t)
	s.write(web{}.yaml())
	lab.Sh(t, fmt.Sprintf("ulimit -n %d; %s reconcile -f %s", descriptors, lab.Binary(t), s.file))
	s.awaitAnswer()
	s.declare(web{weight: 1}) // by an agent with a higher limit, which HAProxy does not get
	awaitOneWorker(t)
	leftAlone := func() {
		t.Helper()
		if plan := s.declare(web{weight: 1}); !strings.Contains(plan, "No changes") {
			t.Fatalf("a full HAProxy was not left alone:\n%s", plan)
		}
	}

	t.Log("connections wait")
	var clients []net.Conn
	for range descriptors / 2 { // Each may need one for its member too.
		conn, err := net.DialTimeout("tcp", vip+":80", patience)
		if err != nil {
			t.Fatal(err)
		}
		clients = append(clients, conn)
	}
	lab.Eventually(t, "the listener to be full", func() error {
		if got := s.status(); got.Listeners["http"].OperatingStatus != model.OperatingDegraded {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	leftAlone()
	for _, conn := range clients {
		_ = conn.Close()
	}
	s.awaitAnswer()

	t.Log("HTTP/2's streams, of which each takes a connection to a member, are refused")
	var h2 http.Protocols
	h2.SetUnencryptedHTTP2(true)
	multiplexing := &http.Client{Timeout: patience, Transport: &http.Transport{Protocols: &h2}}
	statuses := map[int]int{}
	for range descriptors {
		response, err := multiplexing.Get("http://" + vip + "/download")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		if statuses[response.StatusCode]++; response.StatusCode != http.StatusOK {
			break
		}
	}
	if got := statuses[http.StatusOK]; got < descriptors/4 || got > descriptors/2 {
		t.Errorf("the answers are %v", statuses)
	}
	leftAlone()
}

func TestMoreMembersThanTheMemoryHoldsAreRefused(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	yaml := strings.Replace(web{pool: steadyMonitor}.yaml(), "    listeners:", "    memory_limit: 32MiB\n    listeners:", 1)
	var members strings.Builder
	for port := range 4990 {
		fmt.Fprintf(&members, "{address: 10.1.0.13, protocol_port: %d}, ", port+1)
	}
	s.write(strings.Replace(yaml, "members: [", "members: ["+members.String(), 1))
	lab.Shows(t, "! "+lab.Binary(t)+" reconcile -f "+s.file, "HAProxy cannot load it within the memory_limit")
}

func TestWhatNeedsAMissingProgramIsRefused(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived", "ping") {
		return
	}
	s := newSite(t)
	s.declare(web{})
	lab.Sh(t, "for program in ping keepalived; do mount --bind /dev/null $(command -v $program); done")
	for want, w := range map[string]web{
		"a PING monitor needs ping":       {pool: "healthmonitor: {type: PING}"},
		"ACTIVE_STANDBY needs keepalived": {pair: true},
	} {
		s.write(w.yaml())
		lab.Shows(t, "! "+lab.Binary(t)+" reconcile -f "+s.file, want)
		s.mustAsk("")
	}
}
