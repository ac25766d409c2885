package messaging

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/lab"
)

func concurrentCallsGetTheirOwnResults(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	requests := server.listen()
	type number struct{ N int }
	results := make([]number, 50)
	var calls []<-chan error
	for n := range results {
		calls = append(calls, client.begin("echo", number{n}, &results[n]))
	}
	var all []amqp.Delivery
	for range calls {
		all = append(all, receive(t, requests))
	}
	for _, delivery := range slices.Backward(all) {
		// A heartbeat, and then the result apart from the ending, as of old.
		r := server.answer(delivery, `"result": null, "failure": null, "ending": false`)
		server.answer(delivery, `"failure": null, "result": `+string(r.Args))
		server.answer(delivery, `"result": null, "failure": null, "ending": true`)
	}
	for n, call := range calls {
		if err := receive(t, call); err != nil || results[n].N != n {
			t.Errorf("call %d got %v, %v", n, results[n], err)
		}
	}
}

func callsAreAnAdministrators(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	requests := server.listen()
	call := client.begin("get", nil, nil)
	delivery := receive(t, requests)
	r := server.answer(delivery, `"ending": true`)
	must(t, receive(t, call))
	if !r.IsAdmin || !slices.Contains(r.Roles, "admin") || string(r.Args) != "{}" || string(r.Version) != `"1.0"` || delivery.Expiration != "3600000" {
		t.Errorf("got %s, expiring in %s", delivery.Body, delivery.Expiration)
	}
	wantError(t, client.do("get", []string{key}), "no JSON object")
}

func oddRepliesQuoteNoKey(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	requests := server.listen()
	failure := `"failure": ` + strconv.Quote(`{"class": "DBError", "message": "psk=`+key+`"}`)
	for fields, want := range map[string]string{
		failure:                          "raised DBError",
		`"failure": "` + key + `"`:       "raised Exception",
		`"result": ` + key:               "bad JSON",
		`"result": {"N": "` + key + `"}`: "at .N does not fit the type int",
		`"result": {"T": "` + key + `"}`: "not valid",
	} {
		call := client.begin("get", nil, &struct {
			N int
			T time.Time
		}{})
		server.answer(receive(t, requests), `"ending": true, `+fields)
		err := receive(t, call)
		wantError(t, err, want)
		if _, remote := errors.AsType[*RemoteError](err); remote != strings.HasPrefix(want, "raised") {
			t.Errorf("%v: is a RemoteError: %v", err, remote)
		}
	}
}

func wantNoConsumer(t *testing.T, err error, text string) {
	t.Helper()
	wantError(t, err, text)
	if !errors.Is(err, ErrNoConsumer) {
		t.Errorf("%v is not ErrNoConsumer", err)
	}
}

func noConsumerIsNoTimeout(t *testing.T, broker *lab.RabbitMQ) {
	server, client, name := newPeer(t, broker), newClient(t, broker.URL, "amqp_durable_queues=true"), t.Name()
	wantNoConsumer(t, client.do("get", nil), "no queue")

	// This would be refused if the caller had made anything, with its other flags.
	server.leaveQueue()
	wantNoConsumer(t, client.do("get", nil), "no consumer")
	if queue, err := server.QueueDeclarePassive(name, false, false, false, false, nil); err != nil || queue.Messages > 0 {
		t.Fatalf("the call left %+v, %v", queue, err)
	}

	server.listen()
	must(t, server.QueueUnbind(name, name, name, nil))
	wantNoConsumer(t, client.do("get", nil), "not bound")
	must(t, server.ExchangeDelete(name, false, false))
	wantNoConsumer(t, client.do("get", nil), "no exchange")
	client.wantLogged(0, "RabbitMQ")
}

func serverGoesDuringACall(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	requests := server.listen()
	call := client.begin("get", nil, nil)
	receive(t, requests)
	must(t, server.Close())
	wantNoConsumer(t, receive(t, call), "no consumer")
}

func timeoutDoublesPerMethod(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	server.listen()
	client.config.Timeout, client.config.MaxTimeout = 100*time.Millisecond, 300*time.Millisecond
	for _, step := range [][2]string{{"a", "100ms"}, {"a", "200ms"}, {"b", "100ms"}, {"a", "300ms"}, {"a", "300ms"}} {
		var err error
		lab.Eventually(t, "the broker to take a request in time", func() error {
			if err = client.do(step[0], nil); errors.Is(err, context.DeadlineExceeded) {
				return nil
			}
			return err
		})
		wantError(t, err, "no reply in "+step[1])
	}
}

func cancelAndCloseEndACall(t *testing.T, broker *lab.RabbitMQ) {
	server, client := newPeer(t, broker), newClient(t, broker.URL)
	requests := server.listen()
	ctx, cancel := context.WithCancel(t.Context())
	call := make(chan error)
	go func() { call <- client.Call(ctx, client.topic, "get", nil, nil) }()
	late := receive(t, requests)
	cancel()
	if err := receive(t, call); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	next := client.begin("get", nil, nil)
	receive(t, requests)
	queue := server.answer(late, `"ending": true`).ReplyTo
	client.Close()
	wantError(t, receive(t, next), "closed")
	wantError(t, client.do("get", nil), "closed")
	lab.Eventually(t, "the reply queue to go", func() error {
		if _, err := newPeer(t, broker).QueueDeclarePassive(queue, false, false, false, false, nil); !refused(err, amqp.NotFound) {
			return errors.Join(errors.New("it is there"), err)
		}
		return nil
	})
}
