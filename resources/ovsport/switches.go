package ovsport

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// ErrNotRunning means that the database's socket does not exist, and that
// nothing of ours is noted there: the host seems to do without Open vSwitch.
var ErrNotRunning = errors.New("there is no Open vSwitch")

// Switches is the pool of connections to Open vSwitch databases, by endpoint.
// It is safe for concurrent use.
type Switches struct {
	mu      sync.Mutex
	clients map[string]*ovsdb.Client
	tls     map[string]ovsdb.TLS
	closed  bool
	watcher *watcher

	arrivals sync.Map // of OVN ports: an arrival by name
}

// NewSwitches returns a pool that has connected to nothing yet.
func NewSwitches() *Switches {
	return &Switches{clients: map[string]*ovsdb.Client{}, tls: map[string]ovsdb.TLS{}}
}

// Secure names the files with which an endpoint is reached from now on.
func (sw *Switches) Secure(endpoint string, files ovsdb.TLS) {
	sw.mu.Lock()
	var outdated *ovsdb.Client
	if sw.tls[endpoint] != files {
		outdated = sw.clients[endpoint]
		delete(sw.clients, endpoint)
	}
	sw.tls[endpoint] = files
	sw.mu.Unlock()
	if outdated != nil {
		outdated.Close()
	}
}

// Kind handles [Port].
func (sw *Switches) Kind() engine.Kind { return engine.Register[Port](kindName, handler{sw}) }

// Watch keeps each endpoint monitored from its first use on, so call it before
// any. Dirty gets the scope whose rows have changed, or "" for every scope that
// uses Open vSwitch when a bridge or the connection has come or gone. It must
// not block.
func (sw *Switches) Watch(dirty func(scope string)) { sw.watcher = &watcher{dirty: dirty} }

// Close ends every connection. Later calls fail.
func (sw *Switches) Close() {
	sw.mu.Lock()
	clients := sw.clients
	sw.clients, sw.closed = nil, true
	sw.mu.Unlock()
	for _, client := range clients {
		client.Close()
	}
}

// BridgeInfo is what a driver needs to know of a bridge.
type BridgeInfo struct {
	Exists    bool
	Userspace bool // its datapath is netdev
}

// Bridge looks a bridge up. An error, [ErrNotRunning] aside, means unknown.
func (sw *Switches) Bridge(ctx context.Context, endpoint, name string) (BridgeInfo, error) {
	var bridges []bridgeRow
	if err := sw.at(endpoint).lookUp(ctx, ovsdb.Select(&bridges, ovsdb.Named(name))); err != nil {
		return BridgeInfo{}, err
	}
	return bridgeAmong(bridges, name), nil
}

func bridgeAmong(bridges []bridgeRow, name string) BridgeInfo {
	for _, bridge := range bridges {
		if bridge.Name == name {
			return BridgeInfo{Exists: true, Userspace: bridge.DatapathType == "netdev"}
		}
	}
	return BridgeInfo{}
}

// server is the database at one endpoint.
type server struct {
	pool     *Switches
	endpoint string
}

func (sw *Switches) at(endpoint string) server { return server{sw, endpoint} }

func (db server) entry() entry {
	db.pool.mu.Lock()
	defer db.pool.mu.Unlock()
	return entry{Endpoints: db.endpoint, TLS: db.pool.tls[db.endpoint]}
}

func (db server) transact(ctx context.Context, ops ...ovsdb.Op) error {
	client, err := db.pool.client(db.endpoint)
	if err != nil {
		return err
	}
	return client.Transact(ctx, ops...)
}

// lookUp is a read that tells a host without Open vSwitch from an outage.
func (db server) lookUp(ctx context.Context, ops ...ovsdb.Op) error {
	err := db.transact(ctx, ops...)
	if errors.Is(err, fs.ErrNotExist) && !notedByAnyone(db.endpoint) {
		return fmt.Errorf("%w at %s", ErrNotRunning, db.endpoint)
	}
	return err
}

func (sw *Switches) client(endpoint string) (*ovsdb.Client, error) {
	sw.mu.Lock()
	defer sw.mu.Unlock()
	if sw.closed {
		return nil, errors.New("the connections to Open vSwitch are closed")
	}
	if sw.clients[endpoint] == nil {
		client, err := ovsdb.New(ovsdb.Remote{Endpoints: endpoint, TLS: sw.tls[endpoint]}, database(), sw.watcher.watch())
		if err != nil {
			return nil, engine.Invalid.Errorf("%w", err)
		}
		sw.clients[endpoint] = client
	}
	return sw.clients[endpoint], nil
}
