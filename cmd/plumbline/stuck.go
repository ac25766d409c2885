package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia"
)

func stuckCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "stuck",
		Short: "List the API's load balancers that are not as asked, and why",
		Long: `List the API's load balancers that have a change which is held up or has failed,
or that cannot be kept as they are stored. It reads the store, and needs no
running controller. It exits 2 if it lists any.`,
		Args: cobra.NoArgs,
	}
	addOutputFlag(cmd, &format)
	return onStore(cmd, new(storeFlags), func(ctx context.Context, s *store.Store, _ []string) error {
		all, err := octavia.ListStuck(ctx, s)
		if err == nil {
			err = printStuck(all, format)
		}
		if err == nil && len(all) > 0 {
			return exitDiffers
		}
		return err
	})
}

func printStuck(all []octavia.Stuck, format string) error {
	if format == "json" {
		return printJSON(struct {
			Version       int             `json:"version"`
			LoadBalancers []octavia.Stuck `json:"loadbalancers"`
		}{outputVersion, all})
	}
	var out strings.Builder
	for _, lb := range all {
		var details []string
		if !lb.Since.IsZero() { // A damaged record may not say.
			details = append(details, "last changed "+time.Since(lb.Since).Round(time.Second).String()+" ago")
		}
		if lb.Project != "" {
			details = append(details, labelled("project", lb.Project))
		}
		writeHeading(&out, labelled(model.LoadBalancerScope(lb.ID), lb.Name), lb.Status, strings.ReplaceAll(lb.Reason, "\n", "\n  "), details)
		for _, object := range lb.Failed {
			fmt.Fprintf(&out, "  %s %s  %s\n", object.Kind, object.ID, paintState(model.Error))
		}
	}
	_, err := fmt.Print(cmp.Or(out.String(), "Nothing is stuck.\n"))
	return err
}
