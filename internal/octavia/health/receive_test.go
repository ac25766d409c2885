package health

import (
	"context"
	"log/slog"
	"math"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *cloud) expectOutcome(want outcome, datagrams ...[]byte) {
	c.t.Helper()
	for _, datagram := range datagrams {
		if got := c.leader.receive(datagram); got != want {
			c.t.Fatalf("a datagram is %s, want %s", got, want)
		}
	}
}

// forge makes a beat that is later than any other.
func (c *cloud) forge(key heartbeat.Key, amphora string) []byte {
	datagram, err := key.Encode(heartbeat.Beat{ID: amphora, Seq: math.MaxUint64, Version: heartbeat.Totals})
	must(c.t, err)
	return datagram
}

func TestAReplayChangesNothing(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		sent, _ := c.captured("three")
		c.leader.Watch("c", nil)
		c.expectOutcome(unexpected, sent...)
		c.leader.Watch("c", c.records["c"])
		c.expectOutcome(replayed, sent...)

		c.hosts["three"].kill()
		c.start("three")
		time.Sleep(2 * time.Second)
		c.expectOutcome(unknownKey, sent...)

		sent, _ = c.captured("three")
		c.elect()
		time.Sleep(10 * time.Second)
		c.expectOutcome(unknownKey, sent...)
		c.expectUntroubled(0)

		c.hosts["three"].kill()
		sent, _ = c.captured("three")
		for range 21 {
			c.expectOutcome(replayed, sent[len(sent)-2:]...)
			time.Sleep(verdictTime / 21)
		}
		c.expect(0, Failed, "c@three")
	})
}

func TestNoHostSpeaksForAnother(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		_, own := c.captured("one")
		_, other := c.captured("three")
		c.expectOutcome(unexpected, c.forge(own, "c@three"))
		c.expectOutcome(forged,
			c.forge(heartbeat.Key{Epoch: other.Epoch, Secret: own.Secret}, "c@three"),
			c.forge(heartbeat.Key{Epoch: other.Epoch, Secret: secret.New("root")}, "c@three"))
		c.expectOutcome(unknownKey, nil, []byte("junk"), c.forge(heartbeat.Key{}, "c@three"))
		c.expectUntroubled(time.Minute)

		c.hosts["three"].kill()
		c.leader.Dismiss("three")
		c.expectOutcome(unknownKey, c.forge(other, "c@three"))
	})
}

func TestTwoKeysAreValidDuringARotation(t *testing.T) {
	s := Defaults()
	s.Encrypt = true
	simulate(t, s, threeHosts, func(c *cloud) {
		_, before := c.captured("one")
		_, slow := c.captured("three")
		c.cutOff(true, "three")
		c.leader.takeKey(secret.New("another"))
		c.leader.Orders("three") // whose answer is lost
		time.Sleep(2 * time.Second)
		if _, after := c.captured("one"); !after.Encrypt || !after.Secret.Equal(heartbeat.Derive(secret.New("another"), "one", after.Epoch, true).Secret) {
			t.Error("the host's key is not derived from the new one")
		}
		c.expectOutcome(unknownKey, c.forge(before, "a@one"))
		c.expectOutcome(accepted, c.forge(slow, "c@three"))
		c.expectEver(overlap, Failed, "c@three")
		c.expectOutcome(unknownKey, c.forge(slow, "c@three"))
		c.expectEver(0, Stopped, "")
	})
}

func TestTheKeyIsKeptInTheStore(t *testing.T) {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	must(t, err)
	defer s.Close()
	open := func(key string) *Manager {
		m, err := Open(t.Context(), s, Options{Settings: Settings{Key: secret.New(key)}, Log: slog.New(slog.DiscardHandler)})
		must(t, err)
		return m
	}
	first, second, configured := open(""), open(""), open("insecure")
	if len(first.root().Reveal()) < 32 || !first.root().Equal(second.root()) || configured.root().Reveal() != "insecure" {
		t.Error("a leader has the wrong key")
	}
	before := second.Orders("one")
	must(t, s.Update(t.Context(), RotateKey))
	must(t, second.readKey(t.Context()))
	if first.root().Equal(second.root()) || second.Orders("one").Equal(before) {
		t.Error("a rotation has changed nothing")
	}
}

func TestBeatsCrossUDP(t *testing.T) {
	for name, test := range map[string]struct {
		listen, called string
		settings       Settings
	}{
		"the port that was called": {"127.0.0.1:9443", "127.0.0.1:9443", Settings{}},
		"IPv6":                     {"[::1]:9444", "[::1]:9444", Settings{}},
		"a name":                   {":9445", "localhost:9445", Settings{}},
		"another port":             {"127.0.0.1:1", "127.0.0.1:1", Settings{BindPort: 5555}},
		"a list": {"127.0.0.1:1", "127.0.0.1:1", Settings{
			BindIP: netip.MustParseAddr("127.0.0.2"), BindPort: 5556,
			Targets: []netip.AddrPort{netip.MustParseAddrPort("127.0.0.3:5556"), netip.MustParseAddrPort("127.0.0.2:5556")},
		}},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		test.settings.ReceiveBuffer = Defaults().ReceiveBuffer
		m, sender := newManager(Options{Settings: test.settings}), heartbeat.NewSender(slog.Default())
		socket, err := Listen(test.listen, test.settings)
		must(t, err)
		m.Watch("lb", []record.Amphora{{ID: "amphora", Host: "one"}})
		m.Called("one", sender.RunID())
		sender.Obey(m.Orders("one"), heartbeat.Route{Address: test.called})
		go sender.Run(ctx, func(context.Context, string) model.LoadBalancerStatus { return model.LoadBalancerStatus{Unknown: true} })
		var got outcome
		must(t, socket.Serve(ctx, func(datagram []byte) {
			got = m.receive(datagram)
			cancel()
		}))
		if cancel(); got != accepted {
			t.Errorf("%s: the outcome is %q", name, got)
		}
	}
}
