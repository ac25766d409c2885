package main

import (
	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/drivers/metadata"
)

// proxyCommand is how the agent starts the metadata proxy. It is not for users.
func proxyCommand() *cobra.Command {
	return &cobra.Command{
		Use: metadata.ProxyCommand + " UID GID", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return metadata.RunProxy(cmd.Context(), args[0], args[1])
		},
	}
}
