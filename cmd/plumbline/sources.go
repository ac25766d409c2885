package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/metadata"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
)

// serviceList is the value of --service.
type serviceList []model.Service

func (*serviceList) Type() string { return "SERVICES" }

func (l *serviceList) String() string { return strings.Join(l.names(), ", ") }

func (l *serviceList) names() []string {
	return lists.Map(*l, func(s model.Service) string { return string(s) })
}

func (l *serviceList) has(service model.Service) bool { return slices.Contains(*l, service) }

func (l *serviceList) Set(text string) error {
	all := serviceList(model.Services())
	for name := range strings.SplitSeq(text, ",") {
		if service := model.Service(strings.TrimSpace(name)); !all.has(service) {
			return fmt.Errorf("%q is no service; they are %s", name, &all)
		} else if !l.has(service) {
			*l = append(*l, service)
		}
	}
	return nil
}

func (l *serviceList) addFlag(cmd *cobra.Command, usage string) {
	all := serviceList(model.Services())
	cmd.Flags().Var(l, "service", usage+"; a list of "+all.String())
	_ = cmd.RegisterFlagCompletionFunc("service", cobra.FixedCompletions(all.names(), cobra.ShellCompDirectiveNoFileComp))
}

// fileSources gives each service its source on one watch of the file.
func (d *daemonRun) fileSources(o *agent.RunOptions) {
	declared := agent.Share(file.Source{Path: d.path, Options: file.Options{Stdin: os.Stdin}}, len(model.Services()))
	o.Cluster = cluster.NewSource(declared, d.instance, o.Log)
	o.Sources[model.MainService], o.Report = o.Cluster, o.Cluster.Report
	o.Sources[model.MetadataService] = metadata.NewSource(declared, nil)
	d.networks = networks.FollowFile(declared, d.instance)
	o.Sources[model.MetadataControllerService] = d.networks
}

// cloudSource opens a service's source in a cloud.
func (d *daemonRun) cloudSource(service model.Service, settings cloudSettings, o *agent.RunOptions) (closeSource func(), err error) {
	switch service {
	case model.MainService:
		source, err := d.openCloud(settings.vpn, false, o.Log)
		if err != nil {
			return nil, err
		}
		if o.Sources[service] = source; source.ReportsStatus() {
			o.Report = source.Report
		}
		return source.Close, nil
	case model.MetadataService:
		m := settings.metadata
		registration := &metadata.Registration{Settings: m.Intent, Agent: m.Agent, DownTime: m.DownTime}
		o.Sources[service] = metadata.NewSource(registration, registration)
		return func() {}, checkMetadataAgentGone(m)
	default:
		closeSource, err = d.openController(settings.controller)
		o.Sources[service] = d.networks
		return closeSource, err
	}
}

// withGuests adds the metadata service's part, by its settings, to what a one-shot run loads.
func withGuests(load loader, settings model.Intent) loader {
	return func(ctx context.Context) (model.Intent, error) {
		intent, err := load(ctx)
		if err != nil {
			return intent, err
		}
		part, warnings := metadata.Load(ctx, settings)
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		return intent.With(model.MetadataService, part), nil
	}
}
