package main

import (
	"os"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/metadata"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
)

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
