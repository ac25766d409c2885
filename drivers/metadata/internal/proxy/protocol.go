package proxy

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// The protocol is private: both ends are this program. A connection carries one
// byte with any sockets, an order and its reply. Every order may be repeated.
const (
	socketName = "proxy.sock"
	maxMessage = 64 << 20
	maxSockets = 2
)

type verb string

const (
	verbReport    verb = "report"
	verbConfigure verb = "configure"
	verbDescribe  verb = "describe"
	verbServe     verb = "serve"
	verbDrop      verb = "drop"
	verbStop      verb = "stop"
)

type order struct {
	Verb    verb
	Network string          `json:",omitempty"`
	Site    *Site           `json:",omitempty"`
	Config  json.RawMessage `json:",omitempty"`
}

type reply struct {
	Error  string `json:",omitempty"`
	Site   *Site  `json:",omitempty"`
	Report Report `json:",omitzero"`
}

// Site is where the proxy serves one network, and whom.
type Site struct {
	Netns, Interface string
	IPv6             bool
	Backlog          int
	Timeouts         model.MetadataTimeouts
	Guests           []model.Guest
	Place            Place // by [PlaceOf], when the sockets were opened
}

// Place tells an interface from a later one of the same name.
type Place struct {
	Netns netns.ID
	Index int
}

// Report is how the proxy is doing.
type Report struct {
	PID       int
	Path      string // of its program
	Program   Program
	Responses map[int]uint64
	NovaError string
}

// Program tells an executable from the one that an upgrade puts in its place.
type Program struct{ Size, Modified int64 }

// ProgramAt identifies an executable.
func ProgramAt(path string) (Program, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Program{}, err
	}
	return Program{info.Size(), info.ModTime().UnixNano()}, nil
}

func send(conn *net.UnixConn, message any, sockets ...int) error {
	var rights []byte
	if len(sockets) > 0 {
		rights = unix.UnixRights(sockets...)
	}
	if _, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(message)
}

// receive leaves the sockets for the caller to close, also after an error.
func receive(conn *net.UnixConn, message any) (sockets []*os.File, err error) {
	control := make([]byte, unix.CmsgSpace(maxSockets*4))
	_, length, flags, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	parts, err := unix.ParseSocketControlMessage(control[:length])
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part) // No other sort is asked for.
		for _, fd := range fds {
			sockets = append(sockets, os.NewFile(uintptr(fd), "listener"))
		}
	}
	if flags&unix.MSG_CTRUNC != 0 {
		err = errors.New("there is no descriptor left for a socket")
	}
	return sockets, errors.Join(err, json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(message))
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
