package messaging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/wait"
)

// ErrNoConsumer means that nobody consumes the topic: the server is down, or
// uses another exchange or virtual host.
var ErrNoConsumer = errors.New("nobody consumes the topic")

const (
	// consumerCheck is how often a waiting call looks whether its server is still there.
	consumerCheck = 5 * time.Second
	// A busy quorum queue reports no consumers rather than answer late, so that
	// answer counts only when it is repeated.
	consumerLooks = 3
	consumerPause = 100 * time.Millisecond
)

// Call calls a method as an administrator. The keyword arguments are args as a
// JSON object, or nil; the method's value is decoded into result, unless that is
// nil. Calls may be concurrent. None is repeated, and one that failed may yet run.
//
// Without a connection it tries each broker once. It fails early when the
// connection is lost, when the broker takes no messages, and with
// [ErrNoConsumer]. It declares nothing but its own reply queue.
func (c *Client) Call(ctx context.Context, topic, method string, args, result any) error {
	value, err := c.call(ctx, topic, method, args)
	if err == nil && result != nil && value != nil {
		if err = unmarshal(value, result); err != nil {
			err = fmt.Errorf("read the result: %w", err)
		}
	}
	if err != nil {
		return fmt.Errorf("call %s on %s: %w", method, topic, err)
	}
	return nil
}

func (c *Client) call(ctx context.Context, topic, method string, args any) (json.RawMessage, error) {
	if len(topic) > maxName {
		return nil, fmt.Errorf("a topic may have %d bytes at most", maxName)
	}
	caller, err := c.caller(ctx)
	if err != nil {
		return nil, err
	}
	timeout := c.timeout(method)
	call := &call{id: newID(), exchange: c.config.Exchange, topic: topic, outcome: make(chan outcome, 1)}
	message, err := encodeCall(call.id, caller.queue, method, args)
	if err != nil {
		return nil, err
	}
	message.Expiration = strconv.FormatInt(timeout.Milliseconds(), 10)

	if err := caller.add(call); err != nil {
		return nil, err
	}
	defer caller.remove(call)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if err := caller.onChannel(func(channel *amqp.Channel) error { return call.send(ctx, channel, message) }); err != nil && !caller.amqp.IsClosed() {
			call.finish(nil, err)
		}
	}()

	select {
	case outcome := <-call.outcome:
		return outcome.value, outcome.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-caller.life.Done():
		// The reply may have gone with the queue, so waiting for it could be in vain.
		return nil, fmt.Errorf("lost the connection to RabbitMQ at %s: %w", caller.broker, context.Cause(caller.life))
	case <-time.After(timeout):
		if !call.confirmed.Load() {
			err := fmt.Errorf("RabbitMQ at %s did not take the request in %v", caller.broker, timeout)
			caller.end(err)
			return nil, err
		}
		c.lengthenTimeout(method, timeout)
		return nil, fmt.Errorf("no reply in %v: %w", timeout, context.DeadlineExceeded)
	}
}

func (c *Client) timeout(method string) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(c.config.Timeout, c.timeouts[method])
}

func (c *Client) lengthenTimeout(method string, exceeded time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timeouts[method] = max(c.timeouts[method], min(2*exceeded, c.config.MaxTimeout))
}

func encodeCall(id, replyTo, method string, args any) (amqp.Publishing, error) {
	if args == nil {
		args = struct{}{}
	}
	encoded, err := json.Marshal(args)
	if err != nil || encoded[0] != '{' {
		return amqp.Publishing{}, fmt.Errorf("the arguments, of type %T, make no JSON object", args)
	}
	return encode(adminRequest{
		request: request{
			Method: method, Args: encoded, Version: json.RawMessage(strconv.Quote(apiVersion)),
			UniqueID: newID(), ID: id, ReplyTo: replyTo,
		},
		IsAdmin: true, Roles: []string{"admin", "member", "reader"}, RequestID: "req-" + uuid.NewString(),
	})
}

// call is one in flight.
type call struct {
	id, exchange, topic string
	confirmed           atomic.Bool
	value               json.RawMessage // the last that a reply had
	outcome             chan outcome
}

type outcome struct {
	value json.RawMessage
	err   error
}

// finish keeps the first outcome.
func (c *call) finish(value json.RawMessage, err error) {
	select {
	case c.outcome <- outcome{value, err}:
	default:
	}
}

func (c *call) take(r *reply) {
	if r.Result != nil && string(r.Result) != "null" {
		c.value = r.Result
	}
	if r.Failure != nil && *r.Failure != "" {
		c.finish(nil, parseFailure(*r.Failure))
	} else if r.Ending {
		c.finish(c.value, nil)
	}
}

// send publishes the request, and then watches for its server until ctx ends.
func (c *call) send(ctx context.Context, channel *amqp.Channel, message amqp.Publishing) error {
	// Look first: a request left in an idle queue would run after we gave it up.
	if err := c.findConsumer(ctx, channel); err != nil {
		return err
	}
	if err := c.publish(ctx, channel, message); err != nil {
		return err
	}
	c.confirmed.Store(true)
	for wait.For(ctx, consumerCheck) {
		if err := c.findConsumer(ctx, channel); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) findConsumer(ctx context.Context, channel *amqp.Channel) error {
	for look := 1; ; look++ {
		queue, err := channel.QueueDeclarePassive(c.topic, false, false, false, false, nil)
		switch {
		case err != nil || queue.Consumers > 0:
			return missing(err)
		case look == consumerLooks:
			return fmt.Errorf("%w: its queue has no consumer", ErrNoConsumer)
		case !wait.For(ctx, consumerPause):
			return context.Cause(ctx)
		}
	}
}

func (c *call) publish(ctx context.Context, channel *amqp.Channel, message amqp.Publishing) error {
	closed := channel.NotifyClose(make(chan *amqp.Error, 1))
	returned := channel.NotifyReturn(make(chan amqp.Return, 1))
	if err := channel.Confirm(false); err != nil {
		return err
	}
	confirmation, err := channel.PublishWithDeferredConfirmWithContext(ctx, c.exchange, c.topic, true, false, message)
	if err != nil {
		return err
	}
	// A return precedes the confirmation, and a channel's closing denies it.
	taken, err := confirmation.WaitContext(ctx)
	switch {
	case err != nil:
		return context.Cause(ctx)
	case len(returned) > 0:
		return fmt.Errorf("%w: its queue is not bound to the exchange %s", ErrNoConsumer, c.exchange)
	case taken:
		return nil
	case len(closed) > 0:
		return missing(<-closed)
	default:
		return errors.New("RabbitMQ rejected the request")
	}
}

// missing turns the lack of a queue or exchange into [ErrNoConsumer].
func missing(err error) error {
	if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.NotFound {
		return fmt.Errorf("%w: %s", ErrNoConsumer, refusal.Reason)
	}
	return err
}
