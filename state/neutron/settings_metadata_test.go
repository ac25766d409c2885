package neutron

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func metadataFrom(t *testing.T, text string) (*model.Metadata, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "agent.conf"), []byte("[DEFAULT]\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := ReadMetadataSettings("neutron-ovn-metadata-agent", []ConfigPath{{Name: filepath.Join(dir, "agent.conf")}, {Name: t.TempDir(), Dir: true}})
	return s.Intent.Metadata, err
}

func TestMetadataSettings(t *testing.T) {
	for text, want := range map[string]model.Metadata{
		// Nothing that only the VPN agent reads is a fault.
		"transport_url = kafka://\nnova_client_cert = /alone.pem": {Nova: model.Nova{URL: model.DefaultNovaURL}, Proxy: model.DefaultMetadataProxy()},
		`nova_metadata_host = 2001:db8::1
nova_metadata_port = 443
nova_metadata_protocol = https
metadata_proxy_shared_secret = pa$$word
auth_ca_cert = /ca.pem
nova_client_cert = /cert.pem
nova_client_priv_key = /key.pem
metadata_proxy_user = neutron
metadata_proxy_group = 7
metadata_backlog = 9
[metadata_haproxy]
timeout_connect = 1
timeout_client = 2
timeout_server = 3
timeout_http_request = 4
timeout_http_keep_alive = 5
[metadata_rate_limiting]
rate_limit_enabled = true
ip_versions = 4, 6
base_window_duration = 60
base_query_rate_limit = 6
burst_query_rate_limit = 2`: {
			Nova: model.Nova{URL: "https://[2001:db8::1]:443", SharedSecret: secret.New("pa$word"), TLS: model.TLS{CA: "/ca.pem", Certificate: "/cert.pem", Key: "/key.pem"}},
			Proxy: model.MetadataProxy{User: "neutron", Group: "7", Backlog: 9, Timeouts: model.MetadataTimeouts{
				Connect: time.Second, Client: 2 * time.Second, Server: 3 * time.Second, Request: 4 * time.Second, KeepAlive: 5 * time.Second,
			}},
			RateLimit: &model.RateLimit{
				IPv4: true, IPv6: true, Base: model.RateWindow{Duration: time.Minute, Requests: 6}, Burst: model.RateWindow{Duration: 10 * time.Second, Requests: 2},
			},
		},
	} {
		want.Enabled, want.Sync = true, model.SyncOff
		got, err := metadataFrom(t, text)
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestAFaultInTheMetadataSettingsHasAPlaceAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"nova_metadata_host = http://hunter2":                                  ":2: [DEFAULT] nova_metadata_host: expected a host name",
		"nova_metadata_port = hunter2":                                         ":2: [DEFAULT] nova_metadata_port: expected a number from 1 to 65535",
		"nova_metadata_protocol = hunter2":                                     ":2: [DEFAULT] nova_metadata_protocol: expected http or https",
		"metadata_proxy_shared_secret = hunter2\n debug = true":                ":2: [DEFAULT] metadata_proxy_shared_secret: the value runs on",
		"[agent]\nextensions = metadata, qos_hwol":                             ":3: [agent] extensions: only the metadata extension",
		"[metadata_rate_limiting]\nrate_limit_enabled = true\nip_versions = 5": ":4: [metadata_rate_limiting] ip_versions: expected 4, 6 or both",
	} {
		if _, err := metadataFrom(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v; want %s", text, err, want)
		}
	}
}

func TestEveryMetadataOptionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/options.md")
	for _, option := range metadataOptions() {
		if !strings.Contains(string(page), "`"+option.Name+"`") {
			t.Errorf("%s is not there: %v", option.Key, err)
		}
	}
}
