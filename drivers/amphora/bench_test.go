//go:build bench

package amphora_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/lab"
)

const monitor = "healthmonitor: {type: HTTP, url_path: /health}"

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// untilAnswer begins a request every 5 ms, and returns when the first has been answered.
func (s *site) untilAnswer(began time.Time) time.Duration {
	answered := make(chan time.Duration, 1)
	for time.Since(began) < patience {
		go func() {
			if _, err := ask(client("", 500*time.Millisecond)); err == nil {
				select {
				case answered <- time.Since(began):
				default:
				}
			}
		}()
		select {
		case took := <-answered:
			return took
		case <-time.After(5 * time.Millisecond):
		}
	}
	s.t.Fatal("there is no answer")
	return 0
}

// start runs a program until the test ends.
func (s *site) start(command ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as an amphora's, for the kernel shares a core by sessions
	s.must(cmd.Start())
	return cmd
}

func TestBenchFirstAnswer(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	program, declared := lab.Binary(t), []byte(web{pool: monitor}.yaml())
	var oneShots, daemons []time.Duration
	for range 15 {
		s.must(os.WriteFile(s.file, declared, 0o600))
		began := time.Now()
		run := s.start(program, "reconcile", "-f", s.file)
		oneShots = append(oneShots, s.untilAnswer(began))
		s.must(run.Wait())
		s.plumbline("destroy")

		s.must(os.WriteFile(s.file, []byte("version: 1\nloadbalancers: {}\n"), 0o600))
		agent := s.start(program, "run", "-f", s.file)
		time.Sleep(time.Second)
		began = time.Now()
		s.must(os.WriteFile(s.file, declared, 0o600))
		daemons = append(daemons, s.untilAnswer(began))
		s.must(agent.Process.Signal(syscall.SIGTERM))
		s.must(agent.Wait())
		s.plumbline("destroy")
		time.Sleep(time.Second)
	}
	lab.Figure("file to first answer, reconcile", "%s", lab.Spread(oneShots))
	lab.Figure("file to first answer, run", "%s", lab.Spread(daemons))
}

func TestBenchMemory(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	const count = 200
	s := newSite(t)
	address := func(n int) string { return fmt.Sprint("10.1.0.", 20+n) }
	head, one, _ := strings.Cut(web{pool: monitor}.yaml(), "  web:")
	all := []string{head}
	for n := range count {
		all = append(all, fmt.Sprintf("  web%d:%s", n, strings.Replace(one, vip, address(n), 1)))
	}
	s.must(os.WriteFile(s.file, []byte(strings.Join(all, "")), 0o600))
	program, began := lab.Binary(t), time.Now()
	s.plumbline("reconcile", "-f", s.file, "--wait", "5m")
	lab.Figure("200 from an empty host", "%v", time.Since(began).Round(100*time.Millisecond))
	for n := range count {
		response, err := client("", patience).Get("http://" + address(n))
		s.must(err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatal(response.Status)
		}
	}

	agent := s.start(program, "run", "-f", s.file)
	time.Sleep(70 * time.Second) // a resync period
	var total float64
	for n := range count {
		for _, pid := range lab.Processes(fmt.Sprintf("amphora-web%d-1", n), "haproxy") {
			total += s.megabytes(pid)
		}
	}
	lab.Figure("memory (PSS) at 200", "%.1f MB a load balancer, %.0f MB the agent", total/count, s.megabytes(agent.Process.Pid))
}

func (s *site) megabytes(pid int) float64 {
	proc, err := procfs.NewProc(pid)
	s.must(err)
	memory, err := proc.ProcSMapsRollup()
	s.must(err)
	return float64(memory.Pss) / 1e6
}

func TestBenchTakeover(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return
	}
	s := newSite(t)
	for name, fail := range map[string]func(namespace string){
		"takeover, amphora cut off": func(namespace string) { lab.Sh(t, "ip -n "+namespace+" link set vip down") },
		"takeover, HAProxy killed": func(namespace string) {
			for _, pid := range lab.Processes(namespace, "haproxy") {
				_ = syscall.Kill(pid, syscall.SIGKILL) // The worker may have gone with its master.
			}
		},
	} {
		var times []time.Duration
		for range 15 {
			s.declare(web{pair: true, pool: monitor}, "--wait", patience.String())
			time.Sleep(3*time.Second + rand.N(time.Second)) // at any point of the probe's cycle
			active, _ := s.roles()
			began := time.Now()
			fail(active)
			times = append(times, s.untilAnswer(began))
		}
		lab.Figure(name, "%s", lab.Spread(times))
	}
}

const minimalConfig = `global
    nbthread 1
    maxconn 1000
defaults
    mode http
    timeout client 50s
    timeout connect 5s
    timeout server 50s
`

var requestsPattern = regexp.MustCompile(`(\d+) requests in ([\d.]+)s`)

// TestBenchThroughput gives the proxy one core, and the client and the members
// the other. Requests for a second of the proxy's processor time are a figure
// that neither those nor a busy machine can flatter.
func TestBenchThroughput(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "wrk", "taskset") {
		return
	}
	s := newSite(t)
	haproxy := func(name, config string, command ...string) int {
		path := filepath.Join(t.TempDir(), name)
		s.must(os.WriteFile(path, []byte(minimalConfig+config), 0o600))
		return s.start(append(command, "haproxy", "-f", path)...).Process.Pid
	}
	haproxy("members", "frontend members\n bind 10.1.0.11:8081\n bind 10.1.0.12:8081\n http-request return content-type text/plain string hello\n", "taskset", "-c", "0")
	lab.Sh(t, `ip netns add bare; ip link add bare type veth peer eth0 netns bare; ip link set bare master lan up
		ip -n bare address add 10.1.0.99/24 dev eth0; ip -n bare link set eth0 up`)
	bare := haproxy("bare", "listen web\n bind 10.1.0.99:80\n balance roundrobin\n server a 10.1.0.11:8081\n server b 10.1.0.12:8081\n",
		"ip", "netns", "exec", "bare", "taskset", "-c", "1")
	lab.Eventually(t, "the yardstick", func() error { return exec.Command("busybox", "wget", "-qO-", "http://10.1.0.99/").Run() })
	s.must(os.WriteFile(s.file, []byte(strings.ReplaceAll(web{pool: monitor}.yaml(), "8080", "8081")), 0o600))
	s.plumbline("reconcile", "-f", s.file, "--wait", patience.String())
	worker := slices.Max(lab.Processes("amphora-web-1", "haproxy"))
	lab.Sh(t, fmt.Sprint("taskset -cp 1 ", worker))

	var ours, theirs, ratios, cpuRatios []float64
	for range 21 {
		rate, cpuRate := s.load(vip, worker)
		bareRate, bareCPURate := s.load("10.1.0.99", bare)
		ours, theirs = append(ours, rate), append(theirs, bareRate)
		ratios, cpuRatios = append(ratios, rate/bareRate), append(cpuRatios, cpuRate/bareCPURate)
	}
	lab.Figure("requests a second", "%.0f, and %.0f by hand", lab.Median(ours), lab.Median(theirs))
	lab.Figure("of the hand-written configuration", "%.3f; %.3f for each second of the processor", lab.Median(ratios), lab.Median(cpuRatios))
}

// load returns the requests for each second, of the clock and of a process's processor time.
func (s *site) load(address string, pid int) (rate, cpuRate float64) {
	cpu := func() float64 {
		proc, err := procfs.NewProc(pid)
		s.must(err)
		stat, err := proc.Stat()
		s.must(err)
		return stat.CPUTime()
	}
	before := cpu()
	report := lab.Sh(s.t, "taskset -c 0 wrk -t1 -c50 -d2s --timeout 10s http://"+address+"/")
	found := requestsPattern.FindStringSubmatch(report)
	if found == nil || strings.Contains(report, "errors") || strings.Contains(report, "Non-2xx") {
		s.t.Fatal(report)
	}
	requests, _ := strconv.ParseFloat(found[1], 64)
	seconds, _ := strconv.ParseFloat(found[2], 64)
	return requests / seconds, requests / (cpu() - before)
}
