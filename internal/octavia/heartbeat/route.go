package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"time"
)

// Route leads to the controller that gave a host its orders. The zero value leads nowhere.
type Route struct {
	// InProcess takes each datagram, if that controller is in this process.
	InProcess func(datagram []byte)
	// Address is otherwise the HOST:PORT at which it answered.
	Address string
}

const (
	lookupPatience = time.Second
	// lookupLife is how long a controller's name is taken to mean the same addresses.
	lookupLife = time.Minute
)

// socket is opened by the first datagram that leaves the process.
type socket struct {
	conn *net.UDPConn

	name      string
	addresses []netip.Addr
	expiry    time.Time
}

func (s *socket) send(ctx context.Context, datagram []byte, orders Orders, route Route) (err error) {
	if route.InProcess != nil {
		route.InProcess(datagram)
		return nil
	}
	to := orders.To
	if len(to) == 0 && route.Address != "" {
		if to, err = s.resolve(ctx, route.Address, orders.Port); err != nil {
			return err
		}
	}
	if s.conn == nil && len(to) > 0 {
		if s.conn, err = net.ListenUDP("udp", nil); err != nil {
			return err
		}
	}
	for _, target := range to {
		_, failure := s.conn.WriteToUDPAddrPort(datagram, target)
		err = errors.Join(err, failure)
	}
	return err
}

// resolve returns all the addresses of a name, since it is not known which one answered.
// It keeps the last ones while the name service fails.
func (s *socket) resolve(ctx context.Context, address string, port uint16) (to []netip.AddrPort, err error) {
	name, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	same, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, err
	}
	if name != s.name {
		s.name, s.addresses, s.expiry = name, nil, time.Time{}
	}
	if time.Now().After(s.expiry) {
		ctx, cancel := context.WithTimeout(ctx, lookupPatience)
		defer cancel()
		var found []netip.Addr
		if found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name); err == nil {
			s.addresses = found
		}
		if s.expiry = time.Now().Add(lookupLife); len(s.addresses) == 0 {
			s.expiry = time.Now().Add(lookupPatience)
			return nil, err
		}
	}
	for _, addr := range s.addresses {
		to = append(to, netip.AddrPortFrom(addr.Unmap(), cmp.Or(port, uint16(same))))
	}
	return to, nil
}

func (s *socket) close() {
	if s.conn != nil {
		_ = s.conn.Close() // Nothing is buffered.
	}
}
