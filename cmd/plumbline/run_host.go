package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/octavia/host"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/neutron"
)

// hostFlags make run a host of the API's load balancers.
type hostFlags struct {
	controllers addressList
	tokenFile   string
}

func (f *hostFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&f.controllers, "controller", "run load balancers for the controllers that have these as --listen-hosts, as instance "+apiInstance)
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "with --controller, the `FILE` with the token from plumbline host invite; it is needed until the host has joined")
}

// addressList is the value of --controller.
type addressList []string

func (*addressList) Type() string     { return "HOST:PORT,..." }
func (l *addressList) String() string { return strings.Join(*l, ",") }

func (l *addressList) Set(text string) error {
	for address := range strings.SplitSeq(text, ",") {
		address = strings.TrimSpace(address)
		name, port, _ := net.SplitHostPort(address)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || name == "" || strings.ContainsAny(name, "/@ ") {
			return errors.New("expected addresses such as 192.0.2.10:9443 or [2001:db8::10]:9443, with commas between")
		} else if !slices.Contains(*l, address) {
			*l = append(*l, address)
		}
	}
	return nil
}

func (d *daemonRun) checkHostFlags(cmd *cobra.Command) error {
	for _, name := range []string{"source", "service", "adopt", "write-status"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a Neutron cloud, and cannot be used with --controller", name)
		}
	}
	switch {
	case cmd.Flags().Changed("file") && len(d.configs) > 0:
		return errors.New("with --controller, give this host's settings either with -f or in Octavia's configuration")
	case strings.Contains(d.host.tokenFile, hostapi.TokenPrefix):
		return errors.New("--token-file takes the name of a file. Other users can read arguments, so replace that token with plumbline host invite")
	}
	return needRoot(cmd)
}

// runHost is run with --controller.
func (d *daemonRun) runHost(cmd *cobra.Command) error {
	if err := d.checkHostFlags(cmd); err != nil {
		return err
	} else if !cmd.Flags().Changed("instance") {
		d.instance = apiInstance
	}
	o, err := d.runOptions()
	if err != nil {
		return err
	}
	site, logging, err := d.readSite(cmd)
	if err != nil {
		return err
	}
	if o.Log, err = d.logging.open(cmd, "plumbline-host", logging); err != nil {
		return err
	}
	links, err := host.Remote(d.instance, d.host.controllers, d.host.tokenFile, o.Log)
	if err != nil {
		return err
	}
	return hostBalancers(cmd.Context(), d.instance, site, links, o)
}

// hostBalancers runs the agent of a host, which may be a controller's own.
func hostBalancers(ctx context.Context, instance string, site model.Source, links []host.Link, o agent.RunOptions) error {
	source := host.NewSource(host.Options{Instance: instance, Site: site, Links: links, Log: o.Log})
	o.Sources, o.Overseer = map[model.Service]model.Source{model.MainService: source}, source
	a := agent.New(instance)
	defer a.Close()
	return a.Run(ctx, o)
}

// readSite returns what a host has beside its load balancers.
func (d *daemonRun) readSite(cmd *cobra.Command) (model.Source, neutron.Logging, error) {
	switch {
	case cmd.Flags().Changed("file"):
		source := file.Source{Path: d.path, Options: file.Options{Reader: file.HostReader}}
		intent, err := load(source.Path, source.Options)
		return source.Steady(intent), neutron.Logging{}, err
	case len(d.configs) == 0:
		return host.FixedSite{OVS: model.DefaultOVS}, neutron.Logging{}, nil
	}
	s, err := readOctaviaSettings(d.configs)
	return host.FixedSite{OVS: s.OVS, OVSTLS: s.OVSTLS, Cluster: s.Cluster}, neutron.Logging{Debug: s.Debug, LogFile: s.LogFile, LogDir: s.LogDir}, err
}
