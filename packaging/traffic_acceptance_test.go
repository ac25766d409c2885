//go:build acceptance

package packaging_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

// undisturbed runs do under a steady ping between the sites of
// examples/two-sites.yaml, which must lose no packet, SA or process.
func undisturbed(t *testing.T, do func()) {
	t.Helper()
	before := tunnel(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "ping"))
	must(t, err)
	defer log.Close()
	ping := exec.CommandContext(t.Context(), "ip", "netns", "exec", "pc-b", "ping", "-n", "-i", "0.05", "10.1.0.10")
	ping.Stdout, ping.Stderr = log, log
	must(t, ping.Start())
	defer func() { _, _ = ping.Process.Kill(), ping.Wait() }()

	awaitReplies(t, log.Name(), 5)
	began := time.Now()
	do()
	took := time.Since(began)
	// Long enough for a new agent to have read its file twice, after which it may remove things.
	answered, last := awaitReplies(t, log.Name(), 100)

	t.Logf("took %.1f s; %d of %d pings answered", took.Seconds(), answered, last)
	if answered != last {
		t.Errorf("%d packets were lost", last-answered)
	}
	lab.Same(t, before, tunnel(t))
}

// awaitReplies waits for more replies, and returns how many came in all and the
// highest sequence number. Packets in flight thus count for nothing.
func awaitReplies(t *testing.T, log string, more int) (answered, last int) {
	t.Helper()
	reply, want := regexp.MustCompile(`icmp_seq=(\d+) ttl`), 0
	lab.Eventually(t, "replies", func() error {
		text, err := os.ReadFile(log)
		seen := map[int]bool{}
		for _, match := range reply.FindAllSubmatch(text, -1) {
			n, _ := strconv.Atoi(string(match[1]))
			seen[n], last = true, max(last, n)
		}
		if answered = len(seen); want == 0 {
			want = answered + more
		}
		if answered < want {
			return errors.Join(err, fmt.Errorf("%d of %d", answered, want))
		}
		return nil
	})
	return answered, last
}

// tunnel lists the SPIs and the pids.
func tunnel(t *testing.T) string {
	t.Helper()
	return sh(t, `for ns in qvpn-site-a qvpn-site-b; do ip -n $ns xfrm state | grep -o 'spi 0x[0-9a-f]*' | sort; done
		pgrep -lx charon; pgrep -lx busybox`)
}

// awaitTunnel waits for traffic over one pair of SAs, as is left of a crossed initiation.
func awaitTunnel(t *testing.T) {
	t.Helper()
	await(t, "plumbline status --check && ip netns exec pc-b ping -c 1 -W 5 10.1.0.10")
	lab.Eventually(t, "one pair of SAs at each site", func() error {
		if state := tunnel(t); strings.Count(state, "spi") != 4 {
			return errors.New(state)
		}
		return nil
	})
}

// await repeats a script until it succeeds. It outwaits the unit's watchdog in
// an emulator, which [lab.Eventually] may not.
func await(t *testing.T, script string) {
	t.Helper()
	sh(t, `until out=$(eval "$1" 2>&1); do [ $SECONDS -lt 240 ] || { echo "$1: $out"; exit 1; }; sleep 0.3; done`, script)
}
