package haproxy_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

func clientOf(dir string) haproxy.Client {
	return haproxy.Client{RunDir: dir, Dial: func(ctx context.Context, path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
}

func TestClientFollowsReloads(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	const dir = "/run"
	backlog, err := net.Listen("tcp", "127.0.0.2:1") // it need accept nothing
	must(t, err)
	defer backlog.Close()
	lb := model.LoadBalancer{
		AdminStateUp: true, VIP: model.VIP{Address: netip.MustParsePrefix("127.0.0.1/8")},
		Listeners: []model.Listener{listener("GLOBAL", model.ProtocolTCP, 80, "p")},
		Pools:     []model.Pool{pool("p", model.ProtocolTCP, model.MonitorTCP, member("BACKEND", "127.0.0.2:1"), member("dead", "127.0.0.2:2"))},
	}
	lb.Listeners[0].Timeouts.ClientData, lb.Listeners[0].Timeouts.MemberData = time.Hour, time.Hour
	config, err := haproxy.Render(lb, alone(dir))
	must(t, err)
	install(t, dir, config)
	command := haproxy.Command(dir, self)
	master := exec.Command(command[0], command[1:]...)
	master.Dir = dir
	must(t, master.Start())
	defer func() { _, _ = master.Process.Signal(syscall.SIGTERM), master.Wait() }()

	client := clientOf(dir)
	await := func(reloads, failed int) (got haproxy.Processes) {
		t.Helper()
		lab.Eventually(t, "the master", func() (err error) {
			if got, err = client.Processes(t.Context()); err == nil && (got.Reloads != reloads || got.Failed != failed || got.Worker == 0) {
				return fmt.Errorf("got %+v", got)
			}
			return err
		})
		return got
	}
	var old []int
	for reloads := range 2 {
		processes := await(reloads, 0)
		held, err := net.Dial("tcp", "127.0.0.1:80")
		must(t, err)
		defer held.Close() //nolint:gocritic // each keeps a worker until the end
		lab.Eventually(t, "the connection and the checks to show", func() error {
			stats, err := client.Stats(t.Context())
			members := stats.Pools["p"].Members
			if err == nil && (stats.Listeners["GLOBAL"].Stats.ActiveConnections != 1 || len(members) != 2 ||
				members["BACKEND"].Status != model.OperatingOnline || members["dead"].Status != model.OperatingError) {
				return fmt.Errorf("got %+v", stats)
			}
			return err
		})
		state, err := client.ServerState(t.Context())
		must(t, err)
		must(t, os.WriteFile(alone(dir).StateFile, []byte(state), 0o600))
		old = slices.Insert(old, 0, processes.Worker)
		must(t, master.Process.Signal(syscall.SIGUSR2))
	}
	good := await(2, 0)
	if good.Master != master.Process.Pid || !slices.Equal(good.OldWorkers, old) {
		t.Errorf("got %+v, want the master %d and the old workers %v", good, master.Process.Pid, old)
	}
	if stats, err := client.WorkerStats(t.Context(), old[1]); err != nil || stats.Listeners["GLOBAL"].Stats.ActiveConnections != 1 {
		t.Errorf("the oldest worker: got %+v, %v", stats, err)
	}
	if _, err := client.WorkerStats(t.Context(), 99999); err == nil {
		t.Error("a worker that does not exist has statistics")
	}

	must(t, os.WriteFile(dir+"/"+config.Files[0].Name, []byte("nonsense\n"), 0o600))
	must(t, master.Process.Signal(syscall.SIGUSR2))
	if got := await(3, 1); got.Worker != good.Worker {
		t.Errorf("after a failed reload: got %+v, want the worker %d", got, good.Worker)
	}
}

func TestClientTakesNoPartForTheWhole(t *testing.T) {
	for answer, want := range map[string]string{
		"":                              "cut short",
		"# pxname,svname\nlistener:a,F": "cut short",
		"Permission denied\n\n":         `it answered "Permission denied"`,
		"# pxname,svname\nshort\n\n":    "wrong number of fields",
	} {
		client := haproxy.Client{Dial: func(context.Context, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			go func() {
				defer theirs.Close()
				_, _ = theirs.Read(make([]byte, 100))
				_, _ = io.WriteString(theirs, answer)
			}()
			return ours, nil
		}}
		if _, err := client.Stats(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", answer, err, want)
		}
	}
}
