package metadata_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// patience is so long that load cannot fail a request.
const patience = time.Minute

// guest is a namespace on a logical port. Its name is the port's too.
type guest struct {
	name, mac, instance string
	ipv6                bool // it asks over IPv6
}

// port makes a guest's logical port, and leaves it unbound.
func (h *host) port(n network, addresses ...string) guest {
	h.Helper()
	h.made++
	g := guest{name: fmt.Sprint("vm", h.made), mac: fmt.Sprintf("fa:16:3e:01:%02x:%02x", h.made>>8, h.made&255), instance: fmt.Sprint("instance-", h.made)}
	h.sh(`ovn-nbctl --wait=sb lsp-add neutron-%s %s -- lsp-set-addresses %[2]s "%s" \
		-- set Logical_Switch_Port %[2]s 'external_ids={"neutron:device_id"=%[4]s, "neutron:project_id"=project-of-%[2]s}'`,
		n.id, g.name, strings.Join(append([]string{g.mac}, addresses...), " "), g.instance)
	return g
}

// boot makes a port and a guest on it, with the route that DHCP would give.
func (h *host) boot(n network, addresses ...string) guest {
	h.Helper()
	g := h.port(n, addresses...)
	h.sh(`g=%s; ip netns add $g; ip link add $g type veth peer eth0 netns $g address %s
		ip netns exec $g sh -ec 'echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad; ethtool -K eth0 tx off; ip link set eth0 up'
		ip link set $g up; ovs-vsctl add-port br-int $g -- set Interface $g external_ids:iface-id=$g`, g.name, g.mac)
	if g.ipv6 = strings.Contains(addresses[0], ":"); !g.ipv6 {
		h.sh("ip -n %s address add %s/24 dev eth0; ip -n %[1]s route add 169.254.169.254 via 10.0.0.2", g.name, addresses[0])
	}
	return g
}

func (h *host) delete(g guest) {
	h.sh("ovs-vsctl del-port %s; ip netns delete %[1]s; ovn-nbctl lsp-del %[1]s", g.name)
}

func (g guest) overIPv6() guest {
	g.ipv6 = true
	return g
}

// dial does without package net, which knows only the interfaces of one namespace.
func (g guest) dial(timeout time.Duration) (conn net.Conn, err error) {
	err = netns.Do(g.name, func() error {
		family, to := unix.AF_INET, unix.Sockaddr(&unix.SockaddrInet4{Addr: [4]byte{169, 254, 169, 254}, Port: 80})
		if g.ipv6 {
			eth0, err := net.InterfaceByName("eth0")
			if err != nil {
				return err
			}
			family, to = unix.AF_INET6, &unix.SockaddrInet6{Addr: netip.MustParseAddr("fe80::a9fe:a9fe").As16(), Port: 80, ZoneId: uint32(eth0.Index)}
		}
		fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
		if err != nil {
			return err
		}
		socket := os.NewFile(uintptr(fd), "socket")
		defer socket.Close()
		for deadline := time.Now().Add(timeout); ; time.Sleep(time.Millisecond) {
			switch err := unix.Connect(fd, to); {
			case err == nil, errors.Is(err, unix.EISCONN):
				conn, err = net.FileConn(socket)
				return err
			case !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY), time.Now().After(deadline):
				return fmt.Errorf("connect: %w", err)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(patience))
}

type answer struct {
	code   int
	header http.Header
	length int64
	body   string
}

// send makes one request, given as text, on a connection of its own.
func (g guest) send(connectWithin time.Duration, request string) (answer, error) {
	conn, err := g.dial(connectWithin)
	if err != nil {
		return answer{}, err
	}
	defer conn.Close()
	return exchange(conn, request)
}

func exchange(conn net.Conn, request string) (answer, error) {
	if _, err := io.WriteString(conn, request); err != nil {
		return answer{}, err
	}
	method, _, _ := strings.Cut(request, " ")
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, response.ContentLength, string(body)}, err
}

func request(method, target, body string, headers ...string) string {
	if body != "" {
		headers = append(headers, fmt.Sprint("Content-Length: ", len(body)))
	}
	return fmt.Sprintf("%s %s HTTP/1.1\r\n%s\r\n\r\n%s", method, target, strings.Join(append(headers, "Host: 169.254.169.254"), "\r\n"), body)
}

func get(target string, headers ...string) string {
	return request(http.MethodGet, target, "", headers...)
}

// asks makes one request that must get the code. The path must be known to work.
func (h *host) asks(g guest, request string, code int) answer {
	h.Helper()
	a, err := g.send(patience, request)
	if err != nil || a.code != code {
		h.Fatalf("%s sent %.200q and got %d %.200q, %v; want %d", g.name, request, a.code, a.body, err, code)
	}
	return a
}

// gets waits until a guest's question for its id has this answer.
func (h *host) gets(g guest, code int, body string) {
	h.Helper()
	h.eventually(g.name+"'s answer", func() error {
		a, err := g.send(500*time.Millisecond, get(idPath))
		if err == nil && (a.code != code || !strings.HasPrefix(a.body, body)) {
			err = fmt.Errorf("it is %d %q; want %d %q", a.code, a.body, code, body)
		}
		return err
	})
}

// isUnheard demands that a guest gets no answer at all. Load can only make it pass.
func (h *host) isUnheard(g guest) {
	h.Helper()
	if a, err := g.send(500*time.Millisecond, get(idPath)); err == nil {
		h.Errorf("%s got %d %q", g.instance, a.code, a.body)
	}
}

// knows waits until each guest gets its own id.
func (h *host) knows(guests ...guest) {
	h.Helper()
	for _, g := range guests {
		h.gets(g, http.StatusOK, g.instance+"\n")
	}
}

// load has the guests keep asking. The returned function ends that once
// they have all had another answer, and fails the test if any request has failed.
func (h *host) load(guests ...guest) (end func()) {
	stop, results := make(chan struct{}), make(chan error)
	for _, g := range guests {
		// A switch that stalls must only delay it, and a neighbour that is given up would fail it.
		h.sh("for a in 10.0.0.2 fe80::a9fe:a9fe; do ip -n %s neigh replace $a dev eth0 lladdr fa:16:3e:00:00:02 nud permanent; done", g.name)
		go func() {
			for last := false; ; {
				a, err := g.send(patience, get(idPath))
				if err == nil && a.body != g.instance+"\n" {
					err = fmt.Errorf("it got %d %q", a.code, a.body)
				}
				if err != nil || last {
					results <- err
					return
				}
				select {
				case <-stop:
					last = true
				case <-time.After(5 * time.Millisecond):
				}
			}
		}()
	}
	return func() {
		h.Helper()
		close(stop)
		for range guests {
			if err := <-results; err != nil {
				h.Errorf("a request failed: %v", err)
			}
		}
	}
}
