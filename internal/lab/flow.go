package lab

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/netns"
)

const (
	flowEvery = 10 * time.Millisecond
	// No more are sent while this many are unanswered, so that a busy machine
	// overflows no queue.
	flowWindow = 32
)

// flow is a steady ping, made of UDP datagrams and their echoes.
type flow struct {
	t              testing.TB
	sent, answered atomic.Int64
	stop           func()
}

// startFlow sends from one namespace to an address in another. The path must work already.
func startFlow(t testing.TB, from, to, address string) *flow {
	var echo net.PacketConn
	var caller net.Conn
	must(t, netns.Do(to, func() (err error) {
		echo, err = net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(address)})
		return err
	}))
	t.Cleanup(func() { _ = echo.Close() })
	must(t, netns.Do(from, func() (err error) {
		caller, err = net.DialUDP("udp", nil, echo.LocalAddr().(*net.UDPAddr))
		return err
	}))
	t.Cleanup(func() { _ = caller.Close() })

	f, stopped := &flow{t: t}, make(chan struct{})
	var sender sync.WaitGroup
	f.stop = sync.OnceFunc(func() {
		close(stopped)
		sender.Wait()
	})
	t.Cleanup(f.stop)
	sender.Go(func() { f.send(caller, stopped) })
	go onDatagram(echo, func(from net.Addr) { _, _ = echo.WriteTo([]byte{0}, from) })
	go onDatagram(caller.(net.PacketConn), func(net.Addr) { f.answered.Add(1) })
	f.awaitAnswers(1)
	return f
}

func (f *flow) send(caller net.Conn, stopped <-chan struct{}) {
	for ticks := time.Tick(flowEvery); ; {
		select {
		case <-stopped:
			return
		case <-ticks:
		}
		if f.sent.Load()-f.answered.Load() < flowWindow {
			f.sent.Add(1)
			_, _ = caller.Write([]byte{0}) // A refusal counts as a loss.
		}
	}
}

func onDatagram(socket net.PacketConn, handle func(from net.Addr)) {
	for datagram := make([]byte, 1); ; {
		_, from, err := socket.ReadFrom(datagram)
		if err != nil {
			return
		}
		handle(from)
	}
}

// lossless ends the flow, and fails the test unless every datagram was answered.
func (f *flow) lossless() {
	f.awaitAnswers(f.sent.Load() + 1)
	f.stop()
	f.awaitAnswers(f.sent.Load())
}

func (f *flow) awaitAnswers(want int64) {
	Eventually(f.t, "the flow's answers", func() error {
		if answered := f.answered.Load(); answered < want {
			return fmt.Errorf("%d of %d datagrams were answered", answered, f.sent.Load())
		}
		return nil
	})
}

func (s *session) flow(args []string) {
	switch {
	case len(args) == 5 && args[0] == "start":
		s.flows[args[1]] = startFlow(s, unlabel(args[2]), unlabel(args[3]), args[4])
	case len(args) == 2 && args[0] == "lossless":
		lookUp(s, "flow", s.flows, args[1]).lossless()
	default:
		s.Fatal("usage: flow start NAME FROM_NETNS TO_NETNS ADDRESS | lossless NAME")
	}
}
