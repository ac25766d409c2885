package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/wait"
)

// drainFor is within the time that the supervisor allows before it kills.
const drainFor = 2 * time.Second

type proxy struct {
	self    Report // what does not change
	journal *journal
	nova    atomic.Pointer[nova]
	stop    context.CancelFunc

	mu       sync.Mutex
	networks map[string]*network
}

// Run is the proxy. It starts as root in the directory that has [ConfigName],
// takes the given identity, and returns when ctx ends or it is told to.
func Run(ctx context.Context, uid, gid int, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &proxy{self: Report{PID: os.Getpid()}, journal: newJournal(log), stop: stop, networks: map[string]*network{}}
	control, err := p.prepare()
	if err != nil {
		return err
	}
	defer control.Close()
	socket, err := os.Stat(socketName)
	if err != nil {
		return err
	}
	if err := giveUpRoot(uid, gid); err != nil {
		return fmt.Errorf("become user %d and group %d: %w", uid, gid, err)
	}
	log.Info("started", "nova", p.nova.Load().URL, "uid", uid, "gid", gid)

	go p.takeOrders(ctx, control)
	// Without its socket nobody could update it, or even find it.
	for wait.For(ctx, time.Second) {
		if now, err := os.Stat(socketName); errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(socket, now) {
			log.Warn("its socket has been removed")
			break
		}
	}
	_ = control.Close()
	p.drain()
	log.Info("stopped")
	return nil
}

// prepare does all that needs root.
func (p *proxy) prepare() (*net.UnixListener, error) {
	text, err := os.ReadFile(ConfigName)
	if err == nil {
		err = p.configure(text)
	}
	if err == nil {
		p.self.Program, err = ProgramAt("/proc/self/exe")
	}
	if err == nil {
		p.self.Path, err = os.Executable()
	}
	if err != nil {
		return nil, err
	}
	unix.Umask(0o177)
	control, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: socketName})
	if err == nil {
		control.SetUnlinkOnClose(false) // By then it may be a successor's.
	}
	return control, err
}

func giveUpRoot(uid, gid int) error {
	if uid == 0 || gid == 0 {
		return errors.New("that is root")
	}
	// A build with cgo cannot reach all threads; the program is released without.
	if _, _, errno := syscall.AllThreadsSyscall6(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0, 0); errno != 0 && errno != unix.ENOTSUP {
		return errno
	}
	// The last keeps other processes of that user from reading the secret.
	return errors.Join(syscall.Setgroups(nil), syscall.Setresgid(gid, gid, gid), syscall.Setresuid(uid, uid, uid), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func (p *proxy) takeOrders(ctx context.Context, control *net.UnixListener) {
	for {
		conn, err := control.AcceptUnix()
		if err == nil {
			go p.answer(conn)
		} else if errors.Is(err, net.ErrClosed) || !wait.For(ctx, 100*time.Millisecond) {
			return
		}
	}
}

func (p *proxy) answer(conn *net.UnixConn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(callTimeout))
	var o order
	var r reply
	sockets, err := receive(conn, &o)
	if err == nil {
		r, err = p.carryOut(o, sockets)
	}
	if closeAll(sockets); err != nil {
		r.Error = err.Error()
	}
	_ = send(conn, r) // The agent asks again.
}

func (p *proxy) carryOut(o order, sockets []*os.File) (r reply, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch n := p.networks[o.Network]; o.Verb {
	case verbReport:
		r.Report = p.journal.report(p.self)
	case verbConfigure:
		err = p.configure(o.Config)
	case verbDescribe:
		if n != nil {
			r.Site = new(n.site)
		}
	case verbServe:
		if n == nil {
			p.networks[o.Network] = p.newNetwork(o.Network, *o.Site)
		}
		if err = p.networks[o.Network].update(*o.Site, sockets); err != nil {
			p.drop(o.Network)
		}
	case verbDrop:
		p.drop(o.Network)
	case verbStop:
		for id := range p.networks {
			p.drop(id)
		}
		p.stop()
	default:
		err = fmt.Errorf("the proxy does not know the order %q", o.Verb)
	}
	return r, err
}

func (p *proxy) configure(text []byte) error {
	next, err := p.newNova(text)
	if err != nil {
		return err
	}
	if last := p.nova.Swap(next); last != nil {
		last.transport.CloseIdleConnections()
	}
	return nil
}

func (p *proxy) drop(id string) {
	if n := p.networks[id]; n != nil {
		n.stopListening()
		_ = n.server.Close()
		delete(p.networks, id)
	}
}

// drain lets the requests that are under way finish.
func (p *proxy) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), drainFor)
	defer cancel()
	var all sync.WaitGroup
	for _, n := range p.networks {
		all.Go(func() { _ = n.server.Shutdown(ctx) })
	}
	all.Wait()
}
