package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia"
	"github.com/plumbline/plumbline/state/octavia/api"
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
	noAgent            bool
}

func serveCommand() *cobra.Command {
	var s serveRun
	cmd := &cobra.Command{
		Use:   "serve (-f FILE | --config-file FILE...)",
		Short: "Serve Octavia's load balancer API, and run its load balancers here",
		Long: `Serve Octavia's v2 API in the foreground, keep what it is told in a store, and
keep this host converged on that. The file names the subnets that a VIP may be on.

Stopping tears nothing down, and starting finishes whatever was under way.`,
		Example: `  plumbline serve --listen 127.0.0.1:9876 --auth none -f subnets.yaml
  plumbline serve --config-file /etc/octavia/octavia.conf --no-agent`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	s.storeFlags.addFlags(cmd)
	s.daemonFlags.addFlags(cmd)
	s.endpoint.addFlags(cmd)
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
	cmd.Flags().BoolVar(&s.noAgent, "no-agent", false, "only serve the API: another controller on the same store runs the load balancers")
	cmd.MarkFlagsMutuallyExclusive("no-agent", "resync")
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
	case !s.noAgent:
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
	if err := b.open(cmd.Context()); err != nil {
		return err
	}
	defer b.close()

	b.api.Log, o.Collectors = o.Log, []prometheus.Collector{octavia.Metrics{Store: b.api.Store}}
	o.Log.Info("serving the API", "url", s.endpoint.url(listener), "store", b.api.Store.String(), "keystone", b.api.Authenticator != nil)
	parts, ctx := errgroup.WithContext(cmd.Context())
	parts.Go(func() error { return serveUntilDone(ctx, api.NewServer(b.api), listener) })
	if s.noAgent {
		parts.Go(func() error { return agent.Monitor(ctx, o, b.api.Store.Ping) })
		parts.Go(func() error { return b.site.Watch(ctx, o.Reload, logComplaints(o.Log)) })
	} else {
		parts.Go(func() error { return s.runAgent(ctx, b, o) })
	}
	return parts.Wait()
}

func (s *serveRun) runAgent(ctx context.Context, b *backend, o agent.RunOptions) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	source := octavia.NewSource(octavia.Options{
		Store: b.api.Store, Site: b.site, Networks: b.api.Networks, Secrets: b.api.Secrets, Agent: host + "/" + s.instance, Log: o.Log,
	})
	o.Sources, o.Overseer = map[model.Service]model.Source{model.MainService: source}, source
	a := agent.New(s.instance)
	defer a.Close()
	return a.Run(ctx, o)
}

func logComplaints(log *slog.Logger) func(model.Reading) {
	return func(r model.Reading) {
		if err := r.Fault(); err != nil {
			log.Error("the last good file is kept", "error", err)
		}
	}
}
