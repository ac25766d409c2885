package main

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/drivers/metadata/proxy"
	"github.com/plumbline/plumbline/state/model"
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

func writeMetadataHost(out *strings.Builder, m model.MetadataStatus) {
	var answers uint64
	for _, n := range m.Responses {
		answers += n
	}
	reason := m.Reason
	if reason == "" && m.NovaError != "" {
		reason = "the last request to Nova failed: " + m.NovaError
	}
	writeHeading(out, model.MetadataProxyScope, m.Status, reason, []string{ownedBy(m.Instance), count(len(m.Networks), "network"), count(int(answers), "answer")})
	for _, id := range slices.Sorted(maps.Keys(m.Networks)) {
		network := m.Networks[id]
		writeHeading(out, model.MetadataScope(id), network.Status, network.Reason, append([]string{count(network.Guests, "guest")}, network.Listeners...))
	}
	fmt.Fprintln(out)
}
