package neutron

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/messaging"
	"github.com/plumbline/plumbline/internal/secret"
)

const maxCallTimeout = 24 * 60 * 60 // seconds

func (r *settingsReader) messaging() messaging.Config {
	c := messaging.Config{
		Exchange:   r.name(optExchange),
		Timeout:    r.seconds(optCallTimeout),
		MaxTimeout: r.seconds(optMaxCallTimeout),
		Ping:       r.boolean(optPing),
	}
	transport, ok := r.line(optTransportURL)
	if ok {
		var err error
		if c.URL, err = messaging.ParseURL(secret.New(transport.Text)); err != nil {
			r.check(transport.Faultf("%w", err))
		}
	}

	// Configure stops at a fault, so it runs again without each option that it rejects.
	rejected := map[string]bool{}
	for {
		err := c.Configure(func(name string) (string, bool) {
			value, ok := r.line(rabbitOption(name))
			if !ok || rejected[name] {
				return "", false
			}
			return value.Text, value.IsSet()
		})
		fault, isFault := errors.AsType[*messaging.OptionError](err)
		if !isFault {
			r.check(err)
			return c
		}
		if _, inURL := c.URL.Options[fault.Name]; inURL {
			r.check(transport.Faultf("%w", fault))
			return c
		}
		if rejected[fault.Name] {
			return c
		}
		value, _ := r.value(rabbitOption(fault.Name))
		rejected[fault.Name] = !r.check(value.Faultf("%w", fault.Cause))
	}
}

func (r *settingsReader) seconds(option config.Option) time.Duration {
	value, ok := r.line(option)
	seconds, err := strconv.Atoi(value.Text)
	if ok && (err != nil || seconds < 1 || seconds > maxCallTimeout) {
		r.check(value.Faultf("expected a number of seconds from 1 to %d", maxCallTimeout))
	}
	return time.Duration(seconds) * time.Second
}

func rabbitOption(name string) config.Option {
	return config.Declare("oslo_messaging_rabbit", name, "")
}

func rabbitOptions() []config.Option {
	used, _, refused := messaging.Options()
	var options []config.Option
	for _, name := range slices.Concat(used, refused) {
		options = append(options, rabbitOption(name))
	}
	return options
}
