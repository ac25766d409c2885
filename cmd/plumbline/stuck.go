package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia"
)

// storeFlags say where the API's store is. A server's password is in a file or the environment.
type storeFlags struct {
	instance, storePath string
	configs             []config.Path
}

func (f *storeFlags) addFlags(cmd *cobra.Command) {
	addInstanceFlag(cmd, &f.instance, apiInstance, ownerUsage)
	cmd.Flags().Var(configFlag{&f.configs, false}, "config-file", "one of Octavia's configuration files; its [database] connection names a MariaDB store (repeatable)")
	cmd.Flags().Var(configFlag{&f.configs, true}, "config-dir", "a directory of Octavia's *.conf files (repeatable)")
	cmd.Flags().StringVar(&f.storePath, "store", "", "the SQLite `FILE` of the store (default "+defaultStore("INSTANCE")+")")
}

func defaultStore(instance string) string { return rundir.Lasting{Instance: instance}.Path("store.db") }

// configPaths is empty unless some are named.
func (f *storeFlags) configPaths() []config.Path {
	if len(f.configs) == 0 {
		return nil
	}
	return config.WithDefaults("octavia", "octavia-api", f.configs)
}

func (f *storeFlags) storeOptions() (store.Options, error) {
	files, err := config.Load(f.configPaths(), db.Options())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return store.Options{}, exitTrouble
	}
	o := store.Options{Path: cmp.Or(f.storePath, defaultStore(f.instance)), Server: db.Read(files)}
	if strings.Contains(f.storePath, "://") { // It is not quoted, for it may hold a password.
		return o, errors.New("--store names a file: give a server's URL as [database] connection in a --config-file")
	} else if f.storePath != "" && o.Server != (db.Database{}) {
		return o, errors.New("--store and [database] connection each name a store: give one")
	}
	return o, o.Server.Unusable
}

func stuckCommand() *cobra.Command {
	var flags storeFlags
	var format string
	cmd := &cobra.Command{
		Use:   "stuck",
		Short: "List the API's load balancers that are not as asked, and why",
		Long: `List the API's load balancers that have a change which is held up or has failed,
or that cannot be kept as they are stored. It reads the store, and needs no
running controller. It exits 2 if it lists any.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.storeOptions()
			if err != nil {
				return err
			}
			o.Existing = true
			s, err := store.Open(cmd.Context(), o)
			if err != nil {
				return err
			}
			defer s.Close()
			all, err := octavia.ListStuck(cmd.Context(), s)
			if err == nil {
				err = printStuck(all, format)
			}
			if err == nil && len(all) > 0 {
				return exitDiffers
			}
			return err
		},
	}
	flags.addFlags(cmd)
	addOutputFlag(cmd, &format)
	return cmd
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
