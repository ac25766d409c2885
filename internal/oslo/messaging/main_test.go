package messaging

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/secret"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestCallReachesAServer(t *testing.T) {
	broker := lab.StartRabbitMQ(t)
	u, err := ParseURL(secret.New(broker.URL))
	if err != nil {
		t.Fatal(err)
	}
	client, err := New(Config{URL: u, Exchange: "neutron", Ping: true}, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ready := make(chan struct{}, 1)
	go client.Serve(context.Background(), Server{Topic: "a", Host: "h", Connected: func() { ready <- struct{}{} }})
	<-ready
	var pong json.RawMessage
	if err := client.Call(t.Context(), "a.h", pingMethod, nil, &pong); err != nil || string(pong) != `"pong"` {
		t.Fatal(string(pong), err)
	}
	t.Log(broker.Ctl("list_queues"))
}
