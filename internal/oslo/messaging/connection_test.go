package messaging

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func failover(t *testing.T, broker *lab.RabbitMQ) {
	wires := []*wire{newWire(t, broker), newWire(t, broker)}
	wires[1].cut("")
	client := newClient(t, fmt.Sprintf("rabbit://127.0.0.1:1,%s,%s/", wires[0].address(), wires[1].address()))
	server := client.serve()
	must(t, client.do("note", nil))

	wires[1].cut(broker.Address)
	wires[0].cut("")
	receive(t, server.connected)
	lab.Eventually(t, "a call to pass", func() error { return client.do("note", nil) })
	client.wantLogged(0, "cannot connect")
}

func outageIsLoggedOnce(t *testing.T, broker *lab.RabbitMQ) {
	path := newWire(t, broker)
	client := newClient(t, "rabbit://"+path.address())
	server := client.serve()
	path.cut("")
	lab.Eventually(t, "several attempts", func() error {
		if path.attempts() < 5 {
			return errors.New("too few")
		}
		return nil
	})
	for range 3 {
		wantError(t, client.do("note", nil), "cannot use RabbitMQ at "+path.address())
	}
	path.cut(broker.Address)
	receive(t, server.connected)
	client.wantLogged(1, "lost the connection")
	client.wantLogged(2, "cannot connect") // the server and the caller
}

func cutConnectionFailsACall(t *testing.T, broker *lab.RabbitMQ) {
	path := newWire(t, broker)
	loseACall(t, broker, newClient(t, "rabbit://"+path.address()), func() { path.cut(broker.Address) })
}

func silentConnectionFailsACall(t *testing.T, broker *lab.RabbitMQ) {
	path := newWire(t, broker)
	loseACall(t, broker, newClient(t, "rabbit://"+path.address(), "heartbeat_timeout_threshold=3"), path.silence)
}

func loseACall(t *testing.T, broker *lab.RabbitMQ, client *testClient, fault func()) {
	server := newPeer(t, broker)
	requests := server.listen()
	call := client.begin("get", nil, nil)
	receive(t, requests)
	fault()
	wantError(t, receive(t, call), "lost the connection")

	// The broker may still hold the old reply queue.
	call = client.begin("get", nil, nil)
	server.answer(receive(t, requests), `"ending": true`)
	must(t, receive(t, call))
}

func login(t *testing.T, broker *lab.RabbitMQ) {
	newClient(t, broker.URL, "rabbit_login_method=PLAIN").serve()
	wantError(t, newClient(t, "rabbit://guest:"+key+"@"+broker.Address).do("note", nil), "username or password")
	wantError(t, newClient(t, broker.URL+"elsewhere").do("note", nil), "vhost")
}

func blockedBroker(t *testing.T, broker *lab.RabbitMQ) {
	client, leaving := newClient(t, broker.URL), newClient(t, broker.URL)
	client.serve()
	broker.Ctl("set_vm_memory_high_watermark", "0")
	lab.Eventually(t, "the alarm", func() error {
		if err := client.do("note", nil); err == nil {
			return errors.New("calls pass")
		}
		return nil
	})
	wantError(t, client.do("note", nil), "takes no messages: low on memory")

	// A request too large for the socket's buffers stalls its write.
	wantError(t, leaving.do("note", map[string]string{"text": strings.Repeat("x", 8<<20)}), "takes no messages")
	leaving.Close()

	broker.Ctl("set_vm_memory_high_watermark", "0.4")
	lab.Eventually(t, "a call to pass", func() error { return client.do("note", nil) })
	client.wantLogged(1, "takes no messages")
	client.wantLogged(0, "lost the connection")
}
