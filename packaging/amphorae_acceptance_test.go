//go:build acceptance

package packaging_test

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	fetch = "ip netns exec client timeout 20 busybox wget -qO- http://10.1.0.100"
	// masters prints the pids of the pair's HAProxy masters.
	masters = `plumbline status -o json | grep -A4 '"role"' | grep -o '"pid": [0-9]*' | cut -d' ' -f2`
)

// The unit must allow what confining takes, and must not take the amphorae along when it stops.
func TestAcceptanceAmphoraeUnderSystemd(t *testing.T) {
	lab.Need(t, "haproxy", "keepalived")
	if !underSystemd(t) {
		return
	}
	sh(t, dpkg+`-i plumbline_1.0.0~rc.1_*.deb
		sed 's/timeout: 5/timeout: 60/' /usr/share/doc/plumbline/examples/loadbalancer.yaml >/etc/plumbline/web.yaml
		systemctl start plumbline`)
	await(t, "plumbline status --check && "+fetch)
	pids := sh(t, masters)
	if len(strings.Fields(pids)) != 2 {
		t.Fatalf("the masters are %q", pids)
	}
	for pid := range strings.FieldsSeq(pids) {
		expectIn(t, sh(t, `cat /proc/$1/{status,cgroup}; ls -m /proc/$1/root/`, pid),
			"CapPrm:\t0000000000000000", "NoNewPrivs:\t1", "plumbline.service", "dev, files, lib")
	}
	expect(t, "what HAProxy says of its limits", sh(t, "plumbline logs loadbalancer/web haproxy-1 | grep -i limit || true"), "")

	t.Log("a change is a reload")
	sh(t, `sed -i 's/^      http: .*/&\n      more: {protocol: TCP, protocol_port: 81, default_pool: servers}/' /etc/plumbline/web.yaml`)
	await(t, "plumbline status --check | grep more && "+fetch+":81")
	await(t, "[ $(pgrep -cx haproxy) = 4 ]")
	expect(t, "the masters", sh(t, masters), pids)

	t.Log("a restart and an upgrade of the agent reload nothing")
	const daemons = "pgrep -x haproxy; pgrep -x --oldest keepalived"
	before := sh(t, daemons)
	sh(t, "systemctl restart plumbline; "+dpkg+"--refuse-downgrade -i plumbline_1.0.0_*.deb")
	await(t, "plumbline status --check && "+fetch)
	expect(t, "the daemons", sh(t, daemons), before)

	t.Log("the pair takes over while the unit is stopped, and is whole again once it runs")
	sh(t, "systemctl stop plumbline")
	await(t, `plumbline status -o json | grep -A3 '"status": "ACTIVE"' | grep -o '"pid": [0-9]*' | cut -d' ' -f2 | xargs kill -9`)
	await(t, "! plumbline status --check && "+fetch)
	sh(t, "systemctl start plumbline")
	await(t, "plumbline status --check && "+fetch)

	sh(t, "systemctl stop plumbline; plumbline destroy --yes")
	expect(t, "what is left", sh(t, "ip netns list; pgrep -lx haproxy || pgrep -lx keepalived || true"), "")
}
