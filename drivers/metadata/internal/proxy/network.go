package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
)

const maxHeader = 8 << 10

// network serves one [Site].
type network struct {
	id     string
	proxy  *proxy
	server *http.Server
	roster atomic.Pointer[roster]

	// The proxy's lock guards these.
	site       Site
	ipv4, ipv6 net.Listener
}

type peerKey struct{}

func (p *proxy) newNetwork(id string, site Site) *network {
	n, t := &network{id: id, proxy: p}, site.Timeouts
	n.server = &http.Server{
		Handler:                      n,
		DisableGeneralOptionsHandler: true,
		MaxHeaderBytes:               maxHeader,
		ReadHeaderTimeout:            t.Request,
		ReadTimeout:                  t.Request + t.Client,
		WriteTimeout:                 t.Request + t.Client + t.Connect + t.Server + t.Client,
		IdleTimeout:                  t.KeepAlive,
		ErrorLog:                     log.New(p.journal, "network "+id+": ", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, conn.(*connection).peer)
		},
	}
	return n
}

// update takes a new site, and the sockets that it adds.
func (n *network) update(site Site, sockets []*os.File) error {
	n.site = site
	n.roster.Store(newRoster(site.Guests, n.roster.Load()))
	for _, socket := range sockets {
		opened, err := net.FileListener(socket)
		if err != nil {
			return err
		}
		slot := &n.ipv6
		if opened.Addr().(*net.TCPAddr).IP.To4() != nil {
			slot = &n.ipv4
		}
		if *slot != nil {
			_ = (*slot).Close()
		}
		*slot = opened
		go func() { _ = n.server.Serve(listener{opened.(*net.TCPListener), n, site.Interface}) }() // It ends with its socket.
	}
	if !site.IPv6 && n.ipv6 != nil {
		_ = n.ipv6.Close()
		n.ipv6 = nil
	}
	if n.ipv4 == nil || site.IPv6 && n.ipv6 == nil {
		return errors.New("the proxy lacks a socket for the network")
	}
	return nil
}

// stopListening does not rely on the server, which may not have its listeners yet.
func (n *network) stopListening() {
	for _, l := range []io.Closer{n.ipv4, n.ipv6} {
		if l != nil {
			_ = l.Close()
		}
	}
}

// listener turns away a guest that has all the connections that it may.
type listener struct {
	*net.TCPListener
	network *network
	device  string
}

func (l listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		p := peer{address: conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")}
		p.mac = macOf(conn, p.address, l.device)
		guests := l.network.roster.Load()
		g, _ := guests.identify(p)
		account := guests.accountOf(g)
		c := &connection{TCPConn: conn, peer: p, release: sync.OnceFunc(func() { account.connections.Add(-1) })}
		if account.connections.Add(1) <= maxConnections {
			return c, nil
		}
		l.network.proxy.journal.tell("a guest has too many connections", "network", l.network.id, "address", p.address, "limit", maxConnections)
		_ = conn.SetLinger(0) // A reset leaves nothing in the kernel either.
		_ = c.Close()
	}
}

type connection struct {
	*net.TCPConn
	peer    peer
	release func()
}

func (c *connection) Close() error {
	c.release()
	return c.TCPConn.Close()
}
