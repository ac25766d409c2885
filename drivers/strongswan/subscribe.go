package strongswan

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"

	"github.com/strongswan/govici/vici"
)

// subscribeOver returns a session on conn that sends the named events to a
// channel, which is closed when the session ends.
func subscribeOver(conn net.Conn, events chan<- vici.Event, names ...string) (*vici.Session, error) {
	gated := &gate{Conn: conn}
	session, err := vici.NewSession(vici.WithDialContext(func(context.Context, string, string) (net.Conn, error) { return gated, nil }))
	if err != nil {
		return nil, err
	}
	session.NotifyEvents(events)
	if err := session.Subscribe(names...); err != nil {
		_ = session.Close()
		return nil, err
	}
	gated.open.Store(true)
	return session, nil
}

// gate drops event packets until it is open. govici waits for a subscription's
// confirmation under the lock that its reader needs for an event, so an event
// that comes first deadlocks it beyond the reach of any timeout.
type gate struct {
	net.Conn
	open   atomic.Bool
	packet bytes.Buffer
}

func (g *gate) Read(p []byte) (int, error) {
	const lengthSize, eventPacket = 4, 7
	for g.packet.Len() == 0 {
		if _, err := io.CopyN(&g.packet, g.Conn, lengthSize); err != nil {
			return 0, err
		}
		if _, err := io.CopyN(&g.packet, g.Conn, int64(binary.BigEndian.Uint32(g.packet.Bytes()))); err != nil {
			return 0, err
		}
		if !g.open.Load() && bytes.HasPrefix(g.packet.Bytes()[lengthSize:], []byte{eventPacket}) {
			g.packet.Reset()
		}
	}
	return g.packet.Read(p)
}
