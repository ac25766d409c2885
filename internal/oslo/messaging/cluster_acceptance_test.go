//go:build acceptance

package messaging

import (
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// The node that holds the agent's classic queue dies.
func TestAcceptanceFieldReport39(t *testing.T) {
	home, other := lab.StartRabbitMQ(t), lab.StartRabbitMQ(t)
	other.Ctl("stop_app")
	other.Ctl("join_cluster", home.Node)
	other.Ctl("start_app")

	for _, durable := range []bool{false, true} {
		t.Run(fmt.Sprint("durable=", durable), func(t *testing.T) {
			flag := fmt.Sprint("amqp_durable_queues=", durable)
			first := newClient(t, home.URL, flag)
			first.serve().stop()

			// One server loses its connection, and one only its queue.
			path := newWire(t, other)
			path.cut("")
			movingClient := newClient(t, "rabbit://"+home.Address+","+path.address(), flag)
			moving := movingClient.serve()
			must(t, movingClient.do("note", nil))
			path.cut(other.Address)
			staying := newClient(t, other.URL, flag).serve()

			home.Kill()
			defer home.Start()
			receive(t, moving.connected)
			receive(t, staying.connected)
			staying.stop()
			lab.Eventually(t, "a cast to arrive", func() error {
				newPeer(t, other).cast(`{"method": "note"}`)
				if len(moving.notes) < 2 {
					return fmt.Errorf("%d have", len(moving.notes)-1)
				}
				return nil
			})
		})
	}
}
