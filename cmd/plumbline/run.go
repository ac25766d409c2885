package main

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
)

func runCommand() *cobra.Command {
	var o agent.RunOptions
	var instance, logFormat string
	var level slog.Level
	resync := duration(time.Minute)
	cmd := &cobra.Command{
		Use:   "run -f FILE",
		Short: "Keep the host converged, in the foreground",
		Long: `Keep the host converged, in the foreground: follow the file, and repair drift
as it happens. SIGHUP reads the file again.

Stopping tears nothing down, and starting adopts what is running.`,
		Example: "  plumbline run -f /etc/plumbline --metrics 127.0.0.1:9712",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needRoot(cmd); err != nil {
				return err
			}
			if o.Resync = time.Duration(resync); o.Resync < 100*time.Millisecond {
				return errors.New("--resync must be 100ms or more")
			}
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			// A reader of the log that goes away must not take the daemon along.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			o.Reload, o.Log = reload, newLogger(logFormat, level)
			o.Version, _, _ = strings.Cut(version(), " ")

			a := agent.New(instance)
			defer a.Close()
			return a.Run(cmd.Context(), o)
		},
	}
	addFileFlag(cmd, &o.Path)
	addInstanceFlag(cmd, &instance, agent.DefaultInstance, ownerUsage)
	addFormatFlag(cmd, &logFormat, "log-format", "")
	cmd.Flags().Var(&resync, "resync", "how often each scope is checked although no event asks for it")
	cmd.Flags().StringVar(&o.Metrics, "metrics", "", "serve /metrics, /healthz and /readyz on this `ADDRESS`, such as 127.0.0.1:9712")
	cmd.Flags().TextVar(&level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
	return cmd
}

func newLogger(format string, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
