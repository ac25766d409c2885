package amphora_test

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
)

// withTLS is a load balancer that has its certificate and key in NAME.pem.
func withTLS(name string, host int) string {
	return fmt.Sprintf(`
  %s:
    vip: {bridge: lan, address: 10.1.0.%d/24}
    memory_limit: 200MiB
    listeners:
      https: {protocol: TERMINATED_HTTPS, protocol_port: 443, default_tls_container: %[1]s.pem}
`, name, host)
}

func TestKeysStayWithTheirLoadBalancer(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "nsenter") {
		return
	}
	s := newSite(t)
	before := lab.Snapshot(t)
	ca := pki.NewCA(t, "lab")
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(filepath.Dir(s.file), name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	keyLines := map[string]string{}
	issue := func(name, dnsName string) {
		identity := ca.Issue(name, dnsName)
		write(name+".pem", identity.Certificate+identity.Key)
		keyLines[name] = strings.Split(identity.Key, "\n")[2]
	}
	converge := func() {
		for _, flags := range [][]string{{"--dry-run"}, {"--dry-run", "-o", "json"}, nil} {
			out, _ := exec.Command(lab.Binary(t), append([]string{"reconcile", "-f", s.file}, flags...)...).CombinedOutput()
			if text := string(out); !strings.Contains(text, "accepted.json") || strings.Contains(text, keyLines["web"]) {
				t.Fatalf("reconcile %s printed:\n%s", flags, text)
			}
		}
	}
	serves := func(dnsName string) {
		lab.Eventually(t, "the certificate of "+dnsName, func() error {
			conn, err := tls.Dial("tcp", vip+":443", &tls.Config{RootCAs: ca.Pool(), ServerName: dnsName})
			if err == nil {
				err = conn.Close()
			}
			return err
		})
	}
	issue("web", "old.example")
	issue("other", "other.example")
	write("web.yaml", "version: 1\nloadbalancers:"+withTLS("web", 100)+withTLS("other", 101))
	converge()
	serves("old.example")
	master := s.status().Amphorae["web-1"].PID

	t.Log("a new certificate is a reload")
	issue("web", "new.example")
	converge()
	serves("new.example")
	if now := s.status().Amphorae["web-1"].PID; now != master {
		t.Errorf("the master was %d, and is %d", master, now)
	}

	t.Log("no process has a privilege, or the other's user")
	awaitOneWorker(t)
	users := map[uint64]string{}
	for _, namespace := range []string{"amphora-web-1", "amphora-other-1"} {
		for _, pid := range lab.Processes(namespace, "haproxy") {
			users[checkUnprivileged(t, pid)] = namespace
		}
	}
	if len(users) != 2 {
		t.Fatalf("the users are %v", users)
	}

	t.Log("what HAProxy can read and signal")
	var user uint64
	for id, namespace := range users {
		if namespace == "amphora-web-1" {
			user = id
		}
	}
	asHAProxy := func(script string) error {
		return exec.Command("nsenter", "--target", fmt.Sprint(master), "--mount", "--pid", "--root", "--wd",
			"--setuid", fmt.Sprint(user), "--setgid", fmt.Sprint(user), "sh", "-c", script).Run()
	}
	holds := func(name string) string { return "grep -rqsF --exclude-dir=usr -e " + keyLines[name] + " /" }
	if err := asHAProxy(holds("web") + " && kill -0 1"); err != nil {
		t.Fatalf("it cannot read its own key, or signal itself: %v", err)
	}
	stranger := lab.Processes("amphora-other-1", "haproxy")[0]
	if asHAProxy(holds("other")) == nil || asHAProxy(fmt.Sprintf("test -e /proc/%d", stranger)) == nil {
		t.Error("it reaches the other load balancer")
	}
	if exec.Command("nsenter", "--setuid", fmt.Sprint(user), "--setgid", fmt.Sprint(user), "sh", "-c", fmt.Sprint("kill -0 ", stranger)).Run() == nil {
		t.Error("its user may signal the other load balancer")
	}

	t.Log("bug 2077348: deleting needs no secret")
	lab.Sh(t, "rm "+filepath.Dir(s.file)+"/*.pem")
	write("web.yaml", "version: 1\nloadbalancers: {}\n")
	s.plumbline("reconcile", "-f", s.file)
	s.plumbline("destroy")
	lab.Same(t, before, lab.Snapshot(t))
}

// checkUnprivileged returns the process's user.
func checkUnprivileged(t *testing.T, pid int) uint64 {
	t.Helper()
	proc, _ := procfs.NewProc(pid)
	status, err := proc.NewStatus()
	limits, limitsErr := proc.Limits()
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil || limitsErr != nil || len(text) == 0 {
		t.Fatalf("read process %d: %v, %v", pid, err, limitsErr)
	}
	if status.UIDs[0] == 0 || status.GIDs[0] == 0 || !strings.Contains(string(text), "CapPrm:\t0000000000000000") || !strings.Contains(string(text), "NoNewPrivs:\t1") {
		t.Errorf("process %d has privileges:\n%s", pid, text)
	}
	if limits.DataSize != 200<<20 {
		t.Errorf("process %d may have %d bytes", pid, limits.DataSize)
	}
	return status.UIDs[0]
}
