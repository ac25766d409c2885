package amphora_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/internal/lab"
)

// TestAcceptanceUDP sends the traffic, for most kernels that run tests have no IPVS.
func TestUDPIsRefusedExactlyWithoutIPVS(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived", "ip") {
		return
	}
	s := newSite(t)
	s.declare(web{})
	s.write(strings.Replace(web{}.yaml(), "listeners:\n", "listeners:\n      dns: {protocol: UDP, protocol_port: 53}\n", 1))
	output, err := exec.Command(lab.Binary(t), "reconcile", "-f", s.file).CombinedOutput()
	refused := strings.Contains(string(output), "listener dns: UDP cannot be balanced: this kernel has no IPVS")
	if refused != (err != nil) || refused != (keepalived.ProbeIPVS() != nil) {
		t.Errorf("got %v: %s", err, output)
	}
	s.mustAsk("")
}
