package messaging

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/wait"
)

// Server is a set of methods of version 1.0, which return nothing. They and
// Connected run one at a time, in the order of arrival, so they should be quick.
type Server struct {
	// The queues are Topic and, unless Host is empty, Topic.Host. Fanout is not
	// received.
	Topic, Host string
	// Methods get their keyword arguments as a JSON object. The text of an error
	// is logged, and sent to the caller.
	Methods map[string]func(args json.RawMessage) error
	// Connected, if set, runs each time that the queues are consumed anew. Casts
	// may have been lost before it.
	Connected func()
}

// Serve answers requests until ctx ends or the client is closed. It connects
// again and again for as long as that takes.
func (c *Client) Serve(ctx context.Context, s Server) {
	if !c.start() {
		return
	}
	defer c.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	link := newLink(&c.config, s.Topic, c.log)
	topology := newTopology(&c.config, s, link.log)
	dispatcher := &dispatcher{methods: s.Methods, ping: c.config.Ping, log: link.log}
	retry := c.config.Retry
	for pause := retry.Interval; ; {
		var in *inbox
		conn, err := link.connect(ctx, func(conn *connection) (err error) {
			in, err = topology.consume(conn)
			return err
		})
		if err != nil {
			if !wait.For(ctx, pause) {
				return
			}
			pause = max(retry.Interval, min(pause+retry.Backoff, retry.Max))
			continue
		}
		if s.Connected != nil {
			s.Connected()
		}
		in.serve(ctx, conn, dispatcher)
		if ctx.Err() != nil {
			return
		}
		link.lost(conn)
		pause = retry.Interval
		if !wait.For(ctx, retry.Delay+rand.N(retry.Splay+1)) {
			return
		}
	}
}

// inbox is a server's consumers on one connection.
type inbox struct {
	channel     *amqp.Channel
	topic, host <-chan amqp.Delivery
}

// serve returns when the connection has ended, which it does with ctx.
func (in *inbox) serve(ctx context.Context, conn *connection, d *dispatcher) {
	// From aside, since a blocked broker can stall a write.
	defer context.AfterFunc(ctx, func() { conn.close(errClosed) })()
	for {
		var delivery amqp.Delivery
		var ok bool
		select {
		case delivery, ok = <-in.topic:
		case delivery, ok = <-in.host:
		case <-conn.life.Done():
			return
		}
		if !ok {
			conn.consumerEnded(errors.New("a queue was deleted, or its node is down"))
			return
		}
		if err := in.handle(&delivery, d); err != nil {
			conn.consumerEnded(err)
			return
		}
	}
}

// handle acknowledges first, as Python does: a request runs once at most.
func (in *inbox) handle(delivery *amqp.Delivery, d *dispatcher) error {
	if err := delivery.Ack(false); err != nil {
		return err
	}
	queue, answer := d.dispatch(delivery)
	if answer == nil {
		return nil
	}
	message, err := encode(answer)
	if err != nil {
		return err
	}
	return in.channel.Publish("", queue, false, false, message)
}
