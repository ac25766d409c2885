package neutron

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestControllerSettings(t *testing.T) {
	const account = "auth_type = password\nusername = neutron\npassword = hunter2\nproject_name = service\nauth_url = "
	for text, want := range map[string]string{
		"": `tcp:127.0.0.1:6641 default=false assumed=true log api="" keystone=""`,
		"[ovn]\novn_metadata_enabled = False\nneutron_sync_mode = migrate":                              "default=false assumed=false repair",
		"[DEFAULT]\nauth_strategy = noauth":                                                             `api="http://localhost:9696" keystone=""`,
		"[DEFAULT]\nauth_strategy = noauth\nbind_host = fd00::1\nbind_port = 80":                        `api="http://[fd00::1]:80"`,
		"[keystone_authtoken]\n" + account + "http://server":                                            `api="" keystone="http://server"`,
		"[neutron]\nendpoint_override = http://api\n[keystone_authtoken]\n" + account + "http://theirs": `api="http://api" keystone="http://theirs"`,
		"[neutron]\n" + account + "http://ours\n[keystone_authtoken]\nauth_type = other":                `keystone="http://ours"`,
		"[ovn]\nneutron_sync_mode = fix":                                                                "neutron.conf:2: [ovn] neutron_sync_mode: expected off, log or repair",
		"[ovn]\novn_metadata_enabled = perhaps":                                                         "neutron.conf:2: [ovn] ovn_metadata_enabled",
		"[ovn]\novn_nb_connection = ssl:db:6641":                                                        "needs [ovn] ovn_nb_certificate",
		"[ovn]\novn_nb_connection =":                                                                    "the value is empty",
	} {
		path := filepath.Join(t.TempDir(), "neutron.conf")
		if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := ReadControllerSettings("controller", []ConfigPath{{Name: path}, {Name: t.TempDir(), Dir: true}})
		got := fmt.Sprintf("%s default=%t assumed=%t %s api=%q keystone=%q", s.Northbound, s.Default, s.DefaultAssumed, s.Sync, s.API.Endpoint, s.API.AuthURL)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(fmt.Sprintf("%#v", s), "hunter2") {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
}
