//go:build acceptance

package hosts_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestAcceptanceHostsWithoutTheBridge(t *testing.T) {
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	first, sound, last := c.hosts[0], c.hosts[1], c.hosts[2]
	first.Sh(t, "ip link delete lan")
	last.Sh(t, "ip link delete lan")
	lb := c.single()
	c.settle([]*host{sound}, lb)

	t.Log("a drain does not end, and leaves it serving")
	if out, status := c.Plumbline(append([]string{"host", "drain", sound.Name, "--wait", "5s"}, c.Flags...)...); status != 1 {
		t.Errorf("status %d: %s", status, out)
	} else if len(sound.namespaces()) == 0 {
		t.Error("the amphora that worked has been given up")
	}
	c.Stuck("and drain again")
	c.settle([]*host{sound}, lb)

	last.Sh(t, "ip link add lan up type bridge; ip link set uplink master lan")
	c.operate("drain", sound.Name)
	c.settle([]*host{last}, lb)

	t.Log("the drain of a dead host ends")
	c.operate("undrain", sound.Name)
	last.kill()
	c.operate("drain", last.Name)
	c.settle([]*host{sound}, lb)
}

func TestAcceptanceTheUnitRunsAHostFromOctaviasFileAndItsDutyCanBeDrained(t *testing.T) {
	c := newCluster(t, options{ovn: true, settings: patient})
	if c == nil {
		return
	}
	unit, err := os.ReadFile("../../packaging/plumbline-host.service")
	c.Must(err)
	variables := map[string]string{
		"PLUMBLINE_CONTROLLERS": c.controllers[0].address + hostsPort + "," + c.controllers[1].address + hostsPort,
		"PLUMBLINE_HOST_OPTIONS": "--config-file " + c.Write("host.conf", "[api_settings]\nenabled_provider_drivers = amphora:, ovn:\n"+
			"[ovn]\novn_nb_connection = "+northbound+"\novn_sb_connection = "+southbound+"\n"),
	}
	command := regexp.MustCompile(`(?m)^ExecStart=\S+ (.*)`).FindSubmatch(unit)[1]
	for _, h := range c.hosts { // They have joined, so the unit's token file need not exist.
		h.agent.Stop()
		h.agent.Args = strings.Fields(os.Expand(string(command), func(name string) string { return variables[name] }))
		h.agent.Launch()
	}
	c.single()
	lb := c.api.Create(`{"loadbalancer": {"provider": "ovn", "vip_subnet_id": "` + serve.LANSubnet + `", "listeners": [{"protocol": "TCP", "protocol_port": 80,
		"default_pool": {"protocol": "TCP", "name": "servers", "lb_algorithm": "SOURCE_IP_PORT", "members": [` + serve.LANMember + `]}}]}}`)
	c.AwaitAnswer(lb.URL(), member)
	row := lab.Sh(t, "ovn-nbctl --bare --columns _uuid list Load_Balancer")
	writer := c.hosts[slices.IndexFunc(c.hosts, func(h *host) bool {
		status, _ := h.Run(lab.Binary(t), "status")
		return strings.Contains(status, lb.ID)
	})]
	stop := c.KeepAsking(lb.URL())
	c.operate("drain", writer.Name)
	c.operate("remove", writer.Name)
	writer.agent.Stop()
	writer.Sh(t, lab.Binary(t)+" destroy --instance api")
	stop()
	lab.Same(t, row, lab.Sh(t, "ovn-nbctl --bare --columns _uuid list Load_Balancer"))
}
