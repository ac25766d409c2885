package amphora_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestScripts(t *testing.T) {
	lab.Need(t, "haproxy", "keepalived")
	lab.Scripts(t, "testdata")
}

const (
	vip = "10.1.0.100"
	// patience is so long that only a real failure exhausts it.
	patience = 2 * time.Minute
)

// site is a lab whose own namespace is on the bridge lan, as client and as two
// members. The load balancer web is declared by the program itself.
type site struct {
	t       *testing.T
	file    string
	members map[string]*member
}

// member answers with its name, and on /download with bytes until it is told to finish.
type member struct {
	sick   atomic.Bool // it fails its health checks, and nothing else
	finish chan struct{}
}

func newSite(t *testing.T) *site {
	lab.Sh(t, "ip link add lan address 02:00:00:00:00:01 type bridge; ip link set lan up; for n in 1 11 12; do ip address add 10.1.0.$n/24 dev lan; done")
	s := &site{t: t, file: filepath.Join(t.TempDir(), "web.yaml"), members: map[string]*member{}}
	for name, address := range map[string]string{"a": "10.1.0.11:8080", "b": "10.1.0.12:8080"} {
		m := &member{finish: make(chan struct{})}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		server := &http.Server{Handler: m.handler(name)}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
		s.members[name] = m
	}
	return s
}

const lastWord = "the end"

func (m *member) handler(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/health" && m.sick.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/download":
			for {
				fmt.Fprint(w, strings.Repeat(".", 1000))
				w.(http.Flusher).Flush()
				select {
				case <-time.After(50 * time.Millisecond):
				case <-r.Context().Done():
					return
				case <-m.finish:
					fmt.Fprint(w, lastWord)
					return
				}
			}
		default:
			fmt.Fprint(w, name)
		}
	}
}

// web is what tests vary in the load balancer.
type web struct {
	pair   bool
	weight int    // of a, less one
	pool   string // further fields
}

func (w web) yaml() string {
	vipFields := "vip: {bridge: lan, address: " + vip + "/24}"
	if w.pair {
		vipFields = "topology: ACTIVE_STANDBY\n    vip: {bridge: lan, address: " + vip + "/24, base_addresses: [10.1.0.101/24, 10.1.0.102/24]}"
	}
	return fmt.Sprintf(`version: 1
loadbalancers:
  web:
    %s
    listeners:
      http: {protocol: HTTP, protocol_port: 80, default_pool: servers, timeout_client_data: 10m, timeout_member_data: 10m, timeout_member_connect: 1m}
    pools:
      servers:
        protocol: HTTP
        lb_algorithm: ROUND_ROBIN
        members: [{name: a, address: 10.1.0.11, protocol_port: 8080, weight: %d}, {name: b, address: 10.1.0.12, protocol_port: 8080}]
        %s
`, vipFields, w.weight+1, w.pool)
}

func (s *site) write(yaml string) {
	s.t.Helper()
	if err := os.WriteFile(s.file, []byte(yaml), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// declare returns the plan that was applied.
func (s *site) declare(w web, flags ...string) string {
	s.t.Helper()
	s.write(w.yaml())
	return string(s.plumbline(append([]string{"reconcile", "-f", s.file}, flags...)...))
}

func (s *site) plumbline(args ...string) []byte {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(lab.Binary(s.t), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("plumbline %s: %v\n%s%s", args, err, out, &stderr)
	}
	return out
}

func (s *site) status() model.LoadBalancerStatus {
	s.t.Helper()
	var status struct {
		LoadBalancers map[string]model.LoadBalancerStatus `json:"loadbalancers"`
	}
	if err := json.Unmarshal(s.plumbline("status", "-o", "json"), &status); err != nil {
		s.t.Fatal(err)
	}
	return status.LoadBalancers["web"]
}

// client makes a connection for each request, from an address if one is given.
func client(from string, timeout time.Duration) *http.Client {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	return &http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}}
}

// ask returns the name of the member that answers. A POST is never tried again
// by the client, so no failure can hide.
func ask(c *http.Client) (string, error) {
	response, err := c.Post("http://"+vip+"/", "text/plain", strings.NewReader("who?"))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %s", response.Status)
	}
	return string(body), err
}

func (s *site) mustAsk(from string) string {
	s.t.Helper()
	name, err := ask(client(from, patience))
	if err != nil {
		s.t.Fatal(err)
	}
	return name
}

func (s *site) awaitAnswer() {
	s.t.Helper()
	lab.Eventually(s.t, "an answer", func() error {
		_, err := ask(client("", time.Second))
		return err
	})
}

// download starts one, and returns what waits for its end.
func (s *site) download() (outcome func() error) {
	s.t.Helper()
	response, err := client("", 0).Get("http://" + vip + "/download") //nolint:bodyclose // by the goroutine
	if err != nil {
		s.t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() {
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && !bytes.HasSuffix(body, []byte(lastWord)) {
			err = io.ErrUnexpectedEOF
		}
		done <- err
	}()
	return func() error { return <-done }
}

func (s *site) finishDownloads() {
	for _, m := range s.members {
		close(m.finish)
	}
}
