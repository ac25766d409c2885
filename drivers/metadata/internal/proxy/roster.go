package proxy

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// What one guest may have at once. Strangers count as one guest of their network.
const (
	maxConnections = 128
	maxAtNova      = 16
)

// peer is what the socket says of the other end.
type peer struct {
	address netip.Addr
	mac     net.HardwareAddr // over IPv4, if known
}

// roster is the guests of a network. It is replaced, never changed.
type roster struct {
	byAddress map[netip.Addr][]*guest
	byPort    map[string]*guest
	strangers *account
}

type guest struct {
	model.Guest
	*account
}

// account is what a guest is using. It passes from one roster to the next.
type account struct {
	connections atomic.Int32
	atNova      chan struct{}

	mu    sync.Mutex
	rates map[netip.Addr]*rates
}

func newAccount() *account { return &account{atNova: make(chan struct{}, maxAtNova)} }

func newRoster(guests []model.Guest, before *roster) *roster {
	if before == nil {
		before = &roster{strangers: newAccount()}
	}
	r := &roster{byAddress: map[netip.Addr][]*guest{}, byPort: map[string]*guest{}, strangers: before.strangers}
	for _, port := range guests {
		g := &guest{Guest: port}
		if known := before.byPort[port.Port]; known != nil {
			g.account = known.account
		} else {
			g.account = newAccount()
		}
		r.byPort[port.Port] = g
		for _, address := range port.Sources() {
			r.byAddress[address] = append(r.byAddress[address], g)
		}
	}
	return r
}

// identify returns the one guest that a peer can be, or nil and why not.
func (r *roster) identify(p peer) (*guest, string) {
	matches := r.byAddress[p.address]
	switch {
	case p.address.Is6() && !p.address.IsLinkLocalUnicast(): // Its route, and so who hears the answer, is not ours to say.
		return nil, "over IPv6 only a link-local address may ask"
	case len(matches) == 0:
		return nil, "no port that is bound here has its address"
	case len(matches) > 1:
		return nil, "several bound ports have its address"
	case p.address.Is4() && !bytes.Equal(matches[0].MAC, p.mac):
		return nil, "the port that has its address has another MAC"
	}
	return matches[0], ""
}

func (r *roster) accountOf(g *guest) *account {
	if g == nil {
		return r.strangers
	}
	return g.account
}

// rates is the recent requests of one address.
type rates struct{ base, burst window }

// admit counts a request, whether or not it is within the limit.
func (a *account) admit(limit *model.RateLimit, from netip.Addr, now time.Time) bool {
	if limit == nil || from.Is4() && !limit.IPv4 || from.Is6() && !limit.IPv6 {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rates == nil {
		a.rates = map[netip.Addr]*rates{}
	}
	if a.rates[from] == nil {
		a.rates[from] = &rates{}
	}
	base, burst := a.rates[from].base.count(limit.Base.Duration, now), a.rates[from].burst.count(limit.Burst.Duration, now)
	return base <= limit.Base.Requests && burst <= limit.Burst.Requests
}

// window slides as HAProxy's does: the period before counts for the part of it
// that is still within reach.
type window struct {
	began             time.Time
	current, previous int
}

func (w *window) count(period time.Duration, now time.Time) int {
	if age := now.Sub(w.began); age >= 2*period {
		*w = window{began: now}
	} else if age >= period {
		*w = window{began: w.began.Add(period), previous: w.current}
	}
	w.current++
	return w.current + int(float64(w.previous)*(1-now.Sub(w.began).Seconds()/period.Seconds()))
}
