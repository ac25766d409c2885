// Package local gives the load balancer API its networks from the file's
// subnets and its secrets from a directory, where there is no cloud.
package local

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// Site is the file as it was last found whole. It implements [tenant.Networks],
// keeps the addresses that it hands out in the store, and makes logical ports in OVN.
type Site struct {
	store  *store.Store
	file   model.Source
	intent atomic.Pointer[model.Intent]
	north  ovsdb.Clients
}

// NewSite starts from a valid intent. Each of the file's readings is usable.
func NewSite(s *store.Store, first model.Intent, file model.Source) *Site {
	site := &Site{store: s, file: file, north: ovsdb.Clients{Database: northbound()}}
	site.intent.Store(&first)
	return site
}

// Close ends the connection to OVN, if there is one.
func (s *Site) Close() { s.north.Close() }

func (s *Site) String() string { return s.file.String() }

func (s *Site) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	return s.file.Watch(ctx, reload, func(r model.Reading) {
		s.intent.Store(&r.Intent)
		deliver(r)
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
