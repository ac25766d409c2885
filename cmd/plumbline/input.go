package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
	"github.com/plumbline/plumbline/state/neutron"
)

// cloudInstance owns what Neutron asks for, unless another is named.
const cloudInstance = "neutron"

// input is where a command's desired state comes from: a file, or Neutron.
type input struct {
	path string

	configs            []neutron.ConfigPath
	source             string
	services           serviceList
	adopt, writeStatus bool

	networks *networks.Source // once it has been opened
}

// configFlag adds to one list, because the order of files and directories matters.
type configFlag struct {
	paths *[]neutron.ConfigPath
	dir   bool
}

func (configFlag) String() string { return "" }
func (configFlag) Type() string   { return "PATH" }

func (f configFlag) Set(name string) error {
	*f.paths = append(*f.paths, neutron.ConfigPath{Name: name, Dir: f.dir})
	return checkPath(name)
}

func (in *input) addFlags(cmd *cobra.Command) {
	in.addInputFlags(cmd)
	in.services.addFlag(cmd, "what to provide in a cloud (default vpn)")
}

func (in *input) addInputFlags(cmd *cobra.Command) {
	addFileFlag(cmd, &in.path)
	cmd.Flags().Var(configFlag{&in.configs, false}, "config-file", "one of Neutron's configuration files, in place of -f (repeatable)")
	cmd.Flags().Var(configFlag{&in.configs, true}, "config-dir", "a directory of Neutron's *.conf files, in place of -f (repeatable)")
}

// addCloudFlags is for the commands that go on to ask Neutron.
func (in *input) addCloudFlags(cmd *cobra.Command) {
	in.addFlags(cmd)
	cmd.Flags().Var(checkedFlag{&in.source, "SOURCE", func(source string) error {
		if source != "rpc" && source != "db" {
			return errors.New("the sources are rpc and db")
		}
		return nil
	}}, "source", "how to ask Neutron: rpc, or db for its database, which is what a dry run asks unless told otherwise (default rpc)")
	_ = cmd.RegisterFlagCompletionFunc("source", cobra.FixedCompletions([]string{"rpc", "db"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().BoolVar(&in.adopt, "adopt", false, "take over the work of Neutron's own agent in place")
	cmd.Flags().BoolVar(&in.writeStatus, "write-status", false, "with --source db, write status to the database")
}

// isCloud checks that the flags name one input, and says which.
func (in *input) isCloud(cmd *cobra.Command) (bool, error) {
	if !cmd.Flags().Changed("file") {
		if len(in.configs) == 0 && stockName() == "" {
			return false, fmt.Errorf("name the desired state with -f FILE, or Neutron's configuration with --config-file; see %s --help", cmd.CommandPath())
		}
		if len(in.services) == 0 {
			in.services = serviceList{defaultService()}
		}
		for _, name := range []string{"source", "write-status"} {
			if cmd.Flags().Changed(name) && slices.Equal(in.services, serviceList{model.MetadataService}) {
				return false, fmt.Errorf("--%s is not for the metadata service, which reads OVN alone", name)
			}
		}
		return true, nil
	}
	for _, name := range []string{"config-file", "config-dir", "source", "service", "adopt", "write-status"} {
		if cmd.Flags().Changed(name) {
			return false, fmt.Errorf("--%s is for a Neutron cloud, and cannot be used with -f", name)
		}
	}
	return false, nil
}

// cloudSettings is what Neutron's files say to each service that is asked for.
type cloudSettings struct {
	vpn        neutron.Settings
	metadata   neutron.MetadataSettings
	controller neutron.ControllerSettings
	logging    neutron.Logging
}

// settings prints each fault on a line of its own, in the form that editors follow.
func (in *input) settings() (s cloudSettings, err error) {
	if in.services.has(model.MainService) {
		s.vpn, err = neutron.ReadSettings(in.programName(), in.configs)
		s.logging = s.vpn.Logging
	}
	if in.services.has(model.MetadataService) && err == nil {
		s.metadata, err = neutron.ReadMetadataSettings(in.programName(), in.configs)
		s.logging = s.metadata.Logging
	}
	if in.services.has(model.MetadataControllerService) && err == nil {
		s.controller, err = neutron.ReadControllerSettings(in.programName(), in.configs)
		s.logging = s.controller.Logging
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return s, exitTrouble
	}
	return s, nil
}

func (in *input) openCloud(settings neutron.Settings, dryRun bool, log *slog.Logger) (*neutron.Source, error) {
	o := neutron.Options{Database: in.source == "db" || in.source == "" && dryRun, WriteStatus: in.writeStatus, DryRun: dryRun, Log: log}
	switch {
	case in.writeStatus && (dryRun || !o.Database):
		return nil, errors.New("--write-status needs --source db, and is not for a dry run")
	case o.Database && settings.Database == (neutron.Database{}) && in.source == "":
		return nil, errors.New("a dry run reads Neutron's database, but [database] connection is not set: set it, or ask the server with --source rpc")
	case !o.Database && dryRun:
		warn("asking the server by RPC can make it schedule routers to this host; --source db cannot")
	}
	if !dryRun {
		if err := checkStockAgentGone(ovnAgent); err != nil {
			return nil, err
		}
	}
	return neutron.Open(settings, o)
}

// newAgent acts as the instance that goes with the input, unless one is named.
func (in *input) newAgent(cmd *cobra.Command, instance *string, cloud bool) *agent.Agent {
	if cloud && !cmd.Flags().Changed("instance") {
		*instance = cloudInstance
	}
	a := agent.New(*instance, in.services...)
	if a.Adopts = in.adopt; in.networks != nil {
		a.Networks = in.networks
	}
	return a
}

// load prints each fault on a line of its own, in the form that editors follow.
func load(path string, o file.Options) (model.Intent, error) {
	o.Stdin = os.Stdin
	result, err := file.Load(path, o)
	for _, warning := range result.Warnings {
		warn(warning)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return model.Intent{}, exitTrouble
	}
	return result.Intent, nil
}
