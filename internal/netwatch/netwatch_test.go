package netwatch_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/netwatch"
)

func TestMain(m *testing.M) { lab.Main(m) }

// ear remembers what it was told, and whether a namespace was there at the time.
type ear struct{ heard sync.Map }

func (e *ear) NamespaceChanged(name string) {
	if netns.Do(name, func() error { return nil }) == nil {
		e.heard.Store("change in "+name, true)
	} else {
		e.heard.Store("no "+name, true)
	}
}

func (e *ear) HostLinkChanged(name, alias string) { e.heard.Store("link "+name+" "+alias, true) }

func (e *ear) Lost() {}

func TestEachChangeIsHeard(t *testing.T) {
	if !lab.Isolate(t, "ip", "iptables-nft") {
		return
	}
	e := &ear{}
	w, err := netwatch.New(e)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	defer running.Wait()
	defer cancel()

	hears := func(script, want string) {
		t.Helper()
		e.heard.Clear()
		lab.Sh(t, script)
		lab.Eventually(t, want+" after "+script, func() error {
			if _, heard := e.heard.Load(want); !heard {
				return errors.New("not heard")
			}
			return nil
		})
	}
	// Each change has a namespace of its own, so that none passes on another's events.
	for name, change := range map[string]string{
		"link":       "ip link set lo up",
		"address":    "ip address add 10.0.0.1/32 dev lo",
		"route":      "ip route add blackhole 10.0.0.0/8",
		"rule":       "ip rule add table 7",
		"forwarding": "sysctl -w net.ipv4.conf.all.forwarding=$((1 - $(sysctl -n net.ipv4.conf.all.forwarding)))",
		"firewall":   "iptables-nft -A INPUT -j DROP",
	} {
		hears("ip netns add "+name, "change in "+name)
		for _, want := range []bool{true, false} {
			if unheard, err := w.Follow(name); err != nil || unheard != want {
				t.Fatalf("Follow(%s) = %t, %v; want %t", name, unheard, err, want)
			}
		}
		hears("ip netns exec "+name+" sh -c '"+change+"'", "change in "+name)
		hears("ip netns delete "+name, "no "+name)
	}

	hears("touch /run/netns/late; sleep 0.5; unshare --net=/run/netns/late true", "change in late")
	hears("ip link add lan up type bridge", "link lan ")
	hears("ip link set lan alias ours", "link lan ours")
	hears("ip link set lan down; ip link set lan name other", "link other ours")
	hears("ip link delete other", "link other ours")
	hears("ip route add blackhole 10.0.0.0/8", "change in "+netns.Host)
}
