package octavia

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

const (
	errandPatience = time.Minute
	// Each load balancer's ports and secrets are checked this often, or as many in all allow.
	prepareEvery, preparePace = time.Minute, time.Second
)

// stage changes whenever what an entry has to serve may have.
type stage struct {
	revision int64
	pending  bool
}

func stageOf(e store.Entry) stage { return stage{e.Revision, e.ProvisioningStatus.Pending()} }

// preparation is the outcome of the last attempt to turn the entry into intent.
type preparation struct {
	stage   stage
	err     error
	unread  error // why a secret is as it was read earlier
	backoff time.Duration
	due     time.Time
}

// paced is a period that is long enough for every load balancer to have its turn.
func (s *Source) paced(least, turn time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(least, turn*time.Duration(len(s.keepers)))
}

// prepare wishes for the entry as it is now. If that fails, whatever serves goes on.
func (k *keeper) prepare(ctx context.Context) error {
	k.mu.Lock()
	outdated := k.outdated || k.prepared.stage != stageOf(k.entry)
	k.outdated = false
	k.mu.Unlock()
	if !outdated && time.Now().Before(k.prepared.due) {
		return k.prepared.err
	}

	var lb model.LoadBalancer
	unread, err := k.readSecrets(ctx)
	if err == nil {
		lb, err = k.translate(ctx, k.entry.LoadBalancer, k.secrets)
	}
	next := preparation{stage: stageOf(k.entry), err: err, unread: unread, due: time.Now().Add(k.paced(prepareEvery, preparePace))}
	if err != nil || unread != nil {
		next.backoff = min(max(2*k.prepared.backoff, retryEvery), prepareEvery/4)
		next.due = time.Now().Add(next.backoff)
	}
	k.prepared = next
	switch {
	case err == nil && (k.wish == nil || !reflect.DeepEqual(k.wish.lb, &lb)):
		k.change(func() { k.wish = &wish{lb: &lb} })
	case err != nil && k.wish == nil:
		k.change(func() { k.wish = &wish{unknown: err.Error()} })
	}
	return err
}

// errand limits the calls to other services, in number and in time.
func (s *Source) errand(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, errandPatience)
	defer cancel()
	err := s.errands.Acquire(ctx, 1)
	if err == nil {
		defer s.errands.Release(1)
		err = run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return tenant.ErrUnavailable.Errorf("%w", err)
	}
	return err
}

// readSecrets falls back on what it read last, so that a secret which has gone holds up no other change.
func (k *keeper) readSecrets(ctx context.Context) (unread, err error) {
	references, contents := k.entry.References(), map[string]secret.Secret{}
	if len(references) > 0 {
		unread = k.errand(ctx, func(ctx context.Context) (first error) {
			for _, reference := range references {
				if content, err := k.Secrets.Read(ctx, reference); err == nil {
					contents[reference] = content
				} else if _, known := k.secrets[reference]; !known {
					return err
				} else if first == nil {
					first = err
				}
			}
			return first
		})
	}
	secrets := map[string]record.Secret{}
	for _, reference := range references {
		content, read := contents[reference]
		switch last, known := k.secrets[reference]; {
		case known && (!read || last.Holds(content)):
			secrets[reference] = last
		case !read:
			return nil, unread
		default: // This can be slow, and so is no part of the errand.
			secrets[reference] = record.OpenSecret(content)
		}
	}
	if k.entry.ProvisioningStatus.Pending() { // Undoing the change would need the others.
		maps.Copy(k.secrets, secrets)
	} else {
		k.secrets = secrets
	}
	return unread, nil
}

// translate plugs a tree into its networks.
func (s *Source) translate(ctx context.Context, tree *record.LoadBalancer, secrets map[string]record.Secret) (lb model.LoadBalancer, err error) {
	if lb, err = tree.Model(secrets); err != nil {
		return lb, err
	}
	if lb.Revision = tree.Revision; lb.Provider.Capabilities().Amphorae {
		for index, role := range lb.Topology.Roles() {
			lb.Amphorae = append(lb.Amphorae, model.Amphora{ID: lb.ID + "-" + strconv.Itoa(index+1), Role: role})
		}
	}
	var plugs tenant.Plugs
	if err := s.errand(ctx, func(ctx context.Context) (err error) {
		plugs, err = s.Networks.Plug(ctx, tenant.Needs{LoadBalancer: lb, Project: tree.ProjectID, VIP: tree.VIP, MemberSubnets: tree.MemberSubnets()})
		return err
	}); err != nil {
		return lb, err
	}
	lb.VIP, lb.Amphorae, lb.MonitorSources = plugs.VIP, plugs.Amphorae, plugs.MonitorSources
	for _, v := range lb.Validate() {
		err = errors.Join(err, fmt.Errorf("%s: %s", strings.Join(v.Path, "."), v.Cause))
	}
	return lb, err
}
