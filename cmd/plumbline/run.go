package main

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

// daemonFlags are those of the commands that keep running.
type daemonFlags struct {
	logging logging
	metrics string
	resync  duration
}

func (f *daemonFlags) addFlags(cmd *cobra.Command) {
	f.resync = duration(time.Minute)
	f.logging.addFlags(cmd)
	cmd.Flags().Var(&f.resync, "resync", "how often each scope is checked although no event asks for it")
	cmd.Flags().StringVar(&f.metrics, "metrics", "", "serve /metrics, /healthz and /readyz on this `ADDRESS`, such as 127.0.0.1:9712")
}

// runOptions also takes over the signals that would end a daemon.
func (f *daemonFlags) runOptions() (agent.RunOptions, error) {
	reload := make(chan os.Signal, 1)
	o := agent.RunOptions{Reload: reload, Resync: time.Duration(f.resync), Metrics: f.metrics}
	if o.Version, _, _ = strings.Cut(version(), " "); o.Resync < 100*time.Millisecond {
		return o, errors.New("--resync must be 100ms or more")
	}
	signal.Notify(reload, syscall.SIGHUP)
	// A reader of the log that goes away must not take the daemon along.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return o, nil
}

// daemonRun is a run of run.
type daemonRun struct {
	input
	daemonFlags
	host     hostFlags
	instance string
}

func runCommand() *cobra.Command {
	var d daemonRun
	cmd := &cobra.Command{
		Use:   "run (-f FILE | --config-file FILE... | --controller HOST:PORT,...)",
		Short: "Keep the host converged, in the foreground",
		Long: `Keep the host converged, in the foreground: follow the file or Neutron, and
repair drift as it happens. SIGHUP reads the desired state again.

With --controller, run the load balancers that plumbline serve puts here. -f then
has this host's bridges and OVN's databases, and --config-file is Octavia's.

Stopping tears nothing down, and starting adopts what is running.`,
		Example: `  plumbline run -f /etc/plumbline --metrics 127.0.0.1:9712
  plumbline run --config-file /etc/neutron/neutron.conf --config-file /etc/neutron/ovn_vpn_agent.ini --adopt
  plumbline run --controller 192.0.2.10:9443,192.0.2.11:9443 --token-file /etc/plumbline/token`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return d.run(cmd) },
	}
	d.addCloudFlags(cmd)
	d.daemonFlags.addFlags(cmd)
	d.host.addFlags(cmd)
	addInstanceFlag(cmd, &d.instance, agent.DefaultInstance, inputOwnerUsage)
	return cmd
}

func (d *daemonRun) run(cmd *cobra.Command) error {
	if len(d.host.controllers) > 0 {
		return d.runHost(cmd)
	} else if cmd.Flags().Changed("token-file") {
		return errors.New("--token-file goes with --controller")
	}
	cloud, err := d.isCloud(cmd)
	if err != nil {
		return err
	} else if err := needRoot(cmd); err != nil {
		return err
	}
	o, err := d.runOptions()
	if err != nil {
		return err
	}

	var settings cloudSettings
	if cloud {
		if settings, err = d.settings(); err != nil {
			return err
		}
	}
	if o.Log, err = d.logging.open(cmd, d.programName(), settings.logging); err != nil {
		return err
	}
	if o.Sources = map[model.Service]model.Source{}; !cloud {
		d.fileSources(&o)
		defer d.networks.Close()
	}
	for _, service := range d.services {
		closeSource, err := d.cloudSource(service, settings, &o)
		if err != nil {
			return err
		}
		defer closeSource() //nolint:gocritic // They all last as long as the daemon.
	}

	a := d.newAgent(cmd, &d.instance, cloud)
	defer a.Close()
	return a.Run(cmd.Context(), o)
}
