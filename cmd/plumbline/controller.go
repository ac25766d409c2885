package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
	"github.com/plumbline/plumbline/state/neutron"
)

// openController sets the source of the metadata controller in a cloud.
func (in *input) openController(s neutron.ControllerSettings) (closeSource func(), err error) {
	c := networks.Cloud{
		Northbound: ovsdb.Remote{Endpoints: s.Northbound, TLS: ovsdb.TLS(s.NorthboundTLS)},
		Default:    s.Default, DefaultAssumed: s.DefaultAssumed, Sync: s.Sync,
	}
	if s.API.IsSet() {
		c.API = openstack.NewNetworking(s.API)
	}
	closeTable := func() {}
	switch vpn := in.services.has(model.MainService); {
	case in.writeStatus && !vpn:
		return nil, errors.New("--write-status is only for the VPN service")
	case in.adopt && len(in.services) == 1:
		return nil, errors.New("--adopt is not for the metadata controller, which replaces no agent")
	case in.source == "rpc" && !vpn:
		return nil, errors.New("--source rpc is only for the VPN service: the metadata controller asks Neutron's API, or with --source db its database")
	case in.source == "db":
		table, err := neutron.OpenSwitchTable(s.Database)
		if err != nil {
			return nil, err
		}
		c.Table, closeTable = table, table.Close
	case c.API == nil:
		return nil, errors.New("no file says how to reach Neutron's API: set auth_type and its options in [neutron], or name the server's own files")
	}
	in.networks = networks.InCloud(c, cloudInstance)
	return func() {
		in.networks.Close()
		closeTable()
	}, nil
}

// withNetworks adds the metadata controller's part to what a one-shot run loads.
func withNetworks(load loader, source *networks.Source) loader {
	return func(ctx context.Context) (model.Intent, error) {
		intent, err := load(ctx)
		if err != nil {
			return intent, err
		}
		part, warnings := source.Load(ctx)
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		return intent.With(model.MetadataControllerService, part), nil
	}
}

// keepNetworks adds the metadata ports on plain OVN to a job. They are the
// cluster's, so a host that only leaves it removes none.
func (o *oneShot) keepNetworks(j *job, declared model.Intent, purpose cluster.Purpose) (closeSource func()) {
	switch purpose {
	case cluster.Converge:
		o.networks = networks.OnFile(declared, o.instance)
	case cluster.Dissolve:
		o.networks = networks.Retire(declared, o.instance)
	default:
		o.networks = networks.Leave(o.instance)
	}
	j.load = withNetworks(j.load, o.networks)
	converged := j.converged
	j.converged = func(ctx context.Context) {
		if converged(ctx); !o.dryRun && len(o.only) == 0 {
			if err := o.networks.End(ctx); err != nil {
				fmt.Fprintln(os.Stderr, "warning:", err)
			}
		}
	}
	// The guests here are served by a port only once OVN has passed it on. And a
	// network may have lost a route that it shared with one that is now off.
	j.again = func(ctx context.Context, intent model.Intent, results []engine.Result) (model.Intent, bool) {
		wrote := func(r engine.Result) bool {
			return len(r.Steps) > 0 && model.ServiceOf(r.Scope) == model.MetadataControllerService
		}
		if purpose != cluster.Converge || declared.Metadata == nil || len(o.only) > 0 || !slices.ContainsFunc(results, wrote) {
			return intent, false
		} else if err := o.networks.Settle(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "warning: guests are served by the changed ports only from the next run:", err)
			return intent, false
		}
		part, _ := o.networks.Load(ctx) // The first round has given the warnings.
		intent = intent.With(model.MetadataControllerService, part)
		intent, err := withGuests(func(context.Context) (model.Intent, error) { return intent, nil }, declared)(ctx)
		return intent, err == nil
	}
	return o.networks.Close
}
