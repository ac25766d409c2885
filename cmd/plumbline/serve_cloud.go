package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/cloud"
	"github.com/plumbline/plumbline/internal/octavia/host"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/state/neutron"
)

// readOctaviaSettings is for commands that need no account in the cloud. Without files they are zero.
func readOctaviaSettings(paths []config.Path) (s cloud.Settings, err error) {
	if len(paths) == 0 {
		return s, nil
	} else if s, err = cloud.ReadSettings(paths, cloud.Choices{Auth: "none", Standalone: true}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return s, exitTrouble
	}
	return s, nil
}

// useSettings takes from octavia.conf what no flag has said. Beside -f, networks and secrets are not the cloud's.
func (s *serveRun) useSettings(cmd *cobra.Command, b *backend) error {
	standalone := cmd.Flags().Changed("file")
	settings, err := cloud.ReadSettings(s.configs, cloud.Choices{Auth: s.auth, Standalone: standalone})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitTrouble
	}
	if !cmd.Flags().Changed("listen") {
		s.endpoint.address = settings.Listen
	}
	b.cloud, b.logging = cloud.New(settings), neutron.Logging{Debug: settings.Debug, LogFile: settings.LogFile, LogDir: settings.LogDir}
	b.api.Authenticator, b.api.BaseURL, b.api.Quotas = b.cloud.Authenticator, settings.BaseURL, settings.Quotas
	b.api.Topology, b.api.Zones, b.api.ImageTags = settings.Topology, settings.Zones, settings.ImageTags
	b.controller.Host, b.controller.Health, b.controller.Housekeeping = settings.Host, settings.Health, settings.Housekeeping
	if len(settings.Zones) > 0 {
		b.controller.Zone = settings.Zones[0]
	}
	if !standalone {
		b.api.Networks, b.api.Secrets, b.api.Providers = b.cloud.Networks, b.cloud.Secrets, settings.Providers
		b.site = host.FixedSite{OVS: settings.OVS, OVSTLS: settings.OVSTLS, Cluster: settings.Cluster}
	}
	return nil
}
