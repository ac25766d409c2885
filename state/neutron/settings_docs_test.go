package neutron

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/messaging"
)

// documentedOptions gives the heading under which the page lists each of the VPN agent's options.
func documentedOptions(t *testing.T) map[config.Key]string {
	page, err := os.ReadFile("../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	row, name := regexp.MustCompile("^\\| `\\[(\\w+)\\]` \\|([^|]+)"), regexp.MustCompile(`\w+`)
	headings := map[config.Key]string{}
	_, section, _ := strings.Cut(string(page), "\n## The VPN agent\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var heading string
	for line := range strings.SplitSeq(section, "\n") {
		if text, ok := strings.CutPrefix(line, "### "); ok {
			heading = text
		} else if cells := row.FindStringSubmatch(line); cells != nil {
			for _, option := range name.FindAllString(cells[2], -1) {
				headings[config.Key{Section: cells[1], Name: option}] = heading
			}
		}
	}
	return headings
}

func TestEveryOptionIsDocumented(t *testing.T) {
	documented := documentedOptions(t)
	want := map[config.Key]string{}
	for _, option := range declaredOptions() {
		want[option.Key] = "Used"
	}
	for _, limit := range optionLimits {
		want[limit.option.Key] = "Refused"
	}
	_, notNeeded, refused := messaging.Options()
	for heading, names := range map[string][]string{"Not needed": notNeeded, "Refused": refused} {
		for _, name := range names {
			want[rabbitOption(name).Key] = heading
		}
	}
	for key, heading := range want {
		if documented[key] != heading {
			t.Errorf("%s is under %q, and belongs under %q", key, documented[key], heading)
		}
	}
}

func TestOptionsDoWhatIsDocumented(t *testing.T) {
	for key, heading := range documentedOptions(t) {
		base := "[database]\nconnection = mysql://db/neutron\n"
		if slices.Contains([]string{"libreswan", "openswan", "pluto"}, key.Section) {
			base += "[vpnagent]\nvpn_device_driver = " + driverPackage + "ovn_ipsec.OvnLibreSwanDriver\n"
		}
		value := "odd=1"
		if key == optExtensions.Key {
			base, value = base+"[vpnagent]\nvpn_device_driver = "+driverPackage+"strongswan_ipsec.StrongSwanDriver\n", "vpnaas"
		}
		s, err := settingsFrom(t, ovnProgram, fmt.Sprintf("%s[%s]\n%s = %s", base, key.Section, key.Name, value))
		named := err != nil && strings.Contains(err.Error(), key.String())
		unchanged := err == nil && cmp.Equal(s, mustSettings(t, ovnProgram, base), sameSettings)
		if !map[string]bool{"Used": !unchanged, "Refused": named, "Not needed": unchanged}[heading] {
			t.Errorf("%s is under %q, but an odd value gives: unchanged %v, error %v", key, heading, unchanged, err)
		}
	}
}
