package messaging

import (
	"fmt"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/lab"
)

func (s *testServer) wantNotes(t *testing.T, notes ...string) {
	t.Helper()
	for _, want := range notes {
		if got := receive(t, s.notes); got != want {
			t.Fatalf("got the arguments %s, want %s", got, want)
		}
	}
}

func everyCallIsAnswered(t *testing.T, broker *lab.RabbitMQ) {
	caller := newPeer(t, broker)
	newClient(t, broker.URL).serve()
	queue, err := caller.QueueDeclare("", false, false, true, false, nil)
	must(t, err)
	replies, err := caller.Consume(queue.Name, "", true, false, false, false, nil)
	must(t, err)
	for fields, want := range map[string]string{
		`"method": "note"`:                    `"failure":null`,
		`"method": "note", "namespace": null`: `"failure":null`,
		`"method": "oslo_rpc_server_ping"`:    `"result":"pong"`,
		`"method": "fail"`:                    "out of luck",
		`"method": "probe"`:                   "Endpoint does not support RPC method probe",
		`"method": "note", "version": "1.1"`:  "Endpoint does not support RPC version 1.1",
		`"method": "note", "version": null`:   classUnsupportedVersion,
		`"method": "note", "namespace": "x"`:  classUnsupportedVersion,
		`"method": ["` + key + `"]`:           "ValueError",
	} {
		for _, routingKey := range []string{t.Name(), t.Name() + ".host"} {
			id := newID()
			caller.send(t.Name(), routingKey, fmt.Sprintf(`{"_msg_id": %q, "_reply_q": %q, %s}`, id, queue.Name, fields))
			var outer envelope
			must(t, unmarshal(receive(t, replies).Body, &outer))
			for _, part := range []string{id, `"ending":true`, want} {
				if !strings.Contains(*outer.Message, part) {
					t.Errorf("%s got %s, want %s in it", fields, *outer.Message, part)
				}
			}
		}
	}
}

func castsRunOnceInOrder(t *testing.T, broker *lab.RabbitMQ) {
	caller, client := newPeer(t, broker), newClient(t, broker.URL, "rabbit_qos_prefetch_count=1")
	server := client.serve()
	caller.cast(`{"method": "note", "args": {"n":1}, "_unique_id": "a"}`)
	caller.cast(`{"method": "note", "args": {"n":1}, "_unique_id": "a"}`)
	caller.cast(key)
	caller.cast(`{"method": "other", "_context_auth_token": "` + key + `"}`)
	caller.cast(`{"method": "note", "_msg_id": "1", "_reply_q": "gone"}`)
	caller.cast(`{"method": "note", "args": {"n":2}, "_unique_id": "b"}`)
	server.wantNotes(t, `{"n":1}`, `{}`, `{"n":2}`)
	client.wantLogged(1, "cannot read a request")
	client.wantLogged(1, "unknown method")
}

func quorumQueuesAreAsPythonDeclares(t *testing.T, broker *lab.RabbitMQ) {
	client := newClient(t, broker.URL, "rabbit_quorum_queue=true", "rabbit_quorum_delivery_limit=3", "rabbit_quorum_max_memory_length=7",
		"enable_cancel_on_failover=true")
	client.serve()
	must(t, client.do("note", nil))

	python := newPeer(t, broker)
	must(t, python.ExchangeDeclare(t.Name(), "topic", true, false, false, false, nil))
	_, err := python.QueueDeclare(t.Name(), true, false, false, false,
		amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": 3, "x-max-in-memory-length": 7})
	must(t, err)
}

func queueLeftWithOtherFlags(t *testing.T, broker *lab.RabbitMQ) {
	python, client := newPeer(t, broker), newClient(t, broker.URL, "rabbit_quorum_queue=true")
	python.leaveQueue()
	python.cast(`{"method": "note", "args": {"backlog":1}}`)
	client.serve().wantNotes(t, `{"backlog":1}`)
	client.wantLogged(1, "using the queue with the flags")
	client.wantLogged(1, "using the exchange with the flags")
	python.leaveQueue() // it can take over again
}

func deletedQueuesComeBack(t *testing.T, broker *lab.RabbitMQ) {
	operator, client := newPeer(t, broker), newClient(t, broker.URL, "enable_cancel_on_failover=true")
	server := client.serve()
	for _, queue := range []string{t.Name(), t.Name() + ".host"} {
		_, err := operator.QueueDelete(queue, false, false, false)
		must(t, err)
		receive(t, server.connected)
		must(t, client.Call(t.Context(), queue, "note", nil, nil))
	}
	server.stop()
	wantNoConsumer(t, client.do("note", nil), "no consumer")
}

// A durable queue outlasts a restart, and its binding to a transient exchange does not.
func fieldReport40(t *testing.T, broker *lab.RabbitMQ) {
	neutronStarts := func() {
		must(t, newPeer(t, broker).ExchangeDeclare(t.Name(), "topic", false, false, false, false, nil))
	}
	neutronStarts()
	client := newClient(t, broker.URL, "rabbit_quorum_queue=true")
	server := client.serve()
	must(t, client.do("note", nil))

	broker.Stop()
	broker.Start()
	receive(t, server.connected)
	must(t, client.do("note", nil))
	neutronStarts() // although we were first to declare
	client.wantLogged(2, "lost the connection")
	client.wantLogged(2, "connected to RabbitMQ")
}
