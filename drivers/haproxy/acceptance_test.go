//go:build acceptance

package haproxy_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestAcceptanceHAProxy3(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"parser":  TestParserHasNoComplaint,
		"refusal": TestRefusalNamesTheObjectAndNoSecret,
		"client":  TestClientFollowsReloads,
		"traffic": TestTraffic,
		"health":  TestReloadKeepsHealthAndNothingElse,
		"clients": TestReloadKeepsClientsWithTheirMembers,
	} {
		t.Run(name, func(t *testing.T) {
			if lab.Isolate(t) {
				lab.UseDebian13(t)
				lab.Shows(t, "haproxy -v", "version 3.0.")
				test(t)
			}
		})
	}
}
