package amphora_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// steadyMonitor is one that a busy machine cannot trip.
const steadyMonitor = "healthmonitor: {type: HTTP, delay: 1, timeout: 60, max_retries: 10, max_retries_down: 1, url_path: /health}"

func TestFiftyChangesUnderLoad(t *testing.T) {
	if lab.Isolate(t, "haproxy") {
		changeUnderLoad(t, web{pool: steadyMonitor}, 50)
	}
}

func changeUnderLoad(t *testing.T, w web, changes int) *site {
	s := newSite(t)
	s.declare(w, "--wait", patience.String())
	download := s.download()

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	var answered atomic.Int64
	keepingAlive := func() *http.Client { return &http.Client{Timeout: patience, Transport: &http.Transport{}} }
	for _, c := range []*http.Client{client("", patience), client("", patience), keepingAlive(), keepingAlive()} {
		load.Go(func() {
			for wait.For(ctx, 2*time.Millisecond) {
				if _, err := ask(c); err != nil {
					t.Errorf("a request failed: %v", err)
					return
				}
				answered.Add(1)
			}
		})
	}

	for range changes {
		w.weight++
		if plan := s.declare(w); !strings.Contains(plan, "~ process haproxy-1") {
			t.Fatalf("a change was no reload:\n%s", plan)
		}
	}
	stop()
	load.Wait()
	s.finishDownloads()
	if err := download(); err != nil {
		t.Errorf("the download broke: %v", err)
	}
	if t.Logf("%d requests were answered", answered.Load()); answered.Load() < int64(changes) {
		t.Error("that is no load")
	}

	// The last change is in force: a round gives a all of its weight, and b one request.
	answers := map[string]int{}
	for range 2 * (w.weight + 2) {
		answers[s.mustAsk("")]++
	}
	if answers["b"] < 1 || answers["b"] > 3 {
		t.Errorf("with weights of %d and 1 the answers are %v", w.weight+1, answers)
	}
	return s
}

func TestHealthAndCountsOutlastReloads(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	s.members["a"].sick.Store(true)
	// Each worker checks a once, which is not enough to bring it up.
	w := web{pool: "healthmonitor: {type: HTTP, delay: 600, timeout: 60, max_retries: 10, max_retries_down: 1, url_path: /health}"}
	s.declare(w)
	healthOfA := func() error {
		if got := s.status().Pools["servers"].Members["a"].OperatingStatus; got != model.OperatingError {
			return fmt.Errorf("a is %s", got)
		}
		return nil
	}
	lab.Eventually(t, "a to fail its check", healthOfA)
	s.members["a"].sick.Store(false) // A worker that began afresh would pass it at its first check.

	var sent uint64
	for range 3 {
		for range 4 {
			if sent++; s.mustAsk("") != "b" {
				t.Fatal("a request went to the member that is down")
			}
		}
		w.weight++
		s.declare(w)
		if err := healthOfA(); err != nil {
			t.Fatal(err)
		}
	}
	counted := *s.status().Listeners["http"].Stats
	if counted.TotalConnections != sent || counted.BytesIn < 50*sent || counted.BytesOut < 50*sent {
		t.Fatalf("after %d requests the statistics are %+v", sent, counted)
	}

	lab.Signal(t, syscall.SIGKILL, "amphora-web-1", "haproxy")
	if got := s.status().Listeners["http"]; got.OperatingStatus != model.OperatingError || got.Stats.TotalConnections != sent {
		t.Fatalf("without HAProxy the listener is %s, with %+v", got.OperatingStatus, got.Stats)
	}
	s.declare(w)
	s.mustAsk("")
	if got := s.status().Listeners["http"].Stats.TotalConnections; got != sent+1 {
		t.Fatalf("after a crash %d connections are counted, want %d", got, sent+1)
	}
}

func awaitOneWorker(t *testing.T) {
	t.Helper()
	lab.Eventually(t, "the old workers to end", func() error {
		if pids := lab.Processes("amphora-web-1", "haproxy"); len(pids) != 2 {
			return fmt.Errorf("there are %v", pids)
		}
		return nil
	})
}
