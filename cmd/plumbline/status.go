package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

func statusCommand() *cobra.Command {
	var instance, format string
	var check, watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is running here, and why anything is not",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needRoot(cmd); err != nil {
				return err
			}
			if watch {
				return watchStatus(cmd, instance, format)
			}
			status, err := readStatus(cmd, instance)
			if err == nil {
				err = printStatus(status, format)
			}
			// An instance that is asked for by name is expected to run something.
			absent := instance != "" && status.Empty()
			if err == nil && check && (absent || !status.Well()) {
				return exitDiffers
			}
			return err
		},
	}
	addInstanceFlag(cmd, &instance, "", "show only this owner")
	addOutputFlag(cmd, &format)
	cmd.Flags().BoolVar(&check, "check", false, "exit 2 unless all is well")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep the screen up to date; without a terminal, print again whenever a state or cause changes")
	cmd.MarkFlagsMutuallyExclusive("check", "watch")
	return cmd
}

func readStatus(cmd *cobra.Command, instance string) (agent.Status, error) {
	if instance != "" {
		return agent.StatusOf(cmd.Context(), []string{instance})
	}
	instances, err := agent.Instances()
	if err != nil {
		return agent.Status{}, err
	}
	return agent.StatusOf(cmd.Context(), instances)
}

func printStatus(status agent.Status, format string) error {
	if format == "json" {
		return printJSON(struct {
			Version int `json:"version"`
			agent.Status
		}{outputVersion, status})
	}
	_, err := fmt.Print(statusText(status))
	return err
}

func statusText(status agent.Status) string {
	var out strings.Builder
	for _, instance := range slices.Sorted(maps.Keys(status.Daemons)) {
		daemon := status.Daemons[instance]
		fmt.Fprintf(&out, "daemon  pid %d, instance %s, %s\n\n", daemon.PID, daemon.Instance, daemon.Source)
	}
	for _, instance := range slices.Sorted(maps.Keys(status.Clusters)) {
		writeCluster(&out, instance, status.Clusters[instance])
	}
	for _, name := range slices.Sorted(maps.Keys(status.VPNs)) {
		writeVPN(&out, name, status.VPNs[name])
	}
	for _, id := range slices.Sorted(maps.Keys(status.LoadBalancers)) {
		writeLoadBalancer(&out, id, status.LoadBalancers[id])
	}
	for _, instance := range slices.Sorted(maps.Keys(status.Metadata)) {
		writeMetadataHost(&out, status.Metadata[instance])
	}
	for _, name := range slices.Sorted(maps.Keys(status.Namespaces)) {
		ns := status.Namespaces[name]
		details := []string{ownedBy(ns.Instance)}
		for _, process := range slices.Sorted(maps.Keys(ns.Processes)) {
			details = append(details, fmt.Sprintf("%s %s", process, ns.Processes[process]))
		}
		writeHeading(&out, model.NamespaceScope(name), ns.Status, ns.Reason, details)
	}
	for _, problem := range status.Problems {
		fmt.Fprintf(&out, "! %s %s: %s\n", problem.Type, problem.Scope, problem.Message)
	}
	if out.Len() == 0 {
		return "Nothing is running here.\n"
	}
	return out.String()
}
