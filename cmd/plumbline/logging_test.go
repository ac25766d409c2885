package main

import (
	"testing"

	"github.com/plumbline/plumbline/state/neutron"
)

func TestFlagsAndSettingsMakeTheLogsPathTogether(t *testing.T) {
	for want, c := range map[string]struct {
		flags    logging
		settings neutron.Logging
	}{
		"":                               {},
		"/set/neutron-ovn-vpn-agent.log": {settings: neutron.Logging{LogDir: "/set"}},
		"/set/flag.log":                  {logging{file: "flag.log"}, neutron.Logging{LogDir: "/set", LogFile: "set.log"}},
		"/flag/set.log":                  {logging{dir: "/flag"}, neutron.Logging{LogDir: "/set", LogFile: "set.log"}},
		"/set.log":                       {logging{dir: "/flag"}, neutron.Logging{LogFile: "/set.log"}},
	} {
		if got := c.flags.path(ovnAgent, c.settings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
