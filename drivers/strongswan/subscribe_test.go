package strongswan

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/strongswan/govici/vici"
)

func TestAnEventAheadOfTheConfirmationDoesNotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const event, confirmation = "\x00\x00\x00\x04\x07\x02up", "\x00\x00\x00\x01\x05"
		ours, charons := net.Pipe()
		go func() {
			_, _ = charons.Read(make([]byte, 64))
			_, _ = charons.Write([]byte(event + confirmation))
		}()
		events := make(chan vici.Event, 1)
		session, err := subscribeOver(ours, events, "up")
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()

		if _, err := charons.Write([]byte(event)); err != nil {
			t.Fatal(err)
		}
		if got := <-events; got.Name != "up" {
			t.Errorf("got the event %q", got.Name)
		}
	})
}
