package strongswan

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/strongswan/govici/vici"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
)

const (
	socketName = "charon.vici"
	// For each command, so that a charon that freezes soon gets the next pass.
	commandTimeout = 5 * time.Second
)

// session implements [ike.Session].
type session struct {
	ctx   context.Context
	scope engine.Scope
	vici  *vici.Session // nil until it is needed
}

// Session implements [ike.Backend].
func (Backend) Session(ctx context.Context, s engine.Scope) ike.Session {
	return &session{ctx: ctx, scope: s}
}

// command has a session of its own.
func command(ctx context.Context, s engine.Scope, name string) error {
	v := &session{ctx: ctx, scope: s}
	defer v.Close()
	return v.call(name, nil, nil)
}

func (v *session) open() (err error) {
	if v.vici == nil {
		v.vici, err = vici.NewSession(vici.WithDialContext(func(context.Context, string, string) (net.Conn, error) { return connect(v.ctx, v.scope) }))
	}
	return err
}

func (v *session) Close() {
	if v.vici != nil {
		_ = v.vici.Close()
	}
}

func connect(ctx context.Context, s engine.Scope) (net.Conn, error) {
	// A socket's path holds only 107 bytes, so name its directory by descriptor.
	dir, err := os.Open(file.Dir(s.Instance, s.Name))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
}

// call sends a tagged struct and reads the reply into one. Either may be nil.
func (v *session) call(command string, request, reply any) error {
	in, err := marshal(request)
	if err != nil {
		return err
	}
	out, err := v.exchange(command, in)
	if err == nil && reply != nil {
		err = vici.UnmarshalMessage(out, reply)
	}
	if err != nil {
		return fmt.Errorf("charon: %s: %w", command, err)
	}
	return nil
}

func (v *session) exchange(command string, in *vici.Message) (*vici.Message, error) {
	if err := v.open(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(v.ctx, commandTimeout)
	defer cancel()
	return v.vici.Call(ctx, command, in)
}

func marshal(request any) (*vici.Message, error) {
	if request == nil {
		return vici.NewMessage(), nil
	}
	return vici.MarshalMessage(request)
}

// list runs a streamed command for one connection. The library drops what its
// buffer of 128 cannot hold, so nothing here ever lists all at once.
func list[T any](v *session, command, event, name string) ([]T, error) {
	in, err := marshal(selector{IKE: name})
	if err == nil {
		err = v.open()
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(v.ctx, commandTimeout)
	defer cancel()
	var entries []T
	for message, err := range v.vici.CallStreaming(ctx, command, event, in) {
		var entry T
		if err == nil {
			if section, ok := message.Get(name).(*vici.Message); ok {
				err = vici.UnmarshalMessage(section, &entry)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("charon: %s: %w", command, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// selector picks connections and SAs in a request.
type selector struct {
	IKE     string `vici:"ike"`
	Child   string `vici:"child"`
	IKEID   string `vici:"ike-id"`
	ChildID string `vici:"child-id"`
	Force   string `vici:"force"`
	Timeout string `vici:"timeout"`
}

// detached makes a command return at once: a silent peer must hold nobody up.
const detached = "-1"

func (v *session) Initiate(conn, child string) error {
	return v.call("initiate", selector{IKE: conn, Child: child, Timeout: detached}, nil)
}

// End tells the peer, and does not wait for its answer.
func (v *session) End(t ike.Target) error {
	in, err := marshal(selector{IKE: t.Conn, Child: t.Child, IKEID: t.IKEID, ChildID: t.ChildID, Force: "yes", Timeout: detached})
	if err != nil {
		return err
	}
	// With a count of matches, a "failure" only means that no SA was left or
	// that its end was not waited for.
	if out, err := v.exchange("terminate", in); out == nil || out.Get("matches") == nil {
		return fmt.Errorf("charon: terminate: %w", err)
	}
	return nil
}
