package strongswan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/drivers/ike"
)

func (v *session) Inventory() (map[string]ike.Listing, error) {
	conns, keys, err := v.names()
	listings := map[string]ike.Listing{}
	for _, name := range keys {
		listings[name] = ike.Listing{HasKey: true}
	}
	for _, name := range conns {
		digest, err := v.listing(name)
		if err != nil {
			return nil, err
		}
		listings[name] = ike.Listing{Digest: digest, HasKey: listings[name].HasKey}
	}
	return listings, err
}

func (v *session) names() (conns, keys []string, err error) {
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
func (v *session) listing(name string) (string, error) {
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

// Load has to end SAs itself, since load-conn leaves them alone.
func (v *session) Load(old *ike.Connection, conn ike.Connection, spared []ike.Child) (string, error) {
	if !conn.Passes() {
		if err := v.call("load-shared", keyMessageOf(conn), nil); err != nil {
			return "", err
		}
	}
	if err := v.call("load-conn", connMessageOf(conn), nil); err != nil {
		return "", err
	}
	if old != nil {
		if err := ike.EndChildren(v, *old, spared); err != nil {
			return "", err
		}
	}
	return v.listing(conn.Name)
}

func (v *session) Unload(name string) error {
	conns, keys, err := v.names()
	if err == nil && slices.Contains(conns, name) {
		err = v.call("unload-conn", map[string]string{"name": name}, nil)
	}
	if err == nil {
		err = v.End(ike.Target{Conn: name})
	}
	if err == nil && slices.Contains(keys, name) {
		err = v.call("unload-shared", keyMessage{ID: name}, nil)
	}
	return err
}
