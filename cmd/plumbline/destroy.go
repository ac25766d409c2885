package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func destroyCommand() *cobra.Command {
	var o oneShot
	var everywhere bool
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Remove all that an instance owns on this host",
		Long: `Remove all that an instance owns on this host.

Rows in OVN belong to the cluster, whose other hosts take this one's routers.
On the last host, --cluster removes them too.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := o.checkOnlyVPNs(cmd); err != nil {
				return err
			}
			if !cmd.Flags().Changed("instance") {
				warnOfOtherInstances()
			}
			var intent model.Intent
			switch named := cmd.Flags().Changed("file"); {
			case named && !everywhere:
				return errors.New("destroy needs no file: -f only names the databases for --cluster")
			case everywhere && len(o.services) > 0:
				return errors.New("--cluster is for a whole instance, and cannot be used with --service")
			case len(o.services) > 0 && !o.services.has(model.MainService), cmd.Flags().Changed("only"): // The host stays in its cluster.
				return o.run(cmd, job{load: fixed(intent)})
			case !everywhere:
				return o.runOnFile(cmd, intent, cluster.Leave)
			case named:
				if intent, err = load(o.path, file.Options{}); err != nil {
					return err
				}
			}
			return o.runOnFile(cmd, intent, cluster.Dissolve)
		},
	}
	o.addRunFlags(cmd, ownerUsage)
	cmd.Flags().StringSliceVar(&o.only, "only", nil, "remove only this `SCOPE`, such as loadbalancer/NAME (repeatable)")
	o.services.addFlag(cmd, "remove only what is for these services")
	cmd.Flags().BoolVar(&everywhere, "cluster", false, "also remove the instance's rows from OVN, for every host")
	cmd.MarkFlagsMutuallyExclusive("cluster", "only")
	addFileFlag(cmd, &o.path)
	cmd.Flags().Lookup("file").Usage = "with --cluster, a file that names the databases, if this host has left the cluster already"
	return cmd
}

// warnOfOtherInstances keeps "No changes" from being read as an empty host.
func warnOfOtherInstances() {
	instances, _ := agent.Instances() // The run reports a host that cannot be read.
	for _, name := range instances {
		if name != agent.DefaultInstance {
			warn(fmt.Sprintf("this leaves instance %s alone; to remove what that has here, add --instance %[1]s", name))
		}
	}
}

// checkOnlyVPNs keeps --service vpn from removing what else the main service has.
func (o *oneShot) checkOnlyVPNs(cmd *cobra.Command) error {
	if !o.services.has(model.MainService) || cmd.Flags().Changed("only") {
		return nil
	}
	a := agent.New(o.instance, model.MainService)
	defer a.Close()
	for _, scope := range a.Orphans(cmd.Context(), model.Intent{}) {
		if scope != model.HostScope && !strings.HasPrefix(scope, model.VPNScope("")) {
			return fmt.Errorf("--service vpn would remove %s too: name the scopes with --only, or leave --service out", scope)
		}
	}
	return nil
}
