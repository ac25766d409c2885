package main

import (
	"testing"

	"github.com/plumbline/plumbline/state/neutron"
)

func TestFlagsAndSettingsMakeTheLogsPathTogether(t *testing.T) {
	for want, c := range map[string]struct {
		flags    logging
		settings neutron.Settings
	}{
		"":                               {},
		"/set/neutron-ovn-vpn-agent.log": {settings: neutron.Settings{LogDir: "/set"}},
		"/set/flag.log":                  {logging{file: "flag.log"}, neutron.Settings{LogDir: "/set", LogFile: "set.log"}},
		"/flag/set.log":                  {logging{dir: "/flag"}, neutron.Settings{LogDir: "/set", LogFile: "set.log"}},
		"/set.log":                       {logging{dir: "/flag"}, neutron.Settings{LogFile: "/set.log"}},
	} {
		if got := c.flags.path(c.settings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
