package messaging

import (
	"context"
	"errors"
	"fmt"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"
)

// caller is a connection with a reply queue, and the calls that wait on it.
type caller struct {
	*connection
	queue    string
	replies  <-chan amqp.Delivery
	blocks   <-chan amqp.Blocking
	finished chan struct{}

	mu      sync.Mutex
	waiting map[string]*call
	// blocked is set while the broker reads nothing from us.
	blocked error
}

func newReplyQueue() string { return "reply_" + newID() }

// newCaller declares the reply queue as exclusive. Every RabbitMQ allows that;
// the queue is on the node that we talk to; and no reply, with its keys, stays
// behind when we go.
func newCaller(conn *connection, queue string) (*caller, error) {
	channel, err := conn.amqp.Channel()
	if err != nil {
		return nil, err
	}
	c := &caller{connection: conn, queue: queue, finished: make(chan struct{}), waiting: map[string]*call{}}
	if err := declareExclusive(channel, queue); err != nil {
		return nil, fmt.Errorf("declare a reply queue: %w", err)
	}
	if c.replies, err = channel.Consume(queue, "", true, false, false, false, nil); err != nil {
		return nil, fmt.Errorf("consume the reply queue: %w", err)
	}
	c.blocks = conn.amqp.NotifyBlocked(make(chan amqp.Blocking, 1))
	return c, nil
}

// run hands replies to their calls until the connection or ctx ends.
func (c *caller) run(ctx context.Context, link *link) {
	defer close(c.finished)
	for c.life.Err() == nil {
		select {
		case delivery, ok := <-c.replies:
			if !ok {
				c.consumerEnded(errors.New("the reply queue was deleted"))
			} else {
				c.receive(&delivery)
			}
		case block, ok := <-c.blocks:
			if !ok {
				c.blocks = nil
			} else {
				c.setBlocked(block, link)
			}
		case <-ctx.Done():
			c.close(errClosed)
		case <-c.life.Done():
		}
	}
	if ctx.Err() == nil {
		link.lost(c.connection)
	}
}

func (c *caller) receive(delivery *amqp.Delivery) {
	var r reply
	err := decode(delivery, &r)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		// There is no telling whose it was.
		c.failAll(fmt.Errorf("read a reply: %w", err))
	} else if call := c.waiting[r.ID]; call != nil {
		call.take(&r)
	}
}

func (c *caller) setBlocked(block amqp.Blocking, link *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !block.Active {
		c.blocked = nil
		link.log.Info("RabbitMQ takes messages again", "broker", c.broker)
		return
	}
	link.log.Warn("RabbitMQ takes no messages", "broker", c.broker, "reason", block.Reason)
	c.blocked = fmt.Errorf("RabbitMQ at %s takes no messages: %s", c.broker, block.Reason)
	// An alarm holds for the whole cluster, so the server cannot reply either.
	c.failAll(c.blocked)
}

func (c *caller) failAll(err error) {
	for _, call := range c.waiting {
		call.finish(nil, err)
	}
}

func (c *caller) add(call *call) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocked == nil {
		c.waiting[call.id] = call
	}
	return c.blocked
}

func (c *caller) remove(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, call.id)
}
