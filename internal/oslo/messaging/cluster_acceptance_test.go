//go:build acceptance

package messaging

import (
	"errors"
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// The node that holds a server's classic queue dies, and comes back.
func TestAcceptanceFieldReport39(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	home, other := lab.StartRabbitMQ(t), lab.StartRabbitMQ(t)
	other.Ctl("stop_app")
	other.Ctl("join_cluster", home.Node)
	other.Ctl("start_app")

	// Of each sort, one server loses its connection, and one only its queue.
	path := newWire(t, other)
	path.cut("")
	urls := map[string]string{"moving": "rabbit://" + home.Address + "," + path.address(), "staying": other.URL}
	servers := map[string]*testServer{}
	for role, url := range urls {
		for _, durable := range []bool{false, true} {
			topic := fmt.Sprint(role, "-", durable)
			serve := func(url string) *testServer {
				client := newClient(t, url, fmt.Sprint("amqp_durable_queues=", durable))
				client.topic = topic
				return client.serve()
			}
			serve(home.URL).stop()
			servers[topic] = serve(url)
		}
	}
	path.cut(other.Address)
	caller := newClient(t, urls["moving"])
	must(t, caller.Call(t.Context(), "moving-false", "note", nil, nil))
	servers["moving-false"].wantNotes(t, "{}")

	home.Kill()
	neutron := newPeer(t, other)
	for topic, server := range servers {
		receive(t, server.connected)
		lab.Eventually(t, "a cast to reach "+topic, func() error {
			neutron.send(t.Name(), topic, `{"method": "note"}`)
			if len(server.notes) == 0 {
				return errors.New("none has")
			}
			return nil
		})
	}
	lab.Eventually(t, "a call to pass", func() error { return caller.Call(t.Context(), "moving-false", "note", nil, nil) })

	// A call passes only if the queue of that name is consumed, and no stand-in.
	home.Start()
	for topic := range servers {
		lab.Eventually(t, "a call to reach "+topic, func() error { return caller.Call(t.Context(), topic, "note", nil, nil) })
	}
}
