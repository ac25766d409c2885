package main

import (
	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/file"
)

func reconcileCommand() *cobra.Command {
	var o oneShot
	cmd := &cobra.Command{
		Use:   "reconcile (-f FILE | --config-file FILE...)",
		Short: "Bring the host to the declared state once",
		Long: `Bring the host to the declared state once, and leave its daemons running.

The input is the instance's whole desired state: what the instance owns and the
input no longer names is removed.`,
		Example: `  plumbline reconcile -f site.yaml --dry-run
  plumbline reconcile -f site.yaml --wait 30s
  plumbline reconcile --config-file /etc/neutron/neutron.conf --config-file /etc/neutron/ovn_vpn_agent.ini --dry-run`,
		SuggestFor: []string{"apply", "plan", "diff"},
		Args:       cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cloud, err := o.isCloud(cmd); err != nil {
				return err
			} else if cloud {
				return o.runInCloud(cmd)
			}
			intent, err := load(o.path, file.Options{})
			if err != nil {
				return err
			}
			return o.runOnFile(cmd, intent, cluster.Converge)
		},
	}
	o.addCloudFlags(cmd)
	o.addRunFlags(cmd, inputOwnerUsage)
	cmd.Flags().Var(&o.wait, "wait", "also wait this long for every enabled connection, load balancer and metadata port to work")
	cmd.Flags().StringSliceVar(&o.only, "only", nil, "touch only this `SCOPE`: "+agent.ScopeForms()+" (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("wait", "dry-run")
	return cmd
}
