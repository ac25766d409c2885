package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/api"
	"github.com/plumbline/plumbline/internal/octavia/cloud"
	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/local"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/neutron"
	"github.com/plumbline/plumbline/state/octavia"
)

// backend is what the API and its controller stand on: the file, or a cloud.
type backend struct {
	api        api.Options
	controller octavia.Options
	site       model.Source
	logging    neutron.Logging
	store      store.Options
	cloud      *cloud.Cloud // nil without octavia.conf
	local      *local.Site  // nil without a file
	// attach, if set, completes it once the store is open.
	attach func()
}

// readBackend checks all input, and has touched nothing yet.
func (s *serveRun) readBackend(cmd *cobra.Command) (b *backend, err error) {
	b = &backend{controller: octavia.Options{Health: health.Defaults(), Housekeeping: octavia.DefaultHousekeeping()}}
	if b.store, err = s.storeOptions(); err != nil {
		return nil, err
	}
	if len(s.configs) > 0 {
		err = s.useSettings(cmd, b)
	}
	if err == nil && cmd.Flags().Changed("file") {
		err = s.useFile(b)
	}
	if err == nil {
		err = s.own.describe(s.instance, &b.controller)
	}
	return b, err
}

// useFile takes networks from the file's subnets, and secrets from a directory.
func (s *serveRun) useFile(b *backend) error {
	if info, err := os.Stat(s.certificates); s.certificates != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--certificates: %q is not a directory", s.certificates)
	}
	source := file.Source{Path: s.path, Options: file.Options{Reader: file.APIReader}}
	intent, err := load(source.Path, source.Options)
	if err != nil {
		return err
	}
	b.api.Secrets, b.api.Providers = local.Certificates(s.certificates), []model.Provider{model.ProviderAmphora}
	if intent.Cluster.Northbound != "" {
		b.api.Providers = model.Providers()
	}
	b.attach = func() {
		site := local.NewSite(b.api.Store, intent, source.Steady(intent))
		b.site, b.api.Networks, b.local = site, site, site
	}
	return nil
}

func (b *backend) open(ctx context.Context) (err error) {
	if b.api.Store, err = store.Open(ctx, b.store); err == nil && b.attach != nil {
		b.attach()
	}
	b.controller.Store, b.controller.Networks, b.controller.Secrets = b.api.Store, b.api.Networks, b.api.Secrets
	return err
}

func (b *backend) close() {
	_ = b.api.Store.Close()
	if b.local != nil {
		b.local.Close()
	}
	if b.cloud != nil {
		b.cloud.Close()
	}
}
