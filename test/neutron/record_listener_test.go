//go:build acceptance

package neutron

import (
	"encoding/json"
	"log/slog"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/oslo/messaging"
	"github.com/plumbline/plumbline/internal/secret"
)

// listener plays the agents of some hosts. It does nothing that it is told, and
// keeps a copy of each message.
type listener struct {
	*messaging.Client
	copies *amqp.Channel
}

const copiesQueue = "copies"

func startListener(t *testing.T, hosts ...string) listener {
	t.Helper()
	config := messaging.Config{Exchange: "neutron", Timeout: 2 * time.Minute, MaxTimeout: 2 * time.Minute}
	var err error
	config.URL, err = messaging.ParseURL(secret.New("rabbit://guest:guest@" + cloud.Controller))
	must(t, err)
	must(t, config.Configure(func(string) (string, bool) { return "", false }))
	client, err := messaging.New(config, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(client.Close)

	conn, err := amqp.Dial("amqp://guest:guest@" + cloud.Controller)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	copies, err := conn.Channel()
	must(t, err)
	_, err = copies.QueueDeclare(copiesQueue, false, false, true, false, nil)
	must(t, err)

	ignore := func(json.RawMessage) error { return nil }
	for _, host := range hosts {
		connected := make(chan struct{})
		go client.Serve(t.Context(), messaging.Server{
			Topic: "ipsec_agent." + host, Connected: sync.OnceFunc(func() { close(connected) }),
			Methods: map[string]func(json.RawMessage) error{"vpnservice_added_to_agent": ignore},
		})
		<-connected
		must(t, copies.QueueBind(copiesQueue, "ipsec_agent."+host, config.Exchange, false, nil))
	}
	return listener{client, copies}
}

// bodies returns the last message of each method so far, by the name of its file.
func (l listener) bodies(t *testing.T) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for {
		delivery, found, err := l.copies.Get(copiesQueue, true)
		if must(t, err); !found {
			return files
		}
		var envelope struct {
			Message string `json:"oslo.message"`
		}
		var message struct {
			Method string
			CallID string `json:"_msg_id"`
		}
		must(t, json.Unmarshal(delivery.Body, &envelope))
		must(t, json.Unmarshal([]byte(envelope.Message), &message))
		kind := map[bool]string{true: "cast", false: "call"}[message.CallID == ""]
		files[kind+"-"+message.Method+".json"] = delivery.Body
	}
}
