// Package serve_test drives plumbline serve as its operator would: through the
// real program, its API and its store, with traffic.
package serve_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

const (
	lanSubnet  = "3f0b7c1e-5a44-4c0e-9d11-0a0000000001"
	backSubnet = "3f0b7c1e-5a44-4c0e-9d11-0a0000000002"
	firstVIP   = "10.1.1.1"
	// patience is so long that only a real failure exhausts it.
	patience = 2 * time.Minute
)

const subnets = `version: 1
subnets:
  lan: {id: ` + lanSubnet + `, bridge: lan, cidr: 10.1.0.0/16, allocation: 10.1.1.1-10.1.1.250}
  back: {id: ` + backSubnet + `, bridge: back, cidr: 10.2.0.0/24, allocation: 10.2.0.100-10.2.0.101}
`

// site is a lab whose own namespace is on two bridges: as a client and a member
// on lan, and as a member on back. A member answers with the address that it was asked at.
type site struct {
	*testing.T
	dir      string
	database *lab.MariaDB // nil for the embedded store
	flags    []string     // those that name the store
}

func newSite(t *testing.T) *site {
	lab.Sh(t, `ip link add lan address 02:00:00:00:00:01 up type bridge; ip address add 10.1.0.11/16 dev lan
		ip link add back address 02:00:00:00:00:02 up type bridge; ip address add 10.2.0.11/24 dev back`)
	s := &site{T: t, dir: t.TempDir()}
	s.write("subnets.yaml", subnets)
	for _, address := range []string{"10.1.0.11:8080", "10.2.0.11:8080"} {
		listener, err := net.Listen("tcp", address)
		s.must(err)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, address) })}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
	}
	return s
}

const password = "hunter2"

// onMariaDB has the controllers reach the lab's server at a port.
func (s *site) onMariaDB(port string) *site {
	s.database = lab.StartMariaDB(s.T)
	s.database.SQL("CREATE DATABASE octavia; GRANT ALL ON octavia.* TO octavia@'127.0.0.1' IDENTIFIED BY '" + password + "'")
	s.flags = []string{"--config-file", s.write("octavia.conf", "[database]\nconnection = mysql+pymysql://octavia:"+password+"@127.0.0.1:"+port+"/octavia\n")}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) eventually(what string, cond func() error) {
	s.Helper()
	lab.Eventually(s.T, what, cond)
}

func (s *site) write(name, content string) (path string) {
	path = filepath.Join(s.dir, name)
	s.must(os.WriteFile(path+".new", []byte(content), 0o600))
	s.must(os.Rename(path+".new", path))
	return path
}

// plumbline returns all that a command prints, and its exit status.
func (s *site) plumbline(args ...string) (string, int) {
	cmd := exec.CommandContext(s.Context(), lab.Binary(s.T), args...)
	cmd.Dir = s.dir
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// says waits until a command prints the text and exits with the status.
func (s *site) says(status int, text string, args ...string) {
	s.Helper()
	s.eventually(fmt.Sprintf("plumbline %s to say %q", args, text), func() error {
		if out, got := s.plumbline(args...); got != status || !strings.Contains(out, text) {
			return fmt.Errorf("status %d: %s", got, out)
		}
		return nil
	})
}

func (s *site) stuck(text string) {
	s.Helper()
	s.says(2, text, append([]string{"stuck"}, s.flags...)...)
}

func (s *site) nothingStuck() {
	s.Helper()
	s.says(0, "Nothing is stuck.", append([]string{"stuck"}, s.flags...)...)
}

// controller is one plumbline serve, through all its restarts.
type controller struct {
	*site
	url, log string
	args     []string
	client   *http.Client
	process  *os.Process
	ended    chan error
}

func (s *site) serve(port string, flags ...string) *controller {
	c := s.prepare(port, flags...)
	c.start()
	return c
}

func (s *site) prepare(port string, flags ...string) *controller {
	c := &controller{
		site: s, url: "http://127.0.0.1:" + port, log: filepath.Join(s.dir, port+".log"), client: &http.Client{Timeout: patience},
		args: append(append([]string{"serve", "--listen", "127.0.0.1:" + port, "--auth", "none", "-f", "subnets.yaml"}, s.flags...), flags...),
	}
	s.Cleanup(func() {
		log := c.logged()
		if strings.Contains(log, password) {
			s.Error("the database's password is in the log")
		}
		if s.Failed() {
			s.Logf("the log of %s ends:\n%s", c.url, log[max(len(log)-6000, 0):])
		}
	})
	return c
}

func (c *controller) logged() string {
	log, _ := os.ReadFile(c.log)
	return string(log)
}

// start returns once the API answers.
func (c *controller) start() {
	c.Helper()
	c.launch()
	c.eventually("the API", func() error {
		select {
		case err := <-c.ended:
			c.Fatalf("the controller has ended: %v", err)
		default:
		}
		_, err := c.call("GET", "/", "", nil)
		return err
	})
}

func (c *controller) launch() {
	log, err := os.OpenFile(c.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	c.must(err)
	defer log.Close()
	cmd := exec.CommandContext(c.Context(), lab.Binary(c.T), c.args...)
	cmd.Dir, cmd.Stderr = c.dir, log
	c.must(cmd.Start())
	ended := make(chan error, 1)
	c.process, c.ended = cmd.Process, ended
	go func() { ended <- cmd.Wait() }()
}

func (c *controller) kill() {
	c.must(c.process.Kill())
	c.awaitKilled()
}

func (c *controller) awaitKilled() {
	if err := <-c.ended; !strings.Contains(fmt.Sprint(err), "killed") {
		c.Fatalf("the controller had ended by itself: %v", err)
	}
	c.client.CloseIdleConnections()
}

func (c *controller) stop() {
	c.Helper()
	c.must(c.process.Signal(syscall.SIGTERM))
	c.must(<-c.ended)
	c.client.CloseIdleConnections()
}

// ask makes a connection of its own. A POST is never tried again by the client, so no failure can hide.
func ask(url string, timeout time.Duration) (string, error) {
	client := &http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(url, "text/plain", strings.NewReader("who?"))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return string(body), err
}

func (s *site) awaitAnswer(url, member string) {
	s.Helper()
	s.eventually(url+" to answer from "+member, func() error {
		if body, err := ask(url, 2*time.Second); err != nil || !strings.HasPrefix(body, member) {
			return fmt.Errorf("%q: %w", body, err)
		}
		return nil
	})
}

// keepAsking fails the test if any request does, until it ends.
func (s *site) keepAsking(url string) {
	s.awaitAnswer(url, "")
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		for n := 1; ; n++ {
			if _, err := ask(url, patience); err != nil {
				s.Errorf("request %d to %s failed: %v", n, url, err)
				return
			}
			select {
			case <-done:
				s.Logf("all %d requests to %s were answered", n, url)
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	s.Cleanup(func() {
		close(done)
		asking.Wait()
	})
}

// hostIs waits until the lab is as it was. The store, and the counts of traffic, are no part of that.
func (s *site) hostIs(before string) {
	s.Helper()
	s.eventually("the host to be as it was", func() error {
		if diff := cmp.Diff(before, s.host()); diff != "" {
			return errors.New(diff)
		}
		return nil
	})
}

func (s *site) host() string {
	lines := strings.Split(lab.Snapshot(s.T), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return strings.Contains(line, "store.db") || strings.Contains(line, "/statistics/")
	}), "\n")
}
