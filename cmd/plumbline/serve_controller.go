package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/octavia/host"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia"
)

// ownHost says whether a controller's machine hosts load balancers too, and as what.
type ownHost struct {
	noAgent    bool
	name, zone string
	// unrecorded is the machine's host name, if that is used for the first time.
	unrecorded string
}

// nameFile keeps the name that a machine first went by. Its amphorae are placed on
// that name, and a host name can change at any boot, or with each container.
const nameFile = "name"

func (h *ownHost) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&h.noAgent, "no-agent", false, "run no load balancers on this machine")
	cmd.Flags().Var(checkedFlag{&h.name, "NAME", record.CheckHostName}, "host", "this machine's name among the hosts, which in a cloud is Neutron's for it (default the host name that it first had)")
	cmd.Flags().Var(checkedFlag{&h.zone, "ZONE", record.CheckZone}, "zone", "this machine's availability zone (default "+record.DefaultZone+")")
	for _, other := range []string{"resync", "host", "zone"} {
		cmd.MarkFlagsMutuallyExclusive("no-agent", other)
	}
}

// describe completes a controller's options, which may have octavia.conf's host and zone.
func (h *ownHost) describe(instance string, o *octavia.Options) error {
	machine, err := os.Hostname()
	if err != nil {
		return err
	}
	if !h.noAgent && h.name == "" && o.Host == "" {
		first, err := os.ReadFile(rundir.Lasting{Instance: instance}.Path(nameFile))
		if errors.Is(err, fs.ErrNotExist) {
			h.unrecorded = machine
		} else if machine = strings.TrimSpace(string(first)); err != nil {
			return err
		}
	}
	o.Host, o.Zone = cmp.Or(h.name, o.Host, machine), cmp.Or(h.zone, o.Zone, record.DefaultZone)
	if o.Name = o.Host; h.noAgent {
		o.Host = ""
	} else if err := record.CheckHostName(o.Host); err != nil {
		return fmt.Errorf("%q will not do, so give --host: %w", o.Host, err)
	}
	return nil
}

func (h *ownHost) recordName(instance string) error {
	if h.unrecorded == "" {
		return nil
	}
	return rundir.Lasting{Instance: instance}.Write(nameFile, []byte(h.unrecorded+"\n"))
}

// control runs the controller and this machine's agent. The controller ends
// last, so that it hears that the agent has stopped in good order.
func (s *serveRun) control(ctx context.Context, b *backend, c *octavia.Controller, o agent.RunOptions) error {
	parts, ctx := errgroup.WithContext(ctx)
	leading, resign := context.WithCancel(context.WithoutCancel(ctx))
	parts.Go(func() error { return c.Run(leading) })
	site := heededSite{b.site, c}
	if s.own.noAgent {
		parts.Go(func() error { return site.Watch(ctx, o.Reload, logComplaints(o.Log)) })
	}
	parts.Go(func() error {
		defer resign()
		if s.own.noAgent {
			return agent.Monitor(ctx, o, b.api.Store.Ping)
		}
		name := b.controller.Host
		return hostBalancers(ctx, s.instance, site, host.Own(name, c, s.hosts.dialAs(name)), o)
	})
	return parts.Wait()
}

// heededSite tells the controller of each reading, which may have other subnets.
type heededSite struct {
	model.Source
	controller *octavia.Controller
}

func (s heededSite) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	return s.Source.Watch(ctx, reload, func(r model.Reading) {
		s.controller.Reconsider()
		deliver(r)
	})
}

func logComplaints(log *slog.Logger) func(model.Reading) {
	return func(r model.Reading) {
		if err := r.Fault(); err != nil {
			log.Error("the last good file is kept", "error", err)
		}
	}
}
