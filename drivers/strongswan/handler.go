package strongswan

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/resources/process"
)

// connections is the handler of [connection]. All that is loaded in a charon
// of ours is ours.
type connections struct{}

// stamp records what was loaded, which charon cannot say in full.
type stamp struct {
	Connection connection    `json:"connection"`
	Key        secret.Digest `json:"key"`
	// Listing is the digest of what charon then listed. It is empty while a
	// load is under way.
	Listing string `json:"listing"`
}

func stampDir(s engine.Scope) string { return rundir.Scope(s.Instance, s.Name, "connections") }

func (st stamp) write(s engine.Scope) error {
	return rundir.WriteJSON(s.Instance, filepath.Join(stampDir(s), st.Connection.Name), st)
}

// readStamps returns a garbled stamp as one that holds only its name.
func readStamps(s engine.Scope) (map[string]stamp, error) {
	names, err := rundir.List(stampDir(s))
	if err != nil {
		return nil, err
	}
	stamps := map[string]stamp{}
	for _, name := range names {
		var st stamp
		if err := rundir.ReadJSON(filepath.Join(stampDir(s), name), &st); rundir.Lost(err) {
			st = stamp{Connection: connection{Name: name}}
		} else if err != nil {
			return nil, err
		}
		stamps[name] = st
	}
	return stamps, nil
}

// How a connection can differ from its stamp.
const (
	lostWithDaemon = "lost with charon"
	notLoaded      = "not loaded"
	keyNotLoaded   = "key not loaded"
	notAsStamped   = "not as we loaded it"
)

func (connections) Observe(ctx context.Context, s engine.Scope, _ []connection) ([]engine.Found[connection], error) {
	stamps, err := readStamps(s)
	if err != nil {
		return nil, err
	}
	faults := map[string]string{}
	for name := range stamps {
		faults[name] = lostWithDaemon
	}
	for _, p := range engine.Observed[process.Process](s, process.KindName) {
		if p.Daemon != charonName || p.State != process.Running {
			continue
		}
		if err := withSession(ctx, s, func(v session) (err error) {
			faults, err = v.audit(stamps)
			return err
		}); err != nil {
			return nil, err
		}
		for name := range faults {
			st := stamps[name]
			st.Connection.Netns, st.Connection.Name = p.Netns, name
			stamps[name] = st
		}
	}

	var found []engine.Found[connection]
	for name, st := range stamps {
		st.Connection.seen = &sighting{fault: faults[name], key: st.Key}
		found = append(found, engine.Found[connection]{Value: st.Connection})
	}
	return found, nil
}

// audit compares charon with the stamps. It has an entry for each name that
// either knows, which is empty if they agree.
func (v session) audit(stamps map[string]stamp) (map[string]string, error) {
	conns, keys, err := v.inventory()
	if err != nil {
		return nil, err
	}
	faults := map[string]string{}
	for name := range stamps {
		faults[name] = notLoaded
	}
	for _, name := range keys {
		faults[name] = notLoaded
	}
	for _, name := range conns {
		listing, err := v.listing(name)
		switch {
		case err != nil:
			return nil, err
		case listing != stamps[name].Listing:
			faults[name] = notAsStamped
		case name != bypassName && !slices.Contains(keys, name):
			faults[name] = keyNotLoaded
		default:
			faults[name] = ""
		}
	}
	return faults, nil
}

func (v session) inventory() (conns, keys []string, err error) {
	var reply struct {
		Conns []string `vici:"conns"`
		Keys  []string `vici:"keys"`
	}
	if err = v.call("get-conns", nil, &reply); err == nil {
		err = v.call("get-shared", nil, &reply)
	}
	return reply.Conns, reply.Keys, err
}

// listing digests what list-conns shows of a connection.
func (v session) listing(name string) (string, error) {
	type auth struct {
		Class string `vici:"class"`
		ID    string `vici:"id"`
	}
	entries, err := list[struct {
		LocalAddrs  []string `vici:"local_addrs"`
		RemoteAddrs []string `vici:"remote_addrs"`
		Version     string   `vici:"version"`
		RekeyTime   string   `vici:"rekey_time"`
		DPDDelay    string   `vici:"dpd_delay"`
		Local       auth     `vici:"local-1"`
		Remote      auth     `vici:"remote-1"`
		Children    map[string]struct {
			Mode      string   `vici:"mode"`
			RekeyTime string   `vici:"rekey_time"`
			DPDAction string   `vici:"dpd_action"`
			Local     []string `vici:"local-ts"`
			Remote    []string `vici:"remote-ts"`
		} `vici:"children"`
	}](v, "list-conns", "list-conn", name)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(entries)
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

func (connections) Apply(ctx context.Context, s engine.Scope, have *connection, want connection) error {
	return withSession(ctx, s, func(v session) (err error) {
		st := stamp{Connection: want, Key: want.psk.Digest()}
		if err := st.write(s); err != nil {
			return err
		}
		if !want.passes() {
			if err := v.call("load-shared", want.keyMessage(), nil); err != nil {
				return err
			}
		}
		if err := v.call("load-conn", want.message(), nil); err != nil {
			return err
		}
		if have != nil {
			if err := v.endOutdatedSAs(*have, want); err != nil {
				return err
			}
		}
		if st.Listing, err = v.listing(want.Name); err != nil {
			return err
		}
		return st.write(s)
	})
}

// endOutdatedSAs ends what was negotiated under settings that no longer hold.
func (v session) endOutdatedSAs(have, want connection) error {
	if have.seen.fault == notAsStamped || len(diffIKE(have, want)) > 0 {
		return v.endChildren(have, nil)
	}
	return v.endChildren(have, slices.DeleteFunc(slices.Clone(have.Children), func(ch child) bool {
		return len(diffChild(ch, want.child(ch.Name))) > 0
	}))
}

// endChildren ends the SAs of all children but the spared, and with none spared
// the IKE SA.
func (v session) endChildren(conn connection, spared []child) error {
	if len(spared) == 0 {
		return v.terminate(selector{IKE: conn.Name})
	}
	for _, ch := range conn.Children {
		if slices.Contains(keywords(spared, childName), ch.Name) {
			continue
		}
		if err := v.terminate(selector{IKE: conn.Name, Child: ch.Name}); err != nil {
			return err
		}
	}
	return nil
}

func (connections) Delete(ctx context.Context, s engine.Scope, have connection) error {
	var err error
	if have.seen.fault == lostWithDaemon {
		err = sweepXFRM(have)
	} else {
		err = withSession(ctx, s, func(v session) error { return v.unload(have.Name) })
	}
	if err != nil {
		return err
	}
	if have.Name != filepath.Base(have.Name) || have.Name[0] == '.' {
		return nil // Someone else chose that name, and it has no stamp.
	}
	return rundir.Remove(filepath.Join(stampDir(s), have.Name))
}

func (v session) unload(name string) error {
	conns, keys, err := v.inventory()
	if err == nil && slices.Contains(conns, name) {
		err = v.call("unload-conn", map[string]string{"name": name}, nil)
	}
	if err == nil {
		err = v.terminate(selector{IKE: name})
	}
	if err == nil && slices.Contains(keys, name) {
		err = v.call("unload-shared", keyMessage{ID: name}, nil)
	}
	return err
}
