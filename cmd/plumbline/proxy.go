package main

import (
	"errors"
	"log/slog"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/drivers/metadata/proxy"
)

// proxyCommand is how the agent starts the metadata proxy. It is not for users.
func proxyCommand() *cobra.Command {
	return &cobra.Command{
		Use: metadata.ProxyCommand + " UID GID", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			uid, badUser := strconv.Atoi(args[0])
			gid, badGroup := strconv.Atoi(args[1])
			if err := errors.Join(badUser, badGroup); err != nil {
				return err
			}
			return proxy.Run(cmd.Context(), uid, gid, slog.New(slog.NewTextHandler(os.Stderr, nil)))
		},
	}
}
