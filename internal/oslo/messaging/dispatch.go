package messaging

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	pingMethod = "oslo_rpc_server_ping"
	// remembered is how many requests are known again, as in Python.
	remembered = 16
)

// dispatcher turns requests into runs of methods, and those into replies.
type dispatcher struct {
	methods map[string]func(args json.RawMessage) error
	ping    bool
	log     *slog.Logger
	recent  []string
}

// dispatch returns the reply and its queue, or nil if none is due.
func (d *dispatcher) dispatch(delivery *amqp.Delivery) (queue string, answer *reply) {
	var r request
	err := decode(delivery, &r)
	if err == nil && len(r.ReplyTo) > maxName {
		err = errors.New("the name of its reply queue is too long")
	}
	answer = &reply{ID: r.ID, UniqueID: newID(), Ending: true}
	switch {
	case err != nil:
		d.log.Warn("cannot read a request", "error", err)
		answer.Failure = newFailure("builtins", "ValueError", err.Error())
	case d.repeated(r.UniqueID):
		return "", nil
	default:
		answer.Result, answer.Failure = d.run(&r)
	}
	if r.ID == "" || r.ReplyTo == "" || len(r.ReplyTo) > maxName {
		return "", nil
	}
	return r.ReplyTo, answer
}

// repeated recognises what a sender published again after losing its connection.
func (d *dispatcher) repeated(id string) bool {
	if id == "" {
		return false
	}
	if slices.Contains(d.recent, id) {
		return true
	}
	d.recent = append(d.recent[max(0, len(d.recent)-remembered+1):], id)
	return false
}

// run words its refusals as Python does, since health probes look for the words.
func (d *dispatcher) run(r *request) (result json.RawMessage, failure *string) {
	version := apiVersion
	if r.Version != nil {
		version, _ = strconv.Unquote(string(r.Version))
	}
	method := d.methods[r.Method]
	switch {
	case r.Namespace != "" || version != apiVersion:
		d.unknown(r)
		return nil, dispatchFailure(classUnsupportedVersion,
			fmt.Sprintf("Endpoint does not support RPC version %.20s. Attempted method: %.100s", version, r.Method))
	case d.ping && r.Method == pingMethod:
		return json.RawMessage(`"pong"`), nil
	case method == nil:
		d.unknown(r)
		return nil, dispatchFailure(classNoSuchMethod, fmt.Sprintf("Endpoint does not support RPC method %.100s", r.Method))
	}
	if r.Args == nil || string(r.Args) == "null" {
		r.Args = json.RawMessage("{}")
	}
	if err := method(r.Args); err != nil {
		d.log.Warn("a request failed", "method", r.Method, "error", err)
		return nil, newFailure("builtins", "RuntimeError", err.Error())
	}
	return nil, nil
}

// unknown logs a cast, whose sender hears nothing. A call is most likely a probe.
func (d *dispatcher) unknown(r *request) {
	if r.ID == "" {
		d.log.Warn("dropped a cast of an unknown method or version", "method", fmt.Sprintf("%.100s", r.Method))
	}
}
