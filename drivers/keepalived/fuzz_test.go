package keepalived_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/texts"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

// inputs is all that the two renderers read.
type inputs struct {
	LoadBalancer model.LoadBalancer
	VRRP         keepalived.VRRP
	Zones        [4]string // An address can carry text too.
}

func sample() *inputs {
	vip := model.VIP{Address: netip.MustParsePrefix("fd00::100/64"), Additional: []netip.Prefix{netip.MustParsePrefix("10.1.0.100/24")}}
	return &inputs{
		VRRP: keepalived.VRRP{Link: "vip", Addresses: vip.Addresses(), Deaf: time.Second, Check: "#!/bin/sh\n"},
		LoadBalancer: model.LoadBalancer{
			ID: "web", AdminStateUp: true, VIP: vip,
			Listeners: []model.Listener{{ID: "dns", AdminStateUp: true, Protocol: model.ProtocolUDP, ProtocolPort: 53, ConnectionLimit: 9, DefaultPool: "p"}},
			Pools: []model.Pool{{
				ID: "p", AdminStateUp: true, Protocol: model.ProtocolUDP, LBAlgorithm: model.SourceIPPort,
				SessionPersistence: model.SessionPersistence{Type: model.PersistSourceIP, Granularity: 24},
				Members: []model.Member{
					{ID: "a", AdminStateUp: true, ProtocolPort: 53, Weight: 1},
					{ID: "b", AdminStateUp: true, Address: netip.MustParseAddr("10.1.0.12"), ProtocolPort: 53, Weight: 256, MonitorPort: 80},
				},
				HealthMonitor: &model.HealthMonitor{
					AdminStateUp: true, Type: model.MonitorHTTP, Delay: time.Second, Timeout: time.Second, MaxRetriesDown: 1, HTTPMethod: "GET",
					URLPath: "/health", HTTPVersion: "1.1", DomainName: "a.example", ExpectedCodes: []model.CodeRange{{First: 200, Last: 204}, {First: 301, Last: 301}},
				},
			}},
		},
	}
}

func (in *inputs) render() ([]process.Process, error) {
	member := &in.LoadBalancer.Pools[0].Members[0]
	for i, address := range []*netip.Addr{&in.VRRP.Self, &in.VRRP.Peer, &member.Address, &member.MonitorAddress} {
		*address = netip.AddrFrom16([16]byte{0: 0xfd, 15: byte(i + 1)}).WithZone(in.Zones[i])
	}
	vrrp, vrrpErr := in.VRRP.Process("", "vrrp")
	ipvs, err := keepalived.IPVS(in.LoadBalancer, "", "ipvs")
	if ipvs == nil {
		return []process.Process{vrrp}, errors.Join(vrrpErr, err)
	}
	return []process.Process{vrrp, *ipvs}, errors.Join(vrrpErr, err)
}

// verdict is what the real parser objects to, if anything.
func verdict(t testing.TB, p process.Process) string {
	t.Helper()
	p.Command = append([]string{"sh", "-ec", `ip link add vip type bridge; exec "$@" --config-test`, "sh"}, p.Command...)
	err := process.Try(t.Context(), p)
	if _, refused := errors.AsType[*process.Refusal](err); refused {
		// That guards against a script which others can write to, and none can.
		const unguarded = "SECURITY VIOLATION - scripts are being executed but script_security not enabled."
		if err.Error() != unguarded {
			return "refused: " + err.Error()
		}
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}

// FuzzRender puts a text in one string. Unless a renderer refuses, each line
// must be a usual one, or that with the text for its last word, and keepalived
// must have no objection. It has no quoting to get wrong.
func FuzzRender(f *testing.F) {
	lab.Need(f, keepalived.Program, "ip")
	usual, err := sample().render()
	if err != nil {
		f.Fatal(err)
	}
	var usualLines []string
	for _, p := range usual {
		usualLines = append(usualLines, strings.Split(p.ReloadOn[0].Content, "\n")...)
		if objection := verdict(f, p); objection != "" {
			f.Fatalf("%s\n%s", objection, p.ReloadOn[0].Content)
		}
	}
	for field := range texts.In(sample()) {
		for _, text := range []string{"/a\n}\ninclude /x", "/a b", `/a"`, "/a#b", "/a!b", "/${_PWD}", "/a?b=%20;[c]~", "b.example:80"} {
			f.Add(uint(field), text)
		}
	}
	f.Fuzz(func(t *testing.T, field uint, text string) {
		in := sample()
		texts.Pick(in, field).SetString(text)
		processes, err := in.render()
		if err != nil {
			return
		}
		for i, p := range processes {
			if p.ReloadOn[0].Content == usual[i].ReloadOn[0].Content {
				continue
			}
			for line := range strings.SplitSeq(p.ReloadOn[0].Content, "\n") {
				if !slices.Contains(usualLines, line) && !harmless(strings.Fields(line), text) {
					t.Fatalf("%q became the line %q", text, line)
				}
			}
			if objection := verdict(t, p); objection != "" && in.VRRP.Link == "vip" { // It knows no other interface.
				t.Fatalf("%q is %s", text, objection)
			}
		}
	})
}

func harmless(words []string, text string) bool {
	switch words[0] {
	case "path", "virtualhost", "interface":
		return len(words) == 2 && words[1] == text && !strings.ContainsAny(text, `!#$"'\{}`)
	case "lvs_sched", "TCP_CHECK", "UDP_CHECK": // The text was one of the model's words.
		return text == strings.ToUpper(text) && !strings.Contains(words[1], text)
	}
	return false
}
