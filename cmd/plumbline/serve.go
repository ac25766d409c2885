package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/octavia/api"
	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/state/octavia"
)

// apiInstance owns what the API asks for, unless another is named.
const apiInstance = "api"

// serveRun is a run of serve.
type serveRun struct {
	storeFlags
	daemonFlags
	endpoint           endpoint
	path, certificates string
	auth               string
	own                ownHost
	hosts              hostsEndpoint
}

func serveCommand() *cobra.Command {
	var s serveRun
	cmd := &cobra.Command{
		Use:   "serve (-f FILE | --config-file FILE...)",
		Short: "Serve Octavia's load balancer API, and run its load balancers here",
		Long: `Serve Octavia's v2 API in the foreground, keep what it is told in a store, and
keep this host, and any that have joined, converged on that. The file names the
subnets that a VIP may be on.

Stopping tears nothing down, and starting finishes whatever was under way.`,
		Example: `  plumbline serve --listen 127.0.0.1:9876 --auth none -f subnets.yaml
  plumbline serve --config-file /etc/octavia/octavia.conf --listen-hosts 192.0.2.10:9443 --no-agent`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	s.storeFlags.addFlags(cmd)
	s.daemonFlags.addFlags(cmd)
	s.endpoint.addFlags(cmd)
	s.own.addFlags(cmd)
	s.hosts.addFlags(cmd)
	addFileFlag(cmd, &s.path)
	cmd.Flags().Lookup("file").Usage = "the subnets, and any bridges and namespaces: a file, a directory, or - for standard input"
	cmd.Flags().Var(checkedFlag{&s.auth, "METHOD", func(method string) error {
		if method != "keystone" && method != "none" {
			return errors.New("the methods are keystone and none")
		}
		return nil
	}}, "auth", "keystone, or none to make every caller an administrator (default keystone)")
	_ = cmd.RegisterFlagCompletionFunc("auth", cobra.FixedCompletions([]string{"keystone", "none"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringVar(&s.certificates, "certificates", "", "with -f, the `DIRECTORY` whose files a listener's or pool's references name")
	_ = cmd.MarkFlagDirname("certificates")
	return cmd
}

func (s *serveRun) check(cmd *cobra.Command) error {
	switch hasFile := cmd.Flags().Changed("file"); {
	case !hasFile && len(s.configs) == 0:
		return fmt.Errorf("name the subnets with -f FILE, or Octavia's configuration with --config-file; see %s --help", cmd.CommandPath())
	case s.auth != "none" && len(s.configs) == 0:
		return errors.New("say who may call: --config-file with Keystone's settings, or --auth none to make every caller an administrator")
	case s.certificates != "" && !hasFile:
		return errors.New("--certificates goes with -f: in a cloud, secrets come from Barbican")
	case !s.own.noAgent:
		return needRoot(cmd)
	}
	return nil
}

func (s *serveRun) run(cmd *cobra.Command) error {
	if err := s.check(cmd); err != nil {
		return err
	}
	o, err := s.runOptions()
	if err != nil {
		return err
	}
	b, err := s.readBackend(cmd)
	if err != nil {
		return err
	}
	if o.Log, err = s.logging.open(cmd, "plumbline-api", b.logging); err != nil {
		return err
	}
	listener, err := s.endpoint.open(cmd.Context(), b.api.Authenticator == nil)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := s.hosts.open(cmd.Context(), s.configPaths(), b.controller.Health); err != nil {
		return err
	}
	if err := b.open(cmd.Context()); err != nil {
		return err
	}
	defer b.close()
	if err := s.own.recordName(s.instance); err != nil {
		return err
	}

	b.api.Log, b.controller.Log = o.Log, o.Log
	b.controller.Address, s.hosts.ca = s.hosts.address, authority.New(b.api.Store, s.hosts.settings)
	controller := octavia.NewController(b.controller)
	o.Collectors = controller.Collectors()
	o.Log.Info("serving the API", "url", s.endpoint.url(listener), "store", b.api.Store.String(), "keystone", b.api.Authenticator != nil)
	parts, ctx := errgroup.WithContext(cmd.Context())
	parts.Go(func() error { return serveUntilDone(ctx, api.NewServer(b.api), listener) })
	parts.Go(func() error { return s.control(ctx, b, controller, o) })
	parts.Go(func() error { return s.hosts.serve(ctx, controller, b.controller) })
	return parts.Wait()
}
