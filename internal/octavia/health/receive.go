package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
)

// Socket is where a controller gets beats from other hosts. It outlasts a leader's term.
type Socket struct{ conn *net.UDPConn }

// Listen opens it at the HOST:PORT at which hosts call, but for what the settings say.
func Listen(address string, s Settings) (*Socket, error) {
	ip, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if s.BindIP.IsValid() {
		ip = s.BindIP.String()
	}
	if s.BindPort != 0 {
		port = strconv.Itoa(int(s.BindPort))
	}
	packets, err := net.ListenPacket("udp", net.JoinHostPort(ip, port))
	if err != nil {
		return nil, fmt.Errorf("listen for heartbeats: %w", err)
	}
	conn := packets.(*net.UDPConn)
	if err := conn.SetReadBuffer(s.ReceiveBuffer); err != nil { // The kernel cuts it to net.core.rmem_max.
		return nil, errors.Join(err, conn.Close())
	}
	return &Socket{conn}, nil
}

// Addr is where it listens.
func (s *Socket) Addr() netip.AddrPort { return s.conn.LocalAddr().(*net.UDPAddr).AddrPort() }

// Serve hands on each datagram until ctx ends, and closes the socket. Receive must not keep it.
func (s *Socket) Serve(ctx context.Context, receive func(datagram []byte)) error {
	defer s.conn.Close()
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetReadDeadline(time.Now()) })()
	buffer := make([]byte, 1<<16)
	for {
		n, err := s.conn.Read(buffer)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("receive heartbeats: %w", err)
		}
		receive(buffer[:n])
	}
}

// Receive takes a datagram from anywhere. One that is not accepted changes nothing.
func (m *Manager) Receive(datagram []byte) {
	m.options.Metrics.beats.WithLabelValues(string(m.receive(datagram))).Inc()
}

func (m *Manager) receive(datagram []byte) outcome {
	epoch := heartbeat.EpochOf(datagram)
	m.mu.Lock()
	_, key := m.keyOf(epoch)
	m.mu.Unlock()
	if key.Epoch == 0 {
		return unknownKey
	}
	beat, err := key.Decode(datagram)

	m.mu.Lock()
	defer m.mu.Unlock()
	h, _ := m.keyOf(epoch)
	a := m.amphorae[beat.ID]
	switch {
	case h == nil: // It was revoked meanwhile.
		return unknownKey
	case errors.Is(err, heartbeat.ErrSignature):
		return m.refuse(forged, h, err)
	case err != nil || beat.Version != heartbeat.Totals:
		return m.refuse(malformed, h, cmp.Or(err, fmt.Errorf("its version is %d", beat.Version)))
	case a != nil && a.host != h:
		return m.refuse(unexpected, h, fmt.Errorf("amphora %s is on %s", a.id, a.host.name))
	}
	if h.seq = max(h.seq, beat.Seq); a == nil { // Its host has yet to hear that it is gone.
		return unexpected
	} else if beat.Seq <= a.seq {
		return replayed
	}
	if epoch == h.key.Epoch {
		m.revoke(&h.old)
	}
	if a.seq, a.heard, a.fault = beat.Seq, time.Now(), beat.Fault; a.fault == "" {
		a.well = a.heard
	}
	a.picture.Add(beat)
	return accepted
}

// keyOf returns zero values unless an epoch is that of a valid key.
func (m *Manager) keyOf(epoch heartbeat.Epoch) (*host, heartbeat.Key) {
	switch h := m.keys[epoch]; {
	case h != nil && h.key.Epoch == epoch:
		return h, h.key
	case h != nil && time.Now().Before(h.expiry):
		return h, h.old
	}
	return nil, heartbeat.Key{}
}

func (m *Manager) refuse(as outcome, h *host, why error) outcome {
	if time.Now().After(m.complain) {
		m.complain = time.Now().Add(time.Minute)
		m.options.Log.Warn("a heartbeat was refused; others are only counted for a minute", "claimed_host", h.name, "reason", why)
	}
	return as
}
