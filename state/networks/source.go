// Package networks is the source of the metadata controller: every network, its
// switch, and what it has of a metadata port.
//
// It lists all networks at once, which is cheap, and so tells which have changed.
// Whoever is about to write reads that one network again, so that a listing that
// has aged, or a controller that is cut off from Neutron, undoes nobody's work.
package networks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// pollNeutron is how soon a tag is noticed. Neutron tells nobody of one.
	pollNeutron = 3 * time.Second
	// pollOVN is for changes whose events were lost.
	pollOVN = time.Minute
	// restFactor keeps listing to a fifth of the time, however large the cloud.
	restFactor = 4
	maxRest    = time.Minute
)

// Source serves either one [Source.Watch], or [Source.Load] and what follows on that.
type Source struct {
	instance string
	upstream model.Source // nil in a cloud, and for a single run
	cloud    *Cloud       // nil on plain OVN
	wake     chan struct{}

	mu       sync.Mutex
	file     model.Reading // the upstream's latest
	settings *settings     // nil until there are any
	db       *ovnnet.DB
	remote   ovsdb.Remote             // of db
	listed   map[string]model.Network // as of the last listing
	recent   map[string]model.Network // the same, or as read since
	changed  func(scope string)
}

// settings is what is asked, and where. With no endpoints it is nothing.
type settings struct {
	remote   ovsdb.Remote
	metadata *model.Metadata // nil: remove what we have made
	assumed  bool
}

func (s settings) policy(n model.Network) model.NetworkPolicy {
	if s.metadata == nil || n.Neutrons || n.Manager == model.PlainOVN && n.Row == "" {
		return model.NetworkPolicy{Retired: true, Sync: model.SyncLog}
	}
	return model.NetworkPolicy{Default: s.metadata.Enabled, DefaultAssumed: s.assumed, Setting: s.metadata.Of(n.ID), Attribute: n.Attribute, Sync: s.metadata.Sync}
}

func newSource(instance string) *Source {
	return &Source{instance: instance, wake: make(chan struct{}, 1), recent: map[string]model.Network{}}
}

func (s *Source) String() string {
	switch {
	case s.cloud == nil:
		return s.upstream.String()
	case s.cloud.Table != nil:
		return "the networks in Neutron's database"
	}
	return "the networks at " + s.cloud.API.String()
}

// Close ends the source's connections.
func (s *Source) Close() {
	_, _ = s.connect(ovsdb.Remote{})
	if s.cloud != nil && s.cloud.API != nil {
		s.cloud.API.Close()
	}
}

// connect returns the client of a remote, and closes that of an earlier one.
func (s *Source) connect(remote ovsdb.Remote) (_ *ovnnet.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if remote == s.remote {
		return s.db, nil
	} else if s.db != nil {
		s.db.Close()
	}
	s.db, s.remote = nil, ovsdb.Remote{}
	if remote.Endpoints == "" {
		return nil, nil
	}
	var changed func()
	if s.upstream != nil {
		changed = func() { wait.Nudge(s.wake) }
	}
	if s.db, err = ovnnet.Open(remote, s.instance, changed); err == nil {
		s.remote = remote
	}
	return s.db, err
}

// OnChange names who is told the scope of a network that is not as it was last seen. Call it before Watch.
func (s *Source) OnChange(changed func(scope string)) { s.changed = changed }

// Watch delivers a reading whenever it differs from the last.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	parts, ctx := errgroup.WithContext(ctx)
	poll := pollNeutron
	if s.upstream != nil {
		fileReload := reload
		parts.Go(func() error { return s.upstream.Watch(ctx, fileReload, s.take) })
		poll, reload = pollOVN, nil
	}
	parts.Go(func() error {
		for last := (model.Reading{}); ctx.Err() == nil; {
			began := time.Now()
			r, changed := s.reading(ctx)
			if ctx.Err() != nil {
				break
			} else if !same(r, last) {
				deliver(r)
			}
			for _, id := range changed {
				s.changed(model.NetworkScope(id))
			}
			next := time.After(poll)
			if last = r; r.Err != nil {
				next = time.After(pollNeutron)
			} else {
				wait.For(ctx, min(restFactor*time.Since(began), maxRest))
			}
			select {
			case <-ctx.Done():
			case <-s.wake:
			case <-reload:
			case <-next:
			}
		}
		return nil
	})
	return parts.Wait()
}

func same(a, b model.Reading) bool {
	sameFault := fmt.Sprint(a.Err) == fmt.Sprint(b.Err)
	a.Err, b.Err = nil, nil
	return sameFault && reflect.DeepEqual(a, b)
}

// reading lists the networks, and also returns the ids of those that have changed.
func (s *Source) reading(ctx context.Context) (r model.Reading, changed []string) {
	s.mu.Lock()
	asked, file := s.settings, s.file
	s.mu.Unlock()
	if asked == nil {
		return model.Reading{Err: file.Err}, nil
	}
	all, partial, err := s.list(ctx, *asked)
	if err != nil {
		return model.Reading{Err: errors.Join(file.Err, err)}, nil
	}
	r = model.Reading{Err: errors.Join(file.Err, partial), Usable: true, Confirmed: true}
	r.Intent.Networks, r.Warnings = asked.policies(all)
	if s.cloud != nil {
		r.Warnings = append(s.cloud.warnings(), r.Warnings...)
	} else if err := s.keepNote(asked, len(r.Intent.Networks) == 0); err != nil {
		r.Warnings = append(r.Warnings, err.Error())
	}
	return r, s.remember(all)
}

func (s settings) policies(all []model.Network) (policies map[string]model.NetworkPolicy, warnings []string) {
	policies, found := map[string]model.NetworkPolicy{}, map[string]bool{}
	neutrons := 0
	for _, n := range all {
		found[n.ID] = n.Row != ""
		if n.Neutrons && s.metadata != nil {
			if neutrons++; len(s.metadata.Of(n.ID).Addresses) > 0 {
				warnings = append(warnings, fmt.Sprintf("network %q: its addresses in the file are not used: it is Neutron's", n.ID))
			}
		}
		policy := s.policy(n)
		if policy.Retired && !n.HasTraceOfOurs() {
			continue
		}
		policies[n.ID] = policy
		for _, note := range policy.Judge(n).Notes {
			warnings = append(warnings, fmt.Sprintf("network %q: %s", n.ID, note))
		}
	}
	if neutrons > 0 {
		warnings = append(warnings, fmt.Sprintf("the logical switches of a Neutron (%d) are served where they have a metadata port, but a file changes nothing on them", neutrons))
	}
	if s.metadata != nil {
		for _, name := range slices.Sorted(maps.Keys(s.metadata.Networks)) {
			if !found[model.NetworkID(name)] {
				warnings = append(warnings, fmt.Sprintf("metadata.networks names %q, but OVN has no such logical switch", name))
			}
		}
	}
	return policies, warnings
}

// remember counts a change that a pass has already read: it may have done so
// only to check its writes, and planned from what came before.
func (s *Source) remember(all []model.Network) (changed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range all {
		if !reflect.DeepEqual(n, s.listed[n.ID]) || !reflect.DeepEqual(n, s.recent[n.ID]) {
			changed = append(changed, n.ID)
		}
	}
	s.listed = index(all, func(n model.Network) string { return n.ID })
	s.recent = maps.Clone(s.listed)
	return changed
}

// list is sorted by id. Partial is why the ports are unknown although the switches are not.
func (s *Source) list(ctx context.Context, asked settings) (all []model.Network, partial, err error) {
	db, err := s.connect(asked.remote)
	switch {
	case db == nil:
		return nil, nil, err
	case s.cloud != nil:
		return s.cloud.read(ctx, db, "")
	}
	rows, err := db.All(ctx)
	return plainNetworks(db, rows), nil, err
}

// Load reads the intent once. If the networks cannot be read, it says so as an unknown scope.
func (s *Source) Load(ctx context.Context) (intent model.Intent, warnings []string) {
	all, partial, err := s.list(ctx, *s.settings)
	if err == nil {
		s.remember(all)
		intent.Networks, warnings = s.settings.policies(all)
	}
	if s.cloud != nil {
		warnings = append(s.cloud.warnings(), warnings...)
	}
	if err := errors.Join(partial, err); err != nil {
		intent.Unknown = map[string]string{model.NetworksScope: "the networks cannot be read: " + err.Error()}
	}
	return intent, warnings
}

// Recent returns a network as it was last seen.
func (s *Source) Recent(id string) (n model.Network, seen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, seen = s.recent[id]
	return n, seen
}

// Read reads one network afresh. One that has gone has only its id.
func (s *Source) Read(ctx context.Context, id string) (model.Network, error) {
	db, err := s.Northbound()
	if err != nil {
		return model.Network{}, err
	}
	var found []model.Network
	n := model.Network{ID: id, Manager: model.PlainOVN}
	if s.cloud != nil {
		n.Manager = model.StockNeutron
		found, _, err = s.cloud.read(ctx, db, id)
	} else {
		var rows ovnnet.Rows
		rows, err = db.Network(ctx, id, id, model.NeutronSwitchName(id))
		found = plainNetworks(db, rows)
	}
	if err != nil {
		return n, err
	} else if i := slices.IndexFunc(found, func(n model.Network) bool { return n.ID == id }); i >= 0 {
		n = found[i]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent[id] = n // If it then goes back to what was listed, that is a change too.
	return n, nil
}

// Northbound returns the client of the last listing.
func (s *Source) Northbound() (*ovnnet.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil, errors.New("the Northbound database is no longer named")
	}
	return s.db, nil
}

// Neutron returns nil if there is no way to its API.
func (s *Source) Neutron() *openstack.Networking {
	if s.cloud == nil {
		return nil
	}
	return s.cloud.API
}
