package metadata

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const listenerKind = "metadata-listener"

// listener is a network's sockets in the proxy, with the guests that it knows
// there. It is ours because our proxy has it.
type listener struct {
	proxy.Site

	// Observed only.
	stranded bool               // its interface or namespace has been replaced
	unpinned []netip.Addr       // of its guests
	haproxy  []process.Identity // the stock agent's proxy, in place of ours
}

func (l listener) Key() engine.Key {
	return engine.Key{Kind: listenerKind, Netns: l.Netns, Name: "http"}
}

func (l listener) Needs() []engine.Dep {
	if l.haproxy != nil {
		return namespace.Needs(l.Netns)
	}
	return append(namespace.Needs(l.Netns), engine.On(link.Key(l.Netns, l.Interface)))
}

func networkOf(scope string) (id string, is bool) {
	return strings.CutPrefix(scope, model.MetadataScope(""))
}

// ListenerKind handles the sockets of a network in the proxy.
func ListenerKind() engine.Kind { return engine.Register(listenerKind, listeners{}).Exclusive() }

type listeners struct{}

func (listeners) Observe(ctx context.Context, s engine.Scope, want []listener) ([]engine.Found[listener], error) {
	network, is := networkOf(s.Name)
	if !is {
		return nil, nil
	}
	site, err := proxyOf(s.Instance).Describe(ctx, network)
	switch {
	case err != nil:
		return nil, err
	case site != nil:
		now, err := proxy.PlaceOf(*site)
		l := listener{Site: *site, stranded: now != site.Place}
		if err == nil && !l.stranded {
			l.unpinned, err = unpinned(*site)
		}
		return []engine.Found[listener]{{Value: l}}, err
	case len(want) == 0:
		return nil, nil
	}
	l := listener{Site: proxy.Site{Netns: want[0].Netns}}
	if l.haproxy, err = stockProxy(network, l.Netns); l.haproxy == nil {
		return nil, err
	}
	return []engine.Found[listener]{{Value: l, Foreign: "cannot open: an HAProxy listens there", Adoptable: true}}, err
}

// stockProxy knows the stock agent's HAProxy by the name of its configuration.
func stockProxy(network, netns string) ([]process.Identity, error) {
	config := regexp.MustCompile(`/ovn-metadata-proxy/` + regexp.QuoteMeta(network) + `\.conf$`)
	return process.Find(netns, "haproxy", func(arguments []string) bool { return slices.ContainsFunc(arguments, config.MatchString) })
}

func (listeners) Diff(have, want listener) []engine.Change {
	var c engine.Changes
	switch {
	case have.haproxy != nil:
		c.Compare("proxy", "the stock agent's haproxy", "ours", engine.Convention)
		return c
	case have.stranded:
		c.Compare("interface", "gone", want.Interface, engine.Recreate)
		return c
	case have.Netns == "":
		c.Compare("addresses", "", addressesOf(want.Site), engine.InPlace)
	default:
		c.Compare("addresses", addressesOf(have.Site), addressesOf(want.Site), engine.InPlace)
		c.Compare("unpinned", lists.Map(have.unpinned, netip.Addr.String), []string(nil), engine.InPlace)
		c.Compare("backlog", have.Backlog, want.Backlog, engine.Recreate)
		c.Compare("timeouts", fmt.Sprintf("%+v", have.Timeouts), fmt.Sprintf("%+v", want.Timeouts), engine.Recreate)
	}
	had, wanted := lists.Map(have.Guests, describeGuest), lists.Map(want.Guests, describeGuest)
	c.Compare("guests", without(had, wanted), without(wanted, had), engine.InPlace)
	return c
}

func addressesOf(site proxy.Site) []string { return lists.Map(site.Listeners(), netip.AddrPort.String) }

// describeGuest quotes what is a tenant's text.
func describeGuest(g model.Guest) string {
	text := fmt.Sprintf("%v %s is %q of %q on port %q", g.Addresses, g.MAC, g.Instance, g.Project, g.Port)
	if g.AnyMAC {
		text += " with any MAC"
	}
	return text
}

func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(others, text) })
}

func (listeners) Apply(ctx context.Context, s engine.Scope, have *listener, want listener) (err error) {
	network, _ := networkOf(s.Name)
	if want.Place, err = proxy.PlaceOf(want.Site); err != nil {
		return err
	} else if err := pin(want.Site); err != nil { // before the proxy believes an address
		return err
	}
	var site *proxy.Site
	if have != nil && have.haproxy == nil {
		site = &have.Site
	} else if have != nil {
		if err := process.End(ctx, have.haproxy); err != nil {
			return err
		}
	}
	switch err := proxyOf(s.Instance).Serve(ctx, network, site, want.Site); {
	case errors.Is(err, proxy.ErrNotRunning):
		return engine.Waiting.Errorf("%w", err)
	case errors.Is(err, unix.EADDRINUSE):
		return engine.Conflict.Errorf("%w", err)
	default:
		return err
	}
}

func (listeners) Delete(ctx context.Context, s engine.Scope, have listener) error {
	if have.haproxy != nil {
		return process.End(ctx, have.haproxy)
	}
	network, _ := networkOf(s.Name)
	return proxyOf(s.Instance).Drop(ctx, network)
}
