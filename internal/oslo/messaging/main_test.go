package messaging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"go.uber.org/goleak"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/secret"
)

// key stands for whatever must reach no log and no error.
const key = "hunter2"

func TestMain(m *testing.M) { lab.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError demands an error that has the text and not the key.
func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), key) {
		t.Fatalf("got the error %v, want %q in it and no secret", err, text)
	}
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came in a minute")
		panic("unreachable")
	}
}

func noLeaks(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { lab.Eventually(t, "goroutines to end", func() error { return goleak.Find(before) }) })
}

// configure takes options as NAME=VALUE.
func configure(url string, options ...string) (config Config, err error) {
	if config.URL, err = ParseURL(secret.New(url)); err != nil {
		return config, err
	}
	err = config.Configure(func(name string) (string, bool) {
		for _, option := range options {
			if value, ok := strings.CutPrefix(option, name+"="); ok {
				return value, true
			}
		}
		return "", false
	})
	return config, err
}

// testClient uses its test's name for the exchange and the topic. No call of it
// lasts until its timeout and passes.
type testClient struct {
	*Client
	t     *testing.T
	topic string

	logMu  sync.Mutex
	logged strings.Builder
}

func newClient(t *testing.T, url string, options ...string) *testClient {
	t.Helper()
	config, err := configure(url, options...)
	must(t, err)
	config.Exchange, config.Timeout, config.Ping = t.Name(), time.Hour, true
	config.Retry = Retry{Interval: 20 * time.Millisecond}
	c := &testClient{t: t, topic: t.Name()}
	c.Client, err = New(config, slog.New(slog.NewTextHandler(io.MultiWriter(c, t.Output()), nil)))
	must(t, err)
	t.Cleanup(func() {
		c.Close()
		c.wantLogged(0, key)
	})
	return c
}

func (c *testClient) Write(line []byte) (int, error) {
	c.logMu.Lock()
	defer c.logMu.Unlock()
	return c.logged.Write(line)
}

func (c *testClient) timesLogged(text string) int {
	c.logMu.Lock()
	defer c.logMu.Unlock()
	return strings.Count(c.logged.String(), text)
}

func (c *testClient) wantLogged(times int, text string) {
	c.t.Helper()
	if got := c.timesLogged(text); got != times {
		c.t.Errorf("%q was logged %d times, want %d", text, got, times)
	}
}

// begin calls the topic in the background.
func (c *testClient) begin(method string, args, result any) <-chan error {
	done := make(chan error, 1)
	go func() { done <- c.Call(c.t.Context(), c.topic, method, args, result) }()
	return done
}

func (c *testClient) do(method string, args any) error {
	c.t.Helper()
	return receive(c.t, c.begin(method, args, nil))
}

// testServer has the methods "note", which passes on its arguments, and "fail".
type testServer struct {
	notes     chan string
	connected chan struct{}
	stop      func()
}

// serve returns once the server consumes.
func (c *testClient) serve() *testServer {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	s := &testServer{make(chan string, 1000), make(chan struct{}, 100), func() { cancel(); running.Wait() }}
	running.Go(func() {
		c.Serve(ctx, Server{
			Topic: c.topic, Host: "host", Connected: func() { s.connected <- struct{}{} },
			Methods: map[string]func(json.RawMessage) error{
				"note": func(args json.RawMessage) error { s.notes <- string(args); return nil },
				"fail": func(json.RawMessage) error { return errors.New("out of luck") },
			},
		})
	})
	receive(c.t, s.connected)
	return s
}

// peer is the other side, played by hand on the test's exchange and topic.
type peer struct {
	*amqp.Channel
	t *testing.T
}

func newPeer(t *testing.T, broker *lab.RabbitMQ) peer {
	t.Helper()
	conn, err := amqp.Dial("amqp://" + broker.Address)
	must(t, err)
	t.Cleanup(func() { _ = conn.CloseDeadline(time.Now().Add(time.Second)) })
	channel, err := conn.Channel()
	must(t, err)
	return peer{channel, t}
}

// leaveQueue makes the topic's queue as Python does by default.
func (p peer) leaveQueue() {
	p.t.Helper()
	name := p.t.Name()
	must(p.t, p.ExchangeDeclare(name, "topic", false, false, false, false, nil))
	_, err := p.QueueDeclare(name, false, false, false, false, nil)
	must(p.t, err)
	must(p.t, p.QueueBind(name, name, name, false, nil))
}

func (p peer) listen() <-chan amqp.Delivery {
	p.t.Helper()
	p.leaveQueue()
	requests, err := p.Consume(p.t.Name(), "peer", true, false, false, false, nil)
	must(p.t, err)
	return requests
}

func (p peer) send(exchange, routingKey, body string) {
	p.t.Helper()
	must(p.t, p.Publish(exchange, routingKey, false, false, amqp.Publishing{Body: []byte(body)}))
}

func (p peer) cast(body string) { p.send(p.t.Name(), p.t.Name(), body) }

// answer replies with the given fields, and returns the request.
func (p peer) answer(delivery amqp.Delivery, fields string) (r adminRequest) {
	p.t.Helper()
	must(p.t, decode(&delivery, &r))
	p.send("", r.ReplyTo, fmt.Sprintf(`{"_msg_id": %q, %s}`, r.ID, fields))
	return r
}

// wire is a path to a broker that can be cut, or fall silent.
type wire struct {
	listener net.Listener

	mu       sync.Mutex
	sockets  []net.Conn
	accepted int
	// target is the broker; while it is empty, callers are hung up on.
	target string
}

func newWire(t *testing.T, broker *lab.RabbitMQ) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w := &wire{listener: listener, target: broker.Address}
	t.Cleanup(func() { _ = listener.Close(); w.cut("") })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			w.join(near)
		}
	}()
	return w
}

func (w *wire) address() string { return w.listener.Addr().String() }

func (w *wire) join(near net.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.accepted++
	far, err := net.Dial("tcp", w.target)
	if err != nil {
		_ = near.Close()
		return
	}
	w.sockets = append(w.sockets, near, far)
	go func() { _, _ = io.Copy(near, far) }()
	go func() { _, _ = io.Copy(far, near) }()
}

func (w *wire) attempts() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.accepted
}

// cut closes what is open, and sends later callers to target.
func (w *wire) cut(target string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.target = target
	for _, socket := range w.sockets {
		_ = socket.Close()
	}
}

// silence stops carrying what is open, and tells neither end.
func (w *wire) silence() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, socket := range w.sockets {
		_ = socket.SetDeadline(time.Now())
	}
}
