package neutron

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/plumbline/plumbline/internal/oslo/messaging"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

const ovnProgram = "neutron-ovn-vpn-agent"

var sameSettings = cmp.Options{
	cmpopts.IgnoreUnexported(Database{}), // The tests on a server show what those do.
	cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) }),
}

// settingsFrom reads the text as the file "f", and none of the machine's files.
// It takes the file's directory out of an error.
func settingsFrom(t testing.TB, program, text string) (Settings, error) {
	t.Helper()
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "f"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := ReadSettings(program, []ConfigPath{{Name: filepath.Join(directory, "f")}, {Name: directory, Dir: true}})
	if err != nil {
		err = fmt.Errorf("%s", strings.ReplaceAll(err.Error(), directory+"/", ""))
	}
	return s, err
}

func mustSettings(t testing.TB, program, text string) Settings {
	t.Helper()
	s, err := settingsFrom(t, program, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSettingsOfAProductionHost(t *testing.T) {
	text, err := os.ReadFile("testdata/agent.conf")
	if err != nil {
		t.Fatal(err)
	}
	want := Settings{
		Host: "net1.example.com", Backend: "strongswan",
		Messaging: mustSettings(t, ovnProgram, "").Messaging,
		Database: Database{
			Network: "tcp", Address: "db.example.com:3306", Name: "neutron", User: "audit", Password: secret.New("p@ss#1"),
		},
		OVS: "tcp:127.0.0.1:6640", IntegrationBridge: "br-ovn", UseVeth: true,
		Southbound:    "ssl:192.0.2.1:6642,ssl:[2001:db8::2]:6642",
		SouthboundTLS: model.TLS{Certificate: "/etc/ovn/cert.pem", Key: "/etc/ovn/key.pem", CA: "/etc/ssl/ca.pem"},
		Northbound:    "ssl:192.0.2.1:6641",
		StateDir:      "/srv/neutron/ipsec", StrictProposals: true, Logging: Logging{Debug: true, LogDir: "/var/log/neutron"},
	}
	want.Messaging.URL = messaging.URL{VHost: "cloud", Brokers: []messaging.Broker{
		{Host: "mq1", Port: 5671, User: "neutron", Password: secret.New("pa$$word")},
		{Host: "mq2", Port: 5671, User: "neutron", Password: secret.New("pa$$word")},
	}}
	want.Messaging.Timeout = 3 * time.Minute
	want.Messaging.TLS.Enabled, want.Messaging.TLS.CAFile, want.Messaging.TLS.CheckName = true, "/etc/ssl/ca.pem", true
	want.Messaging.Queues.Quorum, want.Messaging.Queues.MaxMemoryLength = true, 100
	got := mustSettings(t, ovnProgram, string(text))
	if diff := cmp.Diff(want, got, sameSettings); diff != "" {
		t.Error(diff)
	}
	if printed := fmt.Sprintf("%v %+[1]v %#[1]v", got); strings.Contains(printed, "p@ss") || strings.Contains(printed, "$word") {
		t.Errorf("a password is printed: %s", printed)
	}
}

func TestSettingsDefaults(t *testing.T) {
	s := mustSettings(t, ovnProgram, "")
	host, _ := os.Hostname()
	got := fmt.Sprintln(s.Host, s.Southbound, s.IntegrationBridge, s.StateDir, s.Messaging.Exchange, s.Messaging.Timeout, s.Messaging.MaxTimeout)
	if want := host + " tcp:127.0.0.1:6642 br-int /var/lib/neutron/ipsec neutron 1m0s 10m0s\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if s.Database != (Database{}) || s.Northbound != "" || s.LogFile != "" || !strings.HasSuffix(s.OVS, "/run/openvswitch/db.sock") {
		t.Errorf("%+v", s)
	}
}

func TestSettingsDriver(t *testing.T) {
	const (
		named   = "[vpnagent]\nvpn_device_driver = " + driverPackage
		bundled = "/usr/lib/python3/dist-packages/neutron_vpnaas/services/vpn/device_drivers/template/"
	)
	for _, c := range []struct {
		program, text string
		want          deviceDriver
	}{
		{ovnProgram, "", deviceDriver{"strongswan", false}},
		{l3Program, "[DEFAULT]\ninterface_driver = linuxbridge", deviceDriver{"libreswan", true}},
		{"plumbline", named + "strongswan_ipsec.StrongSwanDriver", deviceDriver{"strongswan", true}},
		{l3Program, strings.Repeat(named+"ovn_ipsec.OvnLibreSwanDriver\n", 2), deviceDriver{"libreswan", false}},
		{ovnProgram, "[libreswan]\nipsec_config_template = /of/the/other/back/end", deviceDriver{"strongswan", false}},
		{ovnProgram, "[strongswan]\nipsec_config_template = " + bundled + "strongswan/ipsec.conf.template", deviceDriver{"strongswan", false}},
		{l3Program, "[openswan]\nipsec_secret_template = " + bundled + "openswan/ipsec.secret.template", deviceDriver{"libreswan", true}},
	} {
		if s := mustSettings(t, c.program, c.text); (deviceDriver{s.Backend, s.L3}) != c.want {
			t.Errorf("%s with %q: %s, L3 %v", c.program, c.text, s.Backend, s.L3)
		}
	}
}

func TestSettingsFaultsComeAllAtOnce(t *testing.T) {
	_, err := settingsFrom(t, ovnProgram, `[DEFAULT]
host = net1 # this one
transport_url = rabbit://neutron:pa$hunter2@mq/
debug = maybe
rpc_response_timeout = 1m
log_dir = /var/log
  password = hunter2
[vpnagent]
vpn_device_driver = `+driverPackage+`ovn_ipsec.OvnStrongSwanDriver
vpn_device_driver = `+driverPackage+`ovn_ipsec.OvnLibreSwanDriver
vpn_device_driver = `+driverPackage+`ipsec.OpenSwanDriver
[ovs]
ovsdb_connection = /run/openvswitch/db.sock
[ovn]
ovn_sb_connection = ssl:192.0.2.1:6642
ovn_sb_ca_cert = ca.pem
ovn_sb_certificate = cert.pem
[oslo_messaging_rabbit]
amqp_durable_queues = 2
ssl_version = SSLv3
[strongswan]
ipsec_config_template = /etc/neutron/ipsec.conf.template
[database]
connection = postgresql://no:fault@yet/neutron
`)
	want := []string{
		`f:2: [DEFAULT] host: expected one word`,
		`f:5: [DEFAULT] rpc_response_timeout: expected a number of seconds from 1 to 86400`,
		`f:3: [DEFAULT] transport_url: the $ at character 20 of the value names no option`,
		`f:19: [oslo_messaging_rabbit] amqp_durable_queues: must be one of`,
		`f:20: [oslo_messaging_rabbit] ssl_version: must be one of`,
		`f:4: [DEFAULT] debug: expected true or false`,
		`f:6: [DEFAULT] log_dir: the value runs on into the next line`,
		`f:10: [vpnagent] vpn_device_driver: only one driver is supported`,
		`f:11: [vpnagent] vpn_device_driver: this driver is not supported`,
		`f:13: [ovs] ovsdb_connection: endpoint 1 is not unix:/PATH`,
		`f:15: [ovn] ovn_sb_connection: an ssl: endpoint needs [ovn] ovn_sb_private_key`,
		`f:22: [strongswan] ipsec_config_template: this value is not supported`,
	}
	got := strings.Split(fmt.Sprint(err), "\n")
	if len(got) != len(want) || strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], want[i]) {
			t.Errorf("got  %s\nwant %s", got[i], want[i])
		}
	}
}

// A password is one indented line, or one substitution, away from any option.
func TestAMisspeltOptionOfOurOwnIsAFault(t *testing.T) {
	_, err := settingsFrom(t, ovnProgram, "[agent]\nunheard_of = 1\n[plumbline]\nstrict_proposal = true\n")
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "f:4") || !strings.Contains(got, "strict_proposal: there is no such option") {
		t.Errorf("got %s", got)
	}
}

func TestNoFaultQuotesAPassword(t *testing.T) {
	const url = "transport_url = rabbit://neutron:hunter2@mq/\n"
	for _, option := range declaredOptions() {
		for _, value := range []string{"x\n " + url, "x,\n " + url, "$transport_url", "${database.connection}"} {
			s, err := settingsFrom(t, ovnProgram, fmt.Sprintf("[database]\nconnection = mysql://u:hunter2@db/n\n[DEFAULT]\n%s[%s]\n%s = %s",
				url, option.Section, option.Name, value))
			if faults := fmt.Sprint(err, s.Database.Unusable); strings.Contains(faults, "hunter2") {
				t.Error(faults)
			}
		}
	}
}
