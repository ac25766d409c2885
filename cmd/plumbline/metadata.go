package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
)

func metadataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "metadata",
		Short: "Set and show the networks' metadata switch",
		Long: `Set and show metadata_enabled: true, false, or unset to follow the default.

With Neutron's files it is the network's attribute, or a tag where the server has
no such attribute. With -f it is a key on the logical switch, unless the file sets it.`,
		Example: `  plumbline metadata disable backup-net --config-dir /etc/neutron/server.d
  plumbline metadata list -f /etc/plumbline -o json`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	set := func(verb, short string, position model.Switch) *cobra.Command {
		return switchCommand(&cobra.Command{Use: verb + " NETWORK...", Short: short, Args: cobra.MinimumNArgs(1)}, new(input),
			func(ctx context.Context, source *networks.Source, names []string) ([]networks.Status, error) {
				return source.Set(ctx, position, names...)
			})
	}
	var in input
	list := switchCommand(&cobra.Command{Use: "list [NETWORK...]", Short: "Show each network's switch and metadata port"}, &in,
		func(ctx context.Context, source *networks.Source, names []string) ([]networks.Status, error) {
			return source.List(ctx, names...)
		})
	list.Flags().Var(checkedFlag{&in.source, "SOURCE", func(source string) error {
		if source != "db" {
			return errors.New("the only source beside the API is db")
		}
		return nil
	}}, "source", "db reads the switch from Neutron's database")
	cmd.AddCommand(
		set("enable", "Give networks metadata, whatever the default", model.SwitchOn),
		set("disable", "Give networks no metadata, whatever the default", model.SwitchOff),
		set("inherit", "Have networks follow the default", model.SwitchUnset), list)
	return cmd
}

func switchCommand(cmd *cobra.Command, in *input, do func(context.Context, *networks.Source, []string) ([]networks.Status, error)) *cobra.Command {
	var instance, format string
	in.addInputFlags(cmd)
	addInstanceFlag(cmd, &instance, agent.DefaultInstance, "with -f, the owner that runs the file")
	addOutputFlag(cmd, &format)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		in.services = serviceList{model.MetadataControllerService}
		closeSource, err := in.openSwitches(cmd, instance)
		if err != nil {
			return err
		}
		defer closeSource()
		all, err := do(cmd.Context(), in.networks, names)
		if err != nil {
			return err
		} else if format == "json" {
			return printJSON(struct {
				Version  int               `json:"version"`
				Networks []networks.Status `json:"networks"`
			}{outputVersion, all})
		}
		return writeSwitches(os.Stdout, all)
	}
	return cmd
}

func (in *input) openSwitches(cmd *cobra.Command, instance string) (closeSource func(), err error) {
	if cloud, err := in.isCloud(cmd); err != nil {
		return nil, err
	} else if cloud {
		settings, err := in.settings()
		if err != nil {
			return nil, err
		}
		return in.openController(settings.controller)
	}
	intent, err := load(in.path, file.Options{SkipUnreadableKeys: true})
	if err != nil {
		return nil, err
	} else if intent.Metadata == nil {
		return nil, fmt.Errorf("%s has no metadata section", in.path)
	}
	in.networks = networks.OnFile(intent, instance)
	return in.networks.Close, nil
}

func writeSwitches(out io.Writer, all []networks.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NETWORK\tNAME\tSWITCH\tMETADATA\tPORT\tADDRESSES")
	var notes strings.Builder
	for _, n := range all {
		position := "unset"
		if n.Switch != nil {
			position = fmt.Sprintf("%t (%s)", *n.Switch, n.Source)
		}
		addresses := strings.Join(lists.Map(n.Addresses, netip.Addr.String), ",")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", cell(n.ID), cell(n.Name), position, map[bool]string{true: "on", false: "off"}[n.Enabled], cell(n.Port), cell(addresses))
		for _, note := range n.Notes {
			fmt.Fprintf(&notes, "note: %s: %s\n", cell(n.ID), note)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(out, notes.String())
	return err
}
