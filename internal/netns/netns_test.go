package netns_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestCallbacksRunWhereTheySay(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	want := strings.Fields(lab.Sh(t, "ip netns add a; ip netns exec a readlink /proc/self/ns/net; readlink /proc/self/ns/net"))
	var inner, nestedHost string
	here := func(into *string) (err error) {
		*into, err = os.Readlink("/proc/thread-self/ns/net")
		return err
	}
	err := netns.Do("a", func() error {
		return errors.Join(netns.Do(netns.Host, func() error { return here(&nestedHost) }), here(&inner))
	})
	if err != nil || inner != want[0] || nestedHost != want[1] {
		t.Errorf("ran in %s and %s (%v), want %s", inner, nestedHost, err, want)
	}
}

func TestNothingFallsBackToTheHost(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	lab.Sh(t, "mkdir /run/netns; touch /run/netns/stub")
	for name, missing := range map[string]bool{"none": true, "stub": true, "..": false, "../../proc/self/ns/net": false} {
		err := netns.Do(name, func() error { return nil })
		if err == nil || errors.Is(err, netns.ErrMissing) != missing {
			t.Errorf("Do(%q) = %v", name, err)
		}
	}
}

func TestInterruptedDumpIsNeverReturned(t *testing.T) {
	for _, interruptions := range []int{2, 1000} {
		calls := 0
		got, err := netns.Dump(func() ([]string, error) {
			if calls++; calls <= interruptions {
				return []string{"part"}, netlink.ErrDumpInterrupted
			}
			return []string{"the", "whole"}, nil
		})
		if whole := interruptions == 2; whole && len(got) != 2 || !whole && (got != nil || err == nil) {
			t.Errorf("after %d interruptions: %q, %v", interruptions, got, err)
		}
	}
}
