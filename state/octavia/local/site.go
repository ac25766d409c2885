// Package local gives the load balancer API its networks from the file's
// subnets and its secrets from a directory, where there is no cloud.
package local

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

// Watch is that of the file's source.
type Watch func(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error

// Site is the file as it was last found whole. It implements [tenant.Networks],
// keeps the addresses that it hands out in the store, and makes logical ports in OVN.
type Site struct {
	store  *store.Store
	watch  Watch
	intent atomic.Pointer[model.Intent]
	north  ovsdb.Clients
}

// NewSite starts from a valid intent. With no watch, that never changes.
func NewSite(s *store.Store, first model.Intent, watch Watch) *Site {
	site := &Site{store: s, watch: watch, north: ovsdb.Clients{Database: northbound()}}
	site.intent.Store(&first)
	return site
}

// Close ends the connection to OVN, if there is one.
func (s *Site) Close() { s.north.Close() }

func (*Site) String() string { return "the file" }

// Watch follows only the readings that are valid and confirmed, so that a faulty
// edit holds up no change through the API.
func (s *Site) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	last := model.Reading{Intent: *s.intent.Load(), Confirmed: s.watch == nil}
	if deliver(last); s.watch == nil {
		return nil
	}
	return s.watch(ctx, reload, func(r model.Reading) {
		if r.Err == nil && !r.Confirmed {
			return
		} else if last.Complaint = r.Err; r.Err == nil {
			last = r
			s.intent.Store(&r.Intent)
		}
		deliver(last)
	})
}

func (s *Site) subnet(id string) (model.Subnet, error) {
	subnets := s.intent.Load().Subnets
	at := slices.IndexFunc(subnets, func(subnet model.Subnet) bool { return strings.EqualFold(subnet.ID, id) })
	if at < 0 {
		return model.Subnet{}, tenant.ErrInvalid.Errorf("subnet %q was not found", id)
	}
	return subnets[at], nil
}

// Subnet lets every project use every subnet.
func (s *Site) Subnet(_ context.Context, _ tenant.Caller, id string) (tenant.Subnet, error) {
	subnet, err := s.subnet(id)
	return tenant.Subnet{ID: subnet.ID, Network: subnet.NetworkID, CIDR: subnet.CIDR}, err
}
