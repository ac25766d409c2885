package cloud

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestHealthSettings(t *testing.T) {
	for text, want := range map[string]string{
		"": "1s 5s 250ms 0  false invalid IP 0 [] 4194304",
		"heartbeat_interval = 10\nfailover_threshold =\nsock_rlimit = 0": "10s 50s 250ms 0  false invalid IP 0 [] 4194304",
		"bind_ip = 192.0.2.1":          "1s 5s 250ms 0  false 192.0.2.1 5555 [192.0.2.1:5555] 4194304",
		"bind_ip = ::\nbind_port = 77": "1s 5s 250ms 0  false :: 77 [] 4194304",
		`heartbeat_timeout = 60
health_check_interval = 3
failover_threshold = 7
heartbeat_key = insecure
sock_rlimit = 1000
controller_ip_port_list = 192.0.2.1:5555, [fd00::1]:5555,
  fd00::2:5556
[plumbline]
encrypt_heartbeats = true`: "1s 1m0s 3s 7 insecure true invalid IP 5555 [192.0.2.1:5555 [fd00::1]:5555 [fd00::2]:5556] 1000",
	} {
		settings, err := readText(t, accounts+"[health_manager]\n"+text)
		s := settings.Health
		got := fmt.Sprintln(s.Interval, s.Timeout, s.CheckEvery, s.Threshold, s.Key.Reveal(), s.Encrypt, s.BindIP, s.BindPort, s.Targets, s.ReceiveBuffer)
		if err != nil || got != want+"\n" {
			t.Errorf("%q: got %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestFaultyHealthSettings(t *testing.T) {
	for text, want := range map[string]string{
		"heartbeat_interval = 0":                          "octavia.conf:13: [health_manager] heartbeat_interval: expected a number from 1",
		"heartbeat_interval = 10\nheartbeat_timeout = 20": "octavia.conf:14: [health_manager] heartbeat_timeout: expected at least 3 times heartbeat_interval",
		"heartbeat_timeout = hunter2":                     "expected a number",
		"failover_threshold = 0":                          "expected a number from 1",
		"bind_ip = hunter2":                               "expected an IP address",
		"bind_port = 65536":                               "expected a number from 1 to 65535",
		"controller_ip_port_list = 192.0.2.1:1, hunter2":  "item 2 is not IP:PORT",
		"controller_ip_port_list = hunter2:5555":          "item 1 is not IP:PORT",
	} {
		_, err := readText(t, accounts+"[health_manager]\n"+text)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") || strings.Contains(got, "\n") {
			t.Errorf("%q: got %v, want only %q", text, err, want)
		}
	}
}

func TestEveryHealthOptionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/options.md")
	must(t, err)
	for _, option := range healthOptions() {
		if !strings.Contains(string(page), "`"+option.Name+"`") {
			t.Errorf("%s is not", option.Key)
		}
	}
}
