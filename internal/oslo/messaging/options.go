package messaging

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// option is one of [oslo_messaging_rabbit].
type option struct {
	name, fallback string
	set            func(value string) error
}

func (c *Config) options() []option {
	return []option{
		{"amqp_auto_delete", "false", boolean(&c.Queues.AutoDelete)},
		{"amqp_durable_queues", "false", boolean(&c.Queues.Durable)},
		{"enable_cancel_on_failover", "false", boolean(&c.Queues.CancelOnFailover)},
		{"heartbeat_timeout_threshold", "60", seconds(&c.Heartbeat, 0)},
		{"kombu_compression", "", readableCompression},
		{"kombu_failover_strategy", "round-robin", choice(&c.Shuffle, map[string]bool{"round-robin": false, "shuffle": true})},
		{"kombu_reconnect_delay", "1", seconds(&c.Retry.Delay, 0)},
		{"kombu_reconnect_splay", "0", seconds(&c.Retry.Splay, 0)},
		{"rabbit_interval_max", "30", seconds(&c.Retry.Max, 1)},
		{"rabbit_login_method", loginAMQPlain, choice(&c.LoginMethod, map[string]string{
			"amqplain": loginAMQPlain, "plain": loginPlain, "external": loginExternal,
		})},
		{"rabbit_qos_prefetch_count", "0", count(&c.Queues.Prefetch, math.MaxUint16)},
		{"rabbit_quorum_delivery_limit", "0", integer(&c.Queues.DeliveryLimit, -1, math.MaxInt)},
		{"rabbit_quorum_max_memory_bytes", "0", count(&c.Queues.MaxMemoryBytes, math.MaxInt)},
		{"rabbit_quorum_max_memory_length", "0", count(&c.Queues.MaxMemoryLength, math.MaxInt)},
		{"rabbit_quorum_queue", "false", boolean(&c.Queues.Quorum)},
		{"rabbit_retry_backoff", "2", seconds(&c.Retry.Backoff, 0)},
		{"rabbit_retry_interval", "1", seconds(&c.Retry.Interval, 1)},
		{"ssl", "false", boolean(&c.TLS.Enabled)},
		{"ssl_ca_file", "", text(&c.TLS.CAFile)},
		{"ssl_cert_file", "", text(&c.TLS.CertFile)},
		{"ssl_enforce_hostname_verification", "", func(value string) error {
			// Python checks no name unless it has a CA file.
			return boolean(&c.TLS.CheckName)(cmp.Or(value, strconv.FormatBool(c.TLS.CAFile != "")))
		}},
		{"ssl_key_file", "", text(&c.TLS.KeyFile)},
		{"ssl_version", "SSLv23", choice(&c.TLS.Version, map[string]uint16{
			"sslv23": 0, "tlsv1_2": tls.VersionTLS12, "tlsv1_3": tls.VersionTLS13,
		})},
	}
}

// formerNames still work in releases that are in use.
var formerNames = map[string]string{
	"rabbit_quorum_max_memory_bytes":  "rabbit_quroum_max_memory_bytes",
	"rabbit_quorum_max_memory_length": "rabbit_quroum_max_memory_length",
	"ssl":                             "rabbit_use_ssl",
	"ssl_ca_file":                     "kombu_ssl_ca_certs",
	"ssl_cert_file":                   "kombu_ssl_certfile",
	"ssl_key_file":                    "kombu_ssl_keyfile",
	"ssl_version":                     "kombu_ssl_version",
}

var refusedOptions = []option{
	{"ssl_enforce_fips_mode", "false", func(value string) error {
		var on bool
		if err := boolean(&on)(value); err != nil || !on {
			return err
		}
		return errors.New("it switches OpenSSL's mode, and this program does not use OpenSSL")
	}},
}

var unneededOptions = []string{
	// Python's threads and pools.
	"conn_pool_min_size", "conn_pool_ttl", "heartbeat_in_pthread", "heartbeat_rate", "rpc_conn_pool_size",
	// We have no fanout queue, and our reply queue ends with its connection.
	"hostname", "processname", "rabbit_stream_fanout", "rabbit_transient_queues_ttl", "rabbit_transient_quorum_queue", "use_queue_manager",
	// A reply to a caller that has gone is not sent again.
	"direct_mandatory_flag", "kombu_missing_consumer_retry_timeout", "kombu_reconnect_timeout",
	// RabbitMQ has ignored it since 3.0.
	"rabbit_ha_queues",
}

// Options names the options of [oslo_messaging_rabbit]: those that are used,
// those that have no bearing on this client, and those that may not be on.
func Options() (used, notNeeded, refused []string) {
	names := func(options []option) (names []string) {
		for _, option := range options {
			names = append(names, option.name)
		}
		return names
	}
	used = slices.AppendSeq(names(new(Config).options()), maps.Values(formerNames))
	slices.Sort(used)
	return used, slices.Sorted(slices.Values(unneededOptions)), names(refusedOptions)
}

// readableCompression refuses what the server's replies could not be read in.
// What we send is small, and goes as it is.
func readableCompression(value string) error {
	if !slices.Contains([]string{"", "gzip", "zlib", "bzip", "bzip2"}, value) {
		return errors.New("must be gzip or bzip2")
	}
	return nil
}

func text(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func choice[T any](field *T, choices map[string]T) func(string) error {
	return func(value string) error {
		chosen, ok := choices[strings.ToLower(value)]
		if !ok {
			return fmt.Errorf("must be one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		*field = chosen
		return nil
	}
}

func boolean(field *bool) func(string) error {
	return choice(field, map[string]bool{
		"true": true, "yes": true, "on": true, "1": true,
		"false": false, "no": false, "off": false, "0": false,
	})
}

func count(field *int, most int) func(string) error { return integer(field, 0, most) }

func integer(field *int, least, most int) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < least || *field > most {
			return fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return nil
	}
}

func seconds(field *time.Duration, least float64) func(string) error {
	const most = math.MaxUint16 // as AMQP's heartbeat
	return func(value string) error {
		if n, err := strconv.ParseFloat(value, 64); err == nil && n >= least && n <= most {
			*field = time.Duration(n * float64(time.Second))
			return nil
		}
		return fmt.Errorf("must be a number of seconds from %v to %d", least, most)
	}
}
