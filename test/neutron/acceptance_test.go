//go:build acceptance

package neutron

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/state/model"
)

func TestAcceptanceNeutron(t *testing.T) {
	for _, queues := range []cloud.Queues{cloud.Classic, cloud.Quorum} {
		t.Run(string(queues), func(t *testing.T) {
			t.Parallel() // They spend half of their time waiting.
			if cloud.Isolate(t) {
				lab.Binary(t)
				testCloud(t, cloud.New(t, queues))
			}
		})
	}
}

func testCloud(t *testing.T, c *cloud.Cloud) {
	t.Helper()
	c.Subtest(t, "lifecycle", testLifecycle)
	c.Subtest(t, "attributes", testAttributes)
	c.Subtest(t, "moves", testMoves)
	c.Subtest(t, "handover", testHandover)
	c.Subtest(t, "audit", testAudit)
	c.Subtest(t, "sources", testSources)
	c.Subtest(t, "database", testDatabaseSource)
	c.Subtest(t, "outages", testOutages)
	c.Subtest(t, "no-plugin", testNoPlugin)
}

// plan is what reconcile prints.
type plan struct {
	Changes  json.RawMessage
	Problems []problem
	status   int
}

type problem struct{ Type, Scope, Message string }

func (p plan) String() string {
	return fmt.Sprintf("exit status %d, changes %s, problems %+v", p.status, strings.Join(strings.Fields(string(p.Changes)), " "), p.Problems)
}

func (p plan) changesNothing() bool { return string(p.Changes) == "[]" }

// reconcile runs that command on a host's configuration.
func reconcile(t *testing.T, host *cloud.Host, args ...string) (p plan) {
	t.Helper()
	stdout, err := host.Run(slices.Concat([]string{lab.Binary(t), "reconcile", "-o", "json"}, cloud.Files, args)...)
	if json.Unmarshal([]byte(stdout), &p) != nil {
		t.Fatalf("no plan in %q: %v", stdout, err)
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		p.status = exit.ExitCode()
	}
	return p
}

// local is what "plumbline status" says of a connection.
func (s *site) local(t *testing.T, connection *cloud.Connection) model.ConnectionStatus {
	t.Helper()
	stdout, err := s.host.Run(lab.Binary(t), "status", "-o", "json")
	must(t, err)
	var status struct{ VPNs map[string]model.VPNStatus }
	must(t, json.Unmarshal([]byte(stdout), &status))
	return status.VPNs[s.tenant.Router.ID].Connections[connection.ID]
}

// plumbing identifies the gateway's namespace and ports, so that equal ones made anew differ.
func (s *site) plumbing(t *testing.T) string {
	t.Helper()
	return s.host.Sh(t, fmt.Sprintf(`stat -c %%i /run/netns/%[1]s; ip -n %[1]s -oneline link | grep -Eo '^[0-9]+: v[gr][^:]+'
		ovs-vsctl --bare --columns=_uuid list port | sort`, s.namespace()))
}

func contains(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("no %q in:\n%s", want, text)
	}
	return nil
}

func lossless(t *testing.T, ping *cloud.Ping) {
	t.Helper()
	if loss := ping.End(t); loss.Lost > 0 {
		t.Error(loss)
	}
}
