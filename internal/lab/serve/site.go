// Package serve runs plumbline serve in a lab as its operator would: through the
// real program, its API and its store, with traffic.
package serve

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/netns"
)

// The subnets of [Subnets], and the first VIP that lan gives.
const (
	LANSubnet  = "3f0b7c1e-5a44-4c0e-9d11-0a0000000001"
	BackSubnet = "3f0b7c1e-5a44-4c0e-9d11-0a0000000002"
	FirstVIP   = "10.1.1.1"
)

// Subnets is the file of [NewBridgedSite].
const Subnets = `version: 1
subnets:
  lan: {id: ` + LANSubnet + `, bridge: lan, cidr: 10.1.0.0/16, allocation: 10.1.1.1-10.1.1.250}
  back: {id: ` + BackSubnet + `, bridge: back, cidr: 10.2.0.0/24, allocation: 10.2.0.100-10.2.0.101}
`

const (
	// Patience is so long that only a real failure exhausts it.
	Patience = 2 * time.Minute
	// Password is the database's. No log may have it.
	Password = "hunter2"
)

// Site is what the controllers of one test share.
type Site struct {
	*testing.T
	// Dir is where commands run. Controllers read its subnets.yaml.
	Dir string
	// Database is nil for the embedded store. Flags are those that name the store.
	Database *lab.MariaDB
	Flags    []string
	// Client is the namespace that traffic comes from. It trusts CA for the name a.example.
	Client string
	CA     pki.Identity
}

// NewSite makes no network: subnets is the text of a file that names the test's own.
func NewSite(t *testing.T, subnets string) *Site {
	s := &Site{T: t, Dir: t.TempDir(), CA: pki.NewCA(t, "CA")}
	s.Write("subnets.yaml", subnets)
	return s
}

// NewBridgedSite puts the lab's own namespace on two bridges: as a client and a member
// on lan, and as a member on back. A member answers with the address that it was asked at.
func NewBridgedSite(t *testing.T) *Site {
	lab.Sh(t, `ip link add lan address 02:00:00:00:00:01 up type bridge; ip address add 10.1.0.11/16 dev lan
		ip link add back address 02:00:00:00:00:02 up type bridge; ip address add 10.2.0.11/24 dev back`)
	s := NewSite(t, Subnets)
	for _, address := range []string{"10.1.0.11:8080", "10.2.0.11:8080"} {
		s.StartMember(netns.Host, address, address)
	}
	return s
}

// OnMariaDB starts the lab's server with the options, and has the controllers reach it at an address.
func (s *Site) OnMariaDB(address string, options ...string) *Site {
	s.Database = lab.StartMariaDB(s.T, options...)
	s.Database.SQL("CREATE DATABASE octavia; GRANT ALL ON octavia.* TO octavia@'%' IDENTIFIED BY '" + Password + "'")
	s.Flags = []string{"--config-file", s.Write("octavia.conf", "[database]\nconnection = mysql+pymysql://octavia:"+Password+"@"+address+"/octavia\n")}
	return s
}

// In returns the same site for a subtest.
func (s Site) In(t *testing.T) *Site {
	s.T = t
	return &s
}

// Must fails the test at an error.
func (s *Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Eventually is [lab.Eventually].
func (s *Site) Eventually(what string, cond func() error) {
	s.Helper()
	lab.Eventually(s.T, what, cond)
}

// AwaitText waits until a text is as wanted.
func (s *Site) AwaitText(what, want string, got func() string) {
	s.Helper()
	s.Eventually(what+" to be "+want, func() error {
		if now := got(); now != want {
			return errors.New("it is " + now)
		}
		return nil
	})
}

// Write replaces a file of the site's directory in one step.
func (s *Site) Write(name, content string) (path string) {
	path = filepath.Join(s.Dir, name)
	s.Must(os.WriteFile(path+".new", []byte(content), 0o600))
	s.Must(os.Rename(path+".new", path))
	return path
}

// Plumbline returns all that a command prints, and its exit status.
func (s *Site) Plumbline(args ...string) (string, int) {
	cmd := exec.CommandContext(s.Context(), lab.Binary(s.T), args...)
	cmd.Dir = s.Dir
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// Stdout returns the standard output of a command, which must succeed.
func (s *Site) Stdout(args ...string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.Context(), lab.Binary(s.T), args...)
	cmd.Dir, cmd.Stderr = s.Dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("plumbline %s: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// Says waits until a command prints the text and exits with the status.
func (s *Site) Says(status int, text string, args ...string) {
	s.Helper()
	s.Eventually(fmt.Sprintf("plumbline %s to say %q", args, text), func() error {
		if out, got := s.Plumbline(args...); got != status || !strings.Contains(out, text) {
			return fmt.Errorf("status %d: %s", got, out)
		}
		return nil
	})
}

// Stuck waits until plumbline stuck lists the text.
func (s *Site) Stuck(text string) {
	s.Helper()
	s.Says(2, text, append([]string{"stuck"}, s.Flags...)...)
}

// NothingStuck waits until it lists nothing.
func (s *Site) NothingStuck() {
	s.Helper()
	s.Says(0, "Nothing is stuck.", append([]string{"stuck"}, s.Flags...)...)
}

// Snapshot is [lab.Snapshot] without the store and the counts of traffic.
func (s *Site) Snapshot() string {
	lines := strings.Split(lab.Snapshot(s.T), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return strings.Contains(line, "store.db") || strings.Contains(line, "/statistics/")
	}), "\n")
}

// AwaitSnapshot waits until the lab is as it was.
func (s *Site) AwaitSnapshot(before string) {
	s.Helper()
	s.Eventually("the host to be as it was", func() error {
		if diff := cmp.Diff(before, s.Snapshot()); diff != "" {
			return errors.New(diff)
		}
		return nil
	})
}
