package iptables

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
)

func TestAnEditIsSeenThroughSpellingAndComment(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		want := filter(`--source 10.0.0.9/8 -d 0.0.0.0/0 -p 6 --dport 22 -m comment --comment "it's \"ssh\"" --jump DROP`)
		b.apply(want)
		b.inSync(want)
		b.sh("iptables-save | sed s/dport.22/dport\\ 2222/ | iptables-restore")
		plan := b.apply(want)
		if len(plan.Changes) != 1 || len(plan.Changes[0].Fields) != 1 || !strings.Contains(plan.Changes[0].Fields[0].Old, "2222") {
			b.Fatal(plan.Text(engine.Style{}))
		}
	})
}

func TestBadRulesAreInvalidAndWriteNothing(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		b.apply(filter(dropTelnet))
		before := b.sh("iptables-save | grep -v ^#")
		for rule, reason := range map[string]string{
			"--dprot 22 -j DROP":                 `unknown option "--dprot"`,
			"-j NOSUCH":                          "NOSUCH",
			"-j SNAT --to-source 192.0.2.1":      "",
			"-m policy --dir out --pol none":     "",
			"-s 192.0.2.1,192.0.2.2 -j DROP":     "2 rules",
			"--ipv6 -j DROP":                     "0 rules",
			"--help":                             "0 rules",
			"-j DROP\n-A OUTPUT -j DROP":         "line break",
			`-m comment --comment "open`:         "quote",
			"-j DROP -A OUTPUT":                  "option of the iptables command",
			"-j DROP --ins OUTPUT":               "Cannot use",
			"--flu":                              "Cannot use",
			"-j DROP -ft raw":                    "option of the iptables command",
			`-j DROP "--tab"=raw`:                "option of the iptables command",
			"-j DROP --modp /nonexistent":        "option of the iptables command",
			"-j DROP" + strings.Repeat(" ", 2e4): "longer",
		} {
			want := filter(dropTelnet, "-p udp -j DROP", rule, "-p icmp -j DROP")
			b.oneProblem(b.dryRun(want), engine.Invalid, strconv.Quote(rule), reason)
			b.oneProblem(b.try(want), engine.Invalid)
		}
		b.equal("the tables", b.sh("iptables-save | grep -v ^#"), before)
	})
}

func TestABadRuleDoesNotHoldUpAnotherTable(t *testing.T) {
	on(t, "nft", func(b bench) {
		bad := Table{Name: "raw", Chains: []Chain{{Name: "in", From: []string{"OUTPUT"}, Rules: []string{"--nonsense"}}}}
		b.try(filter(dropTelnet), bad)
		b.inSync(filter(dropTelnet))
		b.oneProblem(b.dryRun(filter(dropTelnet), bad), engine.Invalid, "iptables raw", "--nonsense")
	})
}

func TestOneTrialServesEveryGateway(t *testing.T) {
	for _, format := range []string{"10.%d.0.0/24", "fd00:%d::/64"} {
		t.Run(format[:2], func(t *testing.T) {
			onBothBackEnds(t, func(b bench) {
				gateway := func(n int) Table {
					pair := fmt.Sprintf("-s "+format+" -d "+format, n, n+1)
					return Table{Name: "filter", IPv6: strings.Contains(format, ":"), Chains: []Chain{{
						Name: "out", From: []string{"FORWARD", "OUTPUT"}, First: true,
						Rules: []string{
							pair + " ! -o ipsec0 -j DROP",
							pair + " -m policy --dir out --pol none -j DROP",
							pair + " -p tcp -m tcp --tcp-flags SYN,RST SYN -j TCPMSS --set-mss 1320",
						},
					}}}
				}
				b.dryRun(gateway(1))
				b.equal("runs for the next gateway", b.runs(func() { b.dryRun(gateway(3)) }), "")
				b.apply(gateway(3))
				b.inSync(gateway(3))
			})
		})
	}
}
