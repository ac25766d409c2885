package file_test

import (
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func metadata(fields string) string {
	return top("ovn: {northbound: 'unix:/nb', southbound: 'unix:/sb'}\nmetadata: {" + fields + "}")
}

func TestMetadataDefaults(t *testing.T) {
	want := &model.Metadata{Enabled: true, Nova: model.Nova{URL: "http://127.0.0.1:8775"}, Sync: model.SyncLog}
	if d := diff(want, mustLoad(t, metadata("")).Metadata); d != "" {
		t.Error(d)
	}
}

func TestMetadataFromSeveralFiles(t *testing.T) {
	directory := writeFiles(t, map[string]string{
		"a.yaml": metadata(`enabled: no, sync: off, networks: {a: {metadata_enabled: true}, n: {metadata_enabled: null}},
  rate_limit: {ip_versions: 6, burst_window_duration: 1, burst_query_rate_limit: 3},
  nova: {url: "https://nova:8775/", shared_secret_file: secret, tls: {ca: ca.pem}}`),
		"b.yaml": top("metadata: {networks: {b: {metadata_enabled: false, addresses: 10.0.0.2}}}"),
		"secret": "hunter2\n",
	})
	result, err := file.Load(directory, file.Options{})
	must(t, err)
	want := &model.Metadata{
		Networks: map[string]model.MetadataSetting{
			"a": {Switch: model.SwitchOn}, "n": {},
			"b": {Switch: model.SwitchOff, Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.2")}},
		},
		Nova:      model.Nova{URL: "https://nova:8775", SharedSecret: secret.New("hunter2"), TLS: model.TLS{CA: filepath.Join(directory, "ca.pem")}},
		RateLimit: &model.RateLimit{IPv6: true, Base: model.RateWindow{Duration: 10 * time.Second, Requests: 10}, Burst: model.RateWindow{Duration: time.Second, Requests: 3}},
		Sync:      model.SyncOff,
	}
	if d := diff(want, result.Intent.Metadata); d != "" {
		t.Error(d)
	}
}

func TestMetadataRefusals(t *testing.T) {
	wantRefusals(t, []refusal{
		{top("metadata: {}"), "metadata: needs ovn.northbound and ovn.southbound"},
		{metadata("sync: fix"), `metadata.sync: unknown value "fix"`},
		{metadata("networks: {a: {metadata_enabled: maybe}}"), `networks.a.metadata_enabled: "maybe" is not true or false`},
		{metadata("networks: {a: {metadata_enabled: }}"), "networks.a.metadata_enabled: has no value"},
		{metadata("networks: {a: false}"), "networks.a: expected a mapping"},
		{metadata("networks: {a: {}, neutron-a: {}}"), "is named twice"},
		{metadata("networks: {a: {addresses: 'fd00::2'}}"), "is not a unicast IPv4 address"},
		{metadata("nova: {url: 'nova:8775'}"), "nova.url: \"nova:8775\" is not http://"},
		{metadata("nova: {url: 'http://nova:99999'}"), "is not http://"},
		{metadata("nova: {url: 'http://nova/latest'}"), "has a path"},
		{metadata("nova: {tls: {ca: ca.pem}}"), "nova.tls: is only for an https URL"},
		{metadata("nova: {url: 'https://nova', tls: {key: k}}"), "a certificate and its key come together"},
		{metadata("nova: {url: 'https://nova', tls: {ca: c}, insecure: true}"), "would leave tls.ca unused"},
		{metadata("nova: {shared_secret: a, shared_secret_file: b}"), "give shared_secret or shared_secret_file, not both"},
		{metadata("nova: {shared_secret_file: /no/such/file}"), "nova.shared_secret_file: cannot read"},
		{metadata("rate_limit: {ip_versions: [5]}"), `"5" is not 4 or 6`},
		{metadata("rate_limit: {base_query_rate_limit: 0}"), "base_query_rate_limit: 0 would refuse every request"},
		{metadata("rate_limit: {burst_window_duration: 1ms}"), "burst_window_duration: 1ms is out of range"},
	})
}

func TestMetadataFaultsHideTheSecret(t *testing.T) {
	for _, nova := range []string{"shared_secret: abc,hunter2", "shared_secret:hunter2", "shared_secret: [hunter2]", "hunter2", "url: 'http://u:hunter2@nova'"} {
		if _, err := load(metadata("nova: {" + nova + "}")); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", nova, err)
		}
	}
}
