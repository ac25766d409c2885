package messaging

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/wait"
)

const (
	// defaultPrefetch keeps a backlog in the broker, where Python would take it all.
	defaultPrefetch = 64
	standInCheck    = 5 * time.Second
)

// topology is a server's exchange and queues. It declares them as the Python
// agent would, so that either can take over from the other.
type topology struct {
	Queues
	exchange      string
	exchangeFlags exchangeFlags
	topic, host   string // the queues, each bound by its name
	log           *slog.Logger
	warned        map[string]bool
	// transientRefused is set once a broker has allowed only durable queues.
	transientRefused bool
}

type exchangeFlags struct{ durable, autoDelete bool }

func newTopology(config *Config, s Server, log *slog.Logger) *topology {
	t := &topology{Queues: config.Queues, exchange: config.Exchange, topic: s.Topic, log: log, warned: map[string]bool{}}
	t.Durable = t.Durable || t.Quorum
	t.exchangeFlags = exchangeFlags{t.Durable, t.AutoDelete}
	if s.Host != "" {
		t.host = s.Topic + "." + s.Host
	}
	return t
}

// consume declares and binds everything, whatever was there before: a durable
// queue outlasts a restart, but its binding to a transient exchange does not.
func (t *topology) consume(conn *connection) (in *inbox, err error) {
	if t.topic == "" || len(cmp.Or(t.host, t.topic)) > maxName {
		return nil, fmt.Errorf("a queue needs a name of 1 to %d bytes", maxName)
	}
	if err := t.declareExchange(conn); err != nil {
		return nil, fmt.Errorf("declare the exchange %s: %w", t.exchange, err)
	}
	in = &inbox{}
	if in.channel, err = conn.amqp.Channel(); err != nil {
		return nil, err
	}
	if err := in.channel.Qos(cmp.Or(t.Prefetch, defaultPrefetch), 0, false); err != nil {
		return nil, err
	}
	if in.topic, err = t.consumeQueue(conn, in.channel, t.topic); err == nil && t.host != "" {
		in.host, err = t.consumeQueue(conn, in.channel, t.host)
	}
	return in, err
}

// declareExchange learns the flags of an existing exchange, which are the
// server's. Should a restart take the exchange away, to make it again with our
// own would lock the server out.
func (t *topology) declareExchange(conn *connection) error {
	declare := func(flags exchangeFlags) error {
		return conn.onChannel(func(channel *amqp.Channel) error {
			return channel.ExchangeDeclare(t.exchange, amqp.ExchangeTopic, flags.durable, flags.autoDelete, false, false, nil)
		})
	}
	mismatch := declare(t.exchangeFlags)
	if !refused(mismatch, amqp.PreconditionFailed) {
		return mismatch
	}
	t.warnOnce("using the exchange with the flags that it has", t.exchange, mismatch)
	for _, flags := range []exchangeFlags{{false, false}, {true, false}, {false, true}, {true, true}} {
		if err := declare(flags); err == nil {
			t.exchangeFlags = flags
			break
		} else if !refused(err, amqp.PreconditionFailed) {
			return err
		}
	}
	return nil
}

func (t *topology) consumeQueue(conn *connection, channel *amqp.Channel, name string) (<-chan amqp.Delivery, error) {
	queue := name
	var arguments amqp.Table
	switch err := t.declareQueue(conn, name); {
	case refused(err, amqp.PreconditionFailed):
		t.warnOnce("using the queue with the flags that it has", name, err)
	case refused(err, amqp.NotFound):
		t.log.Warn("using a stand-in for a queue whose node is down", "name", name)
		if queue, err = standIn(conn, channel, name); err != nil {
			return nil, fmt.Errorf("declare a stand-in for the queue %s: %w", name, err)
		}
	case err != nil:
		return nil, fmt.Errorf("declare the queue %s: %w", name, err)
	case t.CancelOnFailover && !t.Quorum: // a quorum queue refuses it
		arguments = amqp.Table{"x-cancel-on-ha-failover": true}
	}
	if err := channel.QueueBind(queue, name, t.exchange, false, nil); err != nil {
		return nil, fmt.Errorf("bind the queue %s: %w", name, err)
	}
	deliveries, err := channel.Consume(queue, "", false, false, false, false, arguments)
	if err != nil {
		return nil, fmt.Errorf("consume the queue %s: %w", name, err)
	}
	return deliveries, nil
}

func (t *topology) declareQueue(conn *connection, name string) error {
	declare := func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclare(name, t.Durable || t.transientRefused, t.AutoDelete, false, false, t.arguments())
		return err
	}
	err := conn.onChannel(declare)
	switch {
	case refused(err, amqp.NotFound):
		// It is on record, but its node is down.
		return conn.onChannel(func(channel *amqp.Channel) error {
			if _, err := channel.QueueDelete(name, false, false, false); err != nil {
				return err
			}
			return declare(channel)
		})
	case refused(err, amqp.InternalError) && strings.Contains(err.Error(), "transient_nonexcl_queues"):
		// That has closed the connection, so this is for the next one.
		t.transientRefused = true
		t.warnOnce("making the queue durable, as RabbitMQ demands", name, err)
	}
	return err
}

// standIn declares a queue to bind in place of a durable one that cannot even be
// deleted until its node is back. Then it ends the connection, for a fresh start.
func standIn(conn *connection, channel *amqp.Channel, absent string) (name string, err error) {
	name = "standin_" + newID()
	if err := declareExclusive(channel, name); err != nil {
		return "", err
	}
	look := func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclarePassive(absent, false, false, false, false, nil)
		return err
	}
	go func() {
		for wait.For(conn.life, standInCheck) {
			if conn.onChannel(look) == nil {
				conn.close(fmt.Errorf("the queue %s is back", absent))
			}
		}
	}()
	return name, nil
}

func (t *topology) arguments() amqp.Table {
	if !t.Quorum {
		return nil
	}
	arguments := amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum}
	for name, limit := range map[string]int{
		"x-delivery-limit":       t.DeliveryLimit,
		"x-max-in-memory-length": t.MaxMemoryLength,
		"x-max-in-memory-bytes":  t.MaxMemoryBytes,
	} {
		if limit != 0 {
			arguments[name] = int64(limit)
		}
	}
	return arguments
}

func (t *topology) warnOnce(message, name string, cause error) {
	if !t.warned[message+name] {
		t.warned[message+name] = true
		t.log.Warn(message, "name", name, "error", cause)
	}
}
