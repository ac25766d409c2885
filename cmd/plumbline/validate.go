package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func validateCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check a file, without root and without touching anything",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			intent, err := load(path, file.Options{SkipUnreadableKeys: true})
			if err != nil {
				return err
			}
			connections := 0
			for _, vpn := range intent.VPNs {
				connections += len(vpn.Connections)
			}
			_, err = fmt.Printf("Valid: %s, %s, %s, %s.\n", count(len(intent.Bridges), "bridge"),
				count(len(intent.Namespaces), "namespace"), count(len(intent.VPNs), "VPN"), count(connections, "connection"))
			return err
		},
	}
	addFileFlag(cmd, &path)
	return cmd
}

// load prints each fault on a line of its own, in the form that editors follow.
func load(path string, o file.Options) (model.Intent, error) {
	o.Stdin = os.Stdin
	result, err := file.Load(path, o)
	for _, warning := range result.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return model.Intent{}, exitTrouble
	}
	return result.Intent, nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
