package messaging

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	loginAMQPlain = "AMQPLAIN"
	loginPlain    = "PLAIN"
	loginExternal = "EXTERNAL"

	// loginTimeout is how long one broker may keep us from trying the next.
	loginTimeout = 5 * time.Second
	// declareTimeout allows for the election in a quorum queue.
	declareTimeout = 30 * time.Second
	closeTimeout   = time.Second
)

// connection is one to a broker. The library's calls take no context; they
// return when the socket closes, which it does when the connection's life ends.
type connection struct {
	amqp   *amqp.Connection
	broker string
	// life's cause says why the connection ended.
	life context.Context
	end  context.CancelCauseFunc
}

// socket closes when a read fails. That frees a writer which the broker has
// stalled, and whose lock the library needs in order to shut down.
type socket struct{ net.Conn }

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		_ = s.Close()
	}
	return n, err
}

// dial logs in to a broker. The connection outlives ctx.
func dial(ctx context.Context, config *Config, broker Broker, name string) (*connection, error) {
	c := &connection{broker: broker.address()}
	c.life, c.end = context.WithCancelCause(context.Background())
	if err := c.within(ctx, loginTimeout, func() error { return c.login(config, broker, name) }); err != nil {
		c.end(err)
		return nil, err
	}
	closed := c.amqp.NotifyClose(make(chan *amqp.Error, 1))
	if c.amqp.IsClosed() {
		c.end(errClosed) // too early for a notice
	}
	go func() {
		if cause := <-closed; cause != nil {
			c.end(cause)
		}
	}()
	return c, nil
}

func (c *connection) login(config *Config, broker Broker, name string) error {
	tcp, err := new(net.Dialer).DialContext(c.life, "tcp", c.broker)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			return op.Err // without the address, which the caller adds
		}
		return err
	}
	context.AfterFunc(c.life, func() { _ = tcp.Close() })
	var stream net.Conn = socket{tcp}
	if config.TLS.Enabled {
		settings, err := config.TLS.config(broker.Host)
		if err != nil {
			return err
		}
		secured := tls.Client(stream, settings)
		if err := secured.HandshakeContext(c.life); err != nil {
			return fmt.Errorf("TLS: %w", err)
		}
		stream = secured
	}
	c.amqp, err = amqp.Open(stream, amqp.Config{
		SASL:       []amqp.Authentication{authentication(config.LoginMethod, broker)},
		Vhost:      config.URL.VHost,
		Heartbeat:  config.Heartbeat,
		Locale:     "en_US",
		Properties: amqp.Table{"product": "plumbline", "connection_name": "plumbline " + name},
	})
	return err
}

func authentication(method string, broker Broker) amqp.Authentication {
	switch method {
	case loginExternal:
		return &amqp.ExternalAuth{}
	case loginPlain:
		return &amqp.PlainAuth{Username: broker.User, Password: broker.Password.Reveal()}
	default:
		return &amqp.AMQPlainAuth{Username: broker.User, Password: broker.Password.Reveal()}
	}
}

// within runs work, and ends the connection if it outlasts the limit or ctx.
func (c *connection) within(ctx context.Context, limit time.Duration, work func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %v", limit))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })
	err := work()
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

// onChannel gives work a channel of its own, since a refusal closes the channel.
func (c *connection) onChannel(work func(*amqp.Channel) error) error {
	channel, err := c.amqp.Channel()
	if err != nil {
		return err
	}
	defer channel.Close()
	return work(channel)
}

// close says goodbye, so that the broker logs no warning.
func (c *connection) close(cause error) {
	timer := time.AfterFunc(closeTimeout, func() { c.end(cause) })
	defer timer.Stop()
	_ = c.amqp.Close()
	c.end(cause)
}

// declareExclusive declares a queue that ends with the connection. It names the
// type, since the virtual host's default may be one that cannot be exclusive.
func declareExclusive(channel *amqp.Channel, name string) error {
	_, err := channel.QueueDeclare(name, false, false, true, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeClassic})
	return err
}

// refused reports whether err is the broker's refusal with that code.
func refused(err error, code int) bool { return refusalCode(err) == code }

// refusalCode is zero unless err is a refusal. The library gives a broken
// socket codes too.
func refusalCode(err error) int {
	refusal, ok := errors.AsType[*amqp.Error](err)
	if !ok || (!refusal.Server && refusal.Code != amqp.AccessRefused) {
		return 0
	}
	return refusal.Code
}

// consumerEnded ends the connection after its deliveries have stopped: for the
// connection's own reason if it has closed, and otherwise for the one given.
func (c *connection) consumerEnded(cause error) {
	if c.amqp.IsClosed() {
		<-c.life.Done()
		return
	}
	c.close(cause)
}
