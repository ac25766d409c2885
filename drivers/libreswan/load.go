package libreswan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
)

const (
	configSuffix  = ".conf"
	secretsSuffix = ".secrets"
	// It keeps a name from being one of the parser's keywords.
	namePrefix = "vpn/"
)

// connName is what pluto calls one child of a connection.
func connName(group, child string) string { return namePrefix + group + "/" + child }

// groupOf undoes connName. A conn that someone else loaded stands for itself.
func groupOf(name string) string {
	if rest, ours := strings.CutPrefix(name, namePrefix); ours {
		name, _, _ = strings.Cut(rest, "/")
	}
	return name
}

func (l *listing) namesOf(group string) []string {
	return slices.Sorted(slices.Values(l.groups[group]))
}

func (v *session) path(group, suffix string) string {
	return filepath.Join(v.dir, connectionDir, url.PathEscape(group)+suffix)
}

func (v *session) Inventory() (map[string]ike.Listing, error) {
	l, err := v.list()
	if err != nil {
		return nil, err
	}
	files, err := rundir.List(filepath.Join(v.dir, connectionDir))
	if err != nil {
		return nil, err
	}
	listings := map[string]ike.Listing{}
	for _, name := range files {
		if group, isKey := strings.CutSuffix(name, secretsSuffix); isKey {
			listings[group] = ike.Listing{HasKey: true}
		}
	}
	for group := range l.groups {
		digest, err := v.digest(l, group)
		if err != nil {
			return nil, err
		}
		listings[group] = ike.Listing{Digest: digest, HasKey: listings[group].HasKey}
	}
	return listings, nil
}

// digest covers the key's file too, which pluto reads again at each load.
func (v *session) digest(l *listing, group string) (string, error) {
	sum := sha256.New()
	for _, name := range l.namesOf(group) {
		sum.Write(fmt.Appendln(nil, name, l.conns[name].serial, l.conns[name].oriented))
	}
	key, err := os.ReadFile(v.path(group, secretsSuffix))
	if info, err := os.Stat(v.path(group, secretsSuffix)); err == nil {
		sum.Write(fmt.Appendln(key, info.Mode()))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// Load takes away the conns that change, and with them their SAs.
func (v *session) Load(_ *ike.Connection, c ike.Connection, spared []ike.Child) (string, error) {
	kept, err := v.deleteAllBut(c.Name, spared)
	if err != nil {
		return "", err
	}
	if err := v.writeFiles(c); err != nil {
		return "", err
	}
	// That finds new addresses, and reads the keys.
	if _, err := v.whack("--listen"); err != nil {
		return "", err
	}
	var added, trapped []string
	for _, ch := range pairwise(c) {
		if name := connName(c.Name, ch.Name); !slices.Contains(kept, name) {
			if added = append(added, name); ch.Trap {
				trapped = append(trapped, name)
			}
		}
	}
	if err := v.add(c, added); err != nil {
		return "", err
	}
	l := v.listing
	if err := v.order("--route", trapped...); err != nil {
		return "", err
	}
	return v.digest(l, c.Name)
}

// deleteAllBut spares nothing if the IKE SA of the spared must go.
func (v *session) deleteAllBut(group string, spared []ike.Child) (kept []string, err error) {
	l, err := v.list()
	if err != nil {
		return nil, err
	}
	var doomed []string
	for _, name := range l.namesOf(group) {
		if slices.ContainsFunc(spared, func(ch ike.Child) bool { return connName(group, ch.Name) == name }) {
			kept = append(kept, name)
		} else {
			doomed = append(doomed, name)
		}
	}
	if slices.ContainsFunc(doomed, l.holdsIKE) {
		kept, doomed = nil, l.namesOf(group)
	}
	return kept, v.order("--delete", l.holdersLast(doomed)...)
}

func (v *session) writeFiles(c ike.Connection) error {
	major, err := v.version()
	if err != nil {
		return err
	}
	if !c.Passes() {
		if err := rundir.Write(v.instance, v.path(c.Name, secretsSuffix), []byte(secretsOf(c)), 0o600); err != nil {
			return err
		}
	}
	return rundir.Write(v.instance, v.path(c.Name, configSuffix), []byte(configOf(c, major)), 0o600)
}

// add checks the outcome, since addconn's status tells only of the last conn.
// It leaves a fresh listing.
func (v *session) add(c ike.Connection, names []string) (err error) {
	var said string
	if len(names) > 0 {
		args := []string{"--ctlsocket", socketName, "--config", filepath.Join(connectionDir, c.Name+configSuffix)}
		if said, err = v.run(program("addconn"), append(args, names...)...); err != nil {
			return err
		}
	}
	v.Close()
	l, err := v.list()
	if err != nil {
		return err
	}
	for _, name := range names {
		if l.conns[name] == nil {
			return fmt.Errorf("pluto did not take %s: %s", name, strings.TrimSpace(said))
		} else if !l.conns[name].oriented {
			return engine.Waiting.Errorf("pluto cannot listen on the local address of %s", name)
		}
	}
	return nil
}

func (v *session) Unload(group string) error {
	if _, err := v.deleteAllBut(group, nil); err != nil {
		return err
	}
	for _, suffix := range []string{configSuffix, secretsSuffix} {
		if err := os.Remove(v.path(group, suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, err := v.whack("--rereadsecrets")
	return err
}
