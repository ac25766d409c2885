package messaging

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"
)

// Config says how to reach a cloud's brokers. Set the first five fields, and
// have [Config.Configure] fill in the rest.
type Config struct {
	URL URL
	// Exchange is control_exchange.
	Exchange string
	// Timeout is how long a call may take. Each time that a method exceeds it,
	// it doubles for that method, up to MaxTimeout.
	Timeout, MaxTimeout time.Duration
	// Ping is rpc_ping_enabled: a server has the method oslo_rpc_server_ping.
	Ping bool

	TLS         TLS
	LoginMethod string
	// Heartbeat of zero leaves the choice to the broker.
	Heartbeat time.Duration
	// Shuffle tries the brokers in a new order each time, rather than in turn.
	Shuffle bool
	Retry   Retry
	Queues  Queues
}

// Retry paces a server's attempts to connect. After losing a connection it
// waits for Delay and a random part of Splay. When all brokers have failed it
// waits for Interval, and for Backoff more each time, up to Max.
type Retry struct {
	Delay, Splay           time.Duration
	Interval, Backoff, Max time.Duration
}

// Queues says how a server declares and consumes its queues.
type Queues struct {
	Durable, AutoDelete, Quorum bool
	// These limits are for quorum queues; zero leaves them to the broker.
	DeliveryLimit, MaxMemoryLength, MaxMemoryBytes int
	Prefetch                                       int
	CancelOnFailover                               bool
}

// OptionError is a fault in one option of [oslo_messaging_rabbit], or of the
// URL's query if that has the name.
type OptionError struct {
	Name  string
	Cause error
}

func (e *OptionError) Error() string { return e.Name + ": " + e.Cause.Error() }

func (e *OptionError) Unwrap() error { return e.Cause }

// Configure fills in the options of [oslo_messaging_rabbit], which lookup reads,
// with oslo.messaging's defaults. The URL's query wins. An error is an
// [*OptionError].
func (c *Config) Configure(lookup func(name string) (value string, set bool)) error {
	known := slices.Concat(Options())
	for _, name := range slices.Sorted(maps.Keys(c.URL.Options)) {
		if !slices.Contains(known, name) {
			return &OptionError{name, errors.New("is in the URL's query, but is no option of [oslo_messaging_rabbit]")}
		}
	}
	for _, option := range slices.Concat(c.options(), refusedOptions) {
		name, value := c.read(option.name, lookup)
		if err := option.set(cmp.Or(value, option.fallback)); err != nil {
			return &OptionError{name, err}
		}
	}
	switch {
	case c.Queues.Quorum && c.Queues.AutoDelete:
		return &OptionError{"amqp_auto_delete", errors.New("RabbitMQ does not allow it with rabbit_quorum_queue")}
	case c.LoginMethod == loginExternal && (!c.TLS.Enabled || c.TLS.CertFile == ""):
		return &OptionError{"rabbit_login_method", errors.New("EXTERNAL needs ssl and ssl_cert_file")}
	case c.TLS.Enabled && c.TLS.KeyFile != "" && c.TLS.CertFile == "":
		return &OptionError{"ssl_key_file", errors.New("needs ssl_cert_file")}
	}
	return nil
}

// read returns an option's value, if it has one, and the name that it is set by.
func (c *Config) read(option string, lookup func(string) (string, bool)) (name, value string) {
	names := []string{option}
	if former, ok := formerNames[option]; ok {
		names = append(names, former)
	}
	for _, name := range names {
		if value, set := c.URL.Options[name]; set {
			return name, value
		}
	}
	for _, name := range names {
		if value, set := lookup(name); set {
			return name, value
		}
	}
	return option, ""
}
