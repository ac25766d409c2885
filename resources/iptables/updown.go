package iptables

import (
	"context"
	"regexp"

	"github.com/plumbline/plumbline/internal/netns"
)

// updownRule matches what strongSwan's _updown adds for an SA under leftfirewall=yes.
var updownRule = regexp.MustCompile(`^(-[sdio] \S+ )+-m policy --dir (in|out) --pol ipsec --reqid \d+ --proto (esp|ah) -j ACCEPT$`)

// RemoveUpdownRules removes the rules that a killed charon of someone else's has
// left in a namespace. Call it only where no such charon runs.
func RemoveUpdownRules(ctx context.Context, namespace string) error {
	for _, ipv6 := range []bool{false, true} {
		tables, err := new(reader).read(ctx, family{namespace, ipv6}, owner{}, []Table{{Name: "filter"}})
		if err != nil {
			return err
		}
		removal := &script{table: "filter"}
		for _, chain := range []string{"INPUT", "FORWARD", "OUTPUT"} {
			for _, text := range tables["filter"].chains[chain] {
				if updownRule.MatchString(text) {
					removal.add("-D %s %s", chain, text)
				}
			}
		}
		if len(removal.lines) == 0 {
			continue
		}
		if err := netns.Do(namespace, func() error { return runRestore(ctx, ipv6, removal) }); err != nil {
			return err
		}
	}
	return nil
}
