package cloud

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const accounts = `[service_auth]
auth_type = password
auth_url = http://keystone.example
username = octavia
password = hunter2
project_name = service
[keystone_authtoken]
auth_type = v3applicationcredential
auth_url = http://keystone.example
application_credential_id = a
application_credential_secret = hunter2
`

func TestSettings(t *testing.T) {
	for text, want := range map[string]string{
		"": "127.0.0.1:9876 true [amphora] SINGLE unix:/run/openvswitch/db.sock  1m0s",
		`[api_settings]
bind_host = ::
bind_port = 80
auth_strategy = noauth
enabled_provider_drivers = amphora:'The amphora driver', octavia:An alias, for old clients,
  ovn:OVN
default_provider_driver = ovn
[controller_worker]
loadbalancer_topology = ACTIVE_STANDBY
[ovn]
ovn_nb_connection = tcp:a:1, tcp:b:1
[networking]
reserved_ips = 169.254.169.254
[keystone_authtoken]
token_cache_time = -1`: "[::]:80 false [ovn amphora] ACTIVE_STANDBY unix:/run/openvswitch/db.sock tcp:a:1,tcp:b:1 -1s",
	} {
		s, err := readText(t, accounts+text)
		if got := fmt.Sprintln(s.Listen, s.Keystone, s.Providers, s.Topology, s.OVS, s.Cluster.Northbound, s.tokenLife); err != nil || got != want+"\n" {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}

func TestFaultySettings(t *testing.T) {
	for text, want := range map[string]string{
		"[api_settings]\nbind_port = hunter2":                                         "octavia.conf:13: [api_settings] bind_port: expected a number from 1 to 65535",
		"[api_settings]\nbind_host = hunter2":                                         "expected an IP address",
		"[api_settings]\nauth_strategy = testing":                                     "expected keystone or noauth",
		"[api_settings]\nenabled_provider_drivers = amphora:a,f5:b":                   "item 2 names neither amphora nor ovn",
		"[api_settings]\ndefault_provider_driver = ovn":                               "is not among enabled_provider_drivers",
		"[api_settings]\nminimum_tls_version = TLSv1.3":                               "is not supported",
		"[DEFAULT]\nhost = a # comment":                                               "expected one word",
		"[ovs]\novsdb_connection = ssl:a:1":                                           "an ssl: endpoint needs ssl_cert_file",
		"[networking]\nvalid_vip_networks = public":                                   "item 1 is not a network's id",
		"[networking]\nreserved_ips = 10.0.0.1":                                       "only link-local",
		"[oslo_policy]\npolicy_file = policy.yaml":                                    "policy files are not read",
		"[house_keeping]\nspare_amphora_pool_size = -1":                               "expected a number from 0 to 1000",
		"[house_keeping]\ncleanup_interval = 0":                                       "expected a number from 1 to",
		"[plumbline]\nrole = advanced":                                                "there is no such option",
		"[certificates]\ncert_manager = castellan_cert_manager":                       "expected barbican_cert_manager",
		"[service_auth]\nauth_type =\nauth_url =":                                     "an account is needed, for Neutron and Barbican",
		"[keystone_authtoken]\nauth_type = none\nendpoint_override = http://keystone": "an account is needed to validate tokens",
	} {
		if _, err := readText(t, accounts+text); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want only %q", text, err, want)
		}
	}
}

func TestHousekeepingSettings(t *testing.T) {
	for text, want := range map[string]string{
		"": "{0 168h0m0s 30s}",
		"spare_amphora_pool_size = 2\namphora_expiry_age = 0\ncleanup_interval = 1": "{2 0s 1s}",
	} {
		if s, err := readText(t, accounts+"[house_keeping]\n"+text); err != nil || fmt.Sprint(s.Housekeeping) != want {
			t.Errorf("got %v and %v, want %s", s.Housekeeping, err, want)
		}
	}
}

func TestEveryOptionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/options.md")
	must(t, err)
	for _, option := range ownOptions() {
		if name := strings.Replace(option.Name, "ovn_sb_", "ovn_nb_", 1); !strings.Contains(string(page), "`"+name+"`") && !strings.HasSuffix(name, "_quota") {
			t.Errorf("%s is not", option.Key)
		}
	}
}

func TestManualSettingsAreAccepted(t *testing.T) {
	page, err := os.ReadFile("../../../docs/serve.md")
	must(t, err)
	_, text, _ := strings.Cut(string(page), "```ini\n")
	text, _, _ = strings.Cut(text, "```")
	_, err = readText(t, text)
	must(t, err)
}
