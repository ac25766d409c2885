package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/internal/rundir"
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

// onStore has a command run with the store that its flags name, which must exist.
func onStore(cmd *cobra.Command, flags *storeFlags, run func(ctx context.Context, s *store.Store, args []string) error) *cobra.Command {
	flags.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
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
		return run(cmd.Context(), s, args)
	}
	return cmd
}
