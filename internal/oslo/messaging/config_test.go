package messaging

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestConfigure(t *testing.T) {
	want := Config{
		LoginMethod: "AMQPLAIN", Heartbeat: time.Minute,
		Retry: Retry{Delay: time.Second, Interval: time.Second, Backoff: 2 * time.Second, Max: 30 * time.Second},
	}
	check := func(url string, options ...string) {
		t.Helper()
		got, err := configure(url, options...)
		must(t, err)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(URL{})); diff != "" {
			t.Error(diff)
		}
	}
	check("rabbit://")
	check("rabbit://?heartbeat_rate=2", "ssl=", "ssl_enforce_fips_mode=False", "kombu_compression=gzip")

	want.TLS = TLS{Enabled: true, CAFile: "/ca", CheckName: true}
	want.Queues = Queues{Quorum: true, MaxMemoryBytes: 5}
	want.Retry.Delay = 500 * time.Millisecond
	check("rabbit://?ssl=1", "ssl=false", "kombu_ssl_ca_certs=/ca", "rabbit_quorum_queue=Yes",
		"rabbit_quroum_max_memory_bytes=5", "kombu_reconnect_delay=0.5")
}

func TestConfigureNamesTheOptionAtFault(t *testing.T) {
	for _, query := range []string{
		"sls=1",
		"ssl=maybe",
		"rabbit_use_ssl=maybe",
		"ssl_version=TLSv1",
		"ssl_enforce_fips_mode=true",
		"ssl_key_file=/key&ssl=1",
		"rabbit_login_method=RABBIT-CR-DEMO",
		"rabbit_login_method=EXTERNAL",
		"kombu_compression=zstd",
		"kombu_reconnect_delay=NaN",
		"rabbit_retry_interval=0",
		"rabbit_qos_prefetch_count=65536",
		"amqp_auto_delete=1&rabbit_quorum_queue=1",
	} {
		_, err := configure("rabbit://?" + query)
		want, _, _ := strings.Cut(query, "=")
		if fault, ok := errors.AsType[*OptionError](err); !ok || fault.Name != want {
			t.Errorf("%s gives %v", query, err)
		}
	}
}

func TestEachOptionIsOfOneSort(t *testing.T) {
	all := slices.Sorted(slices.Values(slices.Concat(Options())))
	if len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Errorf("a name is there twice: %v", all)
	}
}
