package iptables

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
)

func TestConformance(t *testing.T) {
	for program, ipv6 := range map[string]bool{"iptables": false, "ip6tables": true} {
		t.Run(program, func(t *testing.T) {
			onBothBackEnds(t, func(b bench) {
				table := filter("-p tcp --dport 23 -j DROP")
				table.Netns, table.IPv6 = "gw", ipv6
				changed := table
				changed.Chains = []Chain{{Name: "POSTROUTING-ab", From: []string{"OUTPUT", "FORWARD"}, Rules: []string{"-p udp -j REJECT"}}}
				conformance.Run(b.T, conformance.Case{
					Kinds: b.kinds, Base: []engine.Resource{namespace.Namespace{Name: "gw"}},
					Resource: table, Changed: changed,
					Twin: func(*testing.T) func() string {
						in := "ip netns exec gw " + program
						const ownersChain = "PL-eaf0df9563-in" // of conformance.Scope, in its own namespace
						b.sh(in + " -N " + ownersChain + "; " + in + " -A " + ownersChain + " -j ACCEPT")
						return func() string { return b.sh(in + " -S") }
					},
				})
			})
		})
	}
}

func TestDriftIsNamedAndRepairedInOneTransaction(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		want := filter(dropTelnet, dropClear)
		b.apply(want)
		good := b.sh("iptables -S")
		b.equal("our rules", b.sh("iptables -S | grep ^-A"), strings.Join([]string{
			"-A INPUT " + firstJump,
			"-A " + chainIn + " " + dropTelnet,
			"-A " + chainIn + " " + dropClear,
			"-A " + chainIn + " " + signature,
		}, "\n"))
		for damage, named := range map[string]string{
			"iptables -F " + chainIn:                                         "in rule 2 (none) -> " + dropClear,
			"iptables -F":                                                    "in from (none) -> INPUT",
			"iptables -F; iptables -X":                                       "create iptables filter",
			"iptables -D INPUT 1":                                            "in from (none) -> INPUT",
			"iptables -D " + chainIn + " 3":                                  "in mark (none)",
			"iptables -R " + chainIn + " 1 -j ACCEPT":                        "in rule 1 -j ACCEPT -> " + dropTelnet,
			"iptables -I " + chainIn:                                         "in rule 1 (empty rule) -> (none)",
			"iptables -A INPUT " + firstJump:                                 "extra rule in INPUT",
			"iptables -A OUTPUT " + firstJump:                                "in from INPUT, OUTPUT -> INPUT",
			"iptables -R INPUT 1 -i lo " + firstJump:                         "extra rule in INPUT -i lo",
			"iptables -R INPUT 1 " + signature + " -j ACCEPT":                "extra rule in INPUT",
			"iptables -F " + chainIn + "; iptables -A " + chainIn + " -i lo": "in rule 1 -i lo -> " + dropTelnet,
		} {
			b.sh(damage)
			var plan engine.Plan
			runs := b.runs(func() { plan = b.apply(want) })
			if len(plan.Changes) != 1 || !strings.Contains(plan.Changes[0].Summary(), named) {
				b.Errorf("after %s, want %q in:\n%s", damage, named, plan.Text(engine.Style{}))
			}
			if strings.Count(runs, "restore") != 1 {
				b.Errorf("after %s, ran %s", damage, runs)
			}
			b.equal("after "+damage, b.sh("iptables -S"), good)
		}
	})
}

func TestForeignRulesAndPoliciesSurvive(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		b.sh(`iptables -P FORWARD DROP; iptables -N theirs; iptables -A theirs -j RETURN; iptables -A INPUT -j theirs
			iptables -A INPUT -m comment --comment "$(printf 'two\nCOMMIT\nlines')"; iptables -A INPUT -i 'a"b'`)
		before := b.sh("iptables -S")
		b.apply(filter(dropTelnet))
		b.apply(filter("-p udp -j theirs"))
		conformance.Apply(b.T, b.kinds)
		b.equal("the table", b.sh("iptables -S"), before)
	})
}

func TestAnUnchangedChainKeepsItsCounters(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		want := filter(dropTelnet)
		b.apply(want)
		b.sh("iptables -R " + chainIn + " 1 -c 7 70 " + dropTelnet + "; iptables -D INPUT 1")
		b.apply(want)
		b.equal("counted rules", b.sh(`iptables-save -c | grep -c '^\[7:70\]'`), "1")
	})
}

func TestFirstMovesAboveOnlyWhatCouldAccept(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		want := filter(dropTelnet)
		b.apply(want)
		b.sh("iptables -N theirs; iptables -I INPUT -i x -j DROP; iptables -I INPUT -i y")
		b.inSync(want)
		for _, target := range []string{"-j ACCEPT", "-j RETURN", "-j theirs", "-g theirs", "-m comment --comment -j -j ACCEPT"} {
			b.sh("iptables -I INPUT " + target)
			b.apply(want)
			b.equal("the top", b.sh("iptables -S INPUT | sed -n 2,3p"), "-A INPUT "+firstJump+"\n-A INPUT "+target)
		}
		want.Chains[0].First = false
		b.apply(want)
		b.sh("iptables -I INPUT -j ACCEPT")
		b.inSync(want)
	})
}

func TestScopesShareATable(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		ours, lenient, strict := filter(dropTelnet), filter("-j ACCEPT"), filter(dropClear)
		lenient.Chains[0].First = false
		b.apply(ours)
		b.applyAs("namespace/lenient", lenient)
		b.equal("the top", b.sh("iptables -S INPUT 1"), "-A INPUT "+firstJump)
		b.applyAs("vpn/strict", strict)
		b.inSync(ours)
		conformance.Apply(b.T, b.kinds)
		if steps := b.applyAs("namespace/lenient", lenient) + b.applyAs("vpn/strict", strict); steps != 0 {
			b.Fatalf("our removal cost the others %d steps", steps)
		}
	})
}

func TestAForeignJumpPinsOurChain(t *testing.T) {
	onBothBackEnds(t, func(b bench) {
		b.apply(filter(dropTelnet))
		b.sh("iptables -A OUTPUT -j " + chainIn)
		b.oneProblem(b.try(), engine.Conflict, "foreign rule in OUTPUT")

		renamed := filter(dropClear)
		renamed.Chains[0].Name = "new"
		b.oneProblem(b.try(renamed), engine.Conflict, "foreign rule in OUTPUT")
		b.equal("the rules in force", b.sh("iptables -S | grep -c -- '-j DROP'"), "2")
	})
}

func TestAnIncompatibleTableIsUnknownOnlyIfItConcernsUs(t *testing.T) {
	on(t, "nft", func(b bench) {
		lab.Need(b, "nft")
		const nftOnly = " ct state new meta mark set numgen inc mod 2"
		want := filter(dropTelnet)
		b.sh("iptables -t mangle -A INPUT; nft add rule ip mangle INPUT" + nftOnly)
		b.apply(want)
		b.sh("nft add rule ip filter INPUT" + nftOnly)
		b.oneProblem(b.try(want), engine.Unknown, "table filter")
		b.oneProblem(b.try(), engine.Unknown, "table filter")
	})
}

func TestProgramsAreFoundWithoutPath(t *testing.T) {
	on(t, "nft", func(b bench) {
		b.Setenv("PATH", "/nonexistent")
		b.apply(filter(dropTelnet))
		b.inSync(filter(dropTelnet))
	})
}

func TestAMissingProgramMattersOnlyWhenNeeded(t *testing.T) {
	on(t, "nft", func(b bench) {
		b.sh(`iptables -A INPUT; for dir in /usr/local/sbin /usr/sbin /sbin; do [ ! -d $dir ] || mount -t tmpfs none $dir; done`)
		b.Setenv("PATH", "/nonexistent")
		b.apply()
		b.oneProblem(b.dryRun(filter(dropTelnet)), engine.Unknown, "is not installed")
	})
}

func TestAChangeIsOneCommit(t *testing.T) {
	on(t, "nft", func(b bench) {
		want := filter(dropTelnet)
		want.Chains = append(want.Chains, Chain{Name: "old", From: []string{"OUTPUT"}})
		b.apply(want)
		b.sh("iptables -I INPUT -j ACCEPT")
		before, known := currentRevision()
		if !known {
			b.Skip("the kernel has no namespace cookies")
		}
		b.apply(filter(dropClear))
		if after, _ := currentRevision(); after.generation != before.generation+1 {
			b.Fatalf("the generation went from %d to %d", before.generation, after.generation)
		}
	})
}
