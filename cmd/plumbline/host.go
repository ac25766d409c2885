package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

const longestInvitation = 30 * 24 * time.Hour

func hostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Manage the hosts that run the API's load balancers",
		Long: `Manage the hosts that run the API's load balancers. These commands act on the
store, which they find by the same flags as serve, and the leader does the rest.`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(inviteCommand(), hostListCommand(), hostDrainCommand(), hostUndrainCommand(), hostRemoveCommand(), rotateKeyCommand())
	return cmd
}

// oneHost checks a command's arguments.
func oneHost(cmd *cobra.Command, args []string) error {
	if err := cobra.ExactArgs(1)(cmd, args); err != nil {
		return err
	}
	return record.CheckHostName(args[0])
}

// changeHost makes one change to a host that must be known.
func changeHost(ctx context.Context, s *store.Store, name string, change func(*store.Tx) error) error {
	err := s.Update(ctx, change)
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s has no host %s; see plumbline host list", s, name)
	}
	return err
}

func inviteCommand() *cobra.Command {
	var flags storeFlags
	var zone string
	ttl := duration(time.Hour)
	cmd := &cobra.Command{
		Use:   "invite NAME",
		Short: "Print a token with which one host can join, once",
		Long: `Print a token with which one host can join, once. It replaces any earlier token
for that name. In a cloud, NAME must be the one that Neutron knows the host by.

A host that has joined already gets a new certificate by it, and its old one is then revoked.`,
		Example: "  (umask 077; plumbline host invite lb3 --zone east > lb3.token)",
		Args:    oneHost,
	}
	cmd.Flags().Var(checkedFlag{&zone, "ZONE", record.CheckZone}, "zone", "the host's availability zone (default the one that it has, or else as for serve)")
	cmd.Flags().Var(&ttl, "ttl", "how long the token can be used")
	return onStore(cmd, &flags, func(ctx context.Context, s *store.Store, args []string) error {
		if time.Duration(ttl) < time.Second || time.Duration(ttl) > longestInvitation {
			return fmt.Errorf("--ttl must be from 1s to %.0fh", longestInvitation.Hours())
		}
		settings, err := readOctaviaSettings(flags.configs)
		if err != nil {
			return err
		}
		var token hostapi.Token
		err = s.Update(ctx, func(tx *store.Tx) error {
			known, err := tx.Hosts().Get(args[0])
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			token, err = authority.Invite(tx, args[0], cmp.Or(zone, known.Zone, cmp.Or(settings.Zones...), record.DefaultZone), time.Now().Add(time.Duration(ttl)))
			return err
		})
		if err == nil {
			_, err = fmt.Println(token.Text().Reveal())
		}
		return err
	})
}

// amphoraeOn counts those that a host may have, by the store.
func amphoraeOn(tx *store.Tx, host string) (int, error) {
	all, err := tx.AmphoraeOn(host)
	return len(slices.DeleteFunc(all, func(a record.Amphora) bool { return a.Status == record.AmphoraDeleted })), err
}

// amphoraeLeftOn omits those that a dead host has lost to others, since it cannot say that they are gone.
func amphoraeLeftOn(tx *store.Tx, host string, liveness model.Liveness) ([]record.Amphora, error) {
	all, err := tx.AmphoraeOn(host)
	return slices.DeleteFunc(all, func(a record.Amphora) bool {
		return a.Status == record.AmphoraDeleted || liveness == model.Dead && !a.Wanted()
	}), err
}

func countAmphorae(n int) string {
	if n == 1 {
		return "1 amphora"
	}
	return fmt.Sprint(n, " amphorae")
}

func hostUndrainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undrain NAME", Short: "Let a drained host take amphorae again", Args: oneHost}
	return onStore(cmd, new(storeFlags), func(ctx context.Context, s *store.Store, args []string) error {
		err := changeHost(ctx, s, args[0], func(tx *store.Tx) error { return tx.Drain(args[0], false) })
		if err == nil {
			_, err = fmt.Printf("%s takes amphorae again. None moves back by itself.\n", args[0])
		}
		return err
	})
}

func hostRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Revoke a host's certificate and token, and forget it",
		Long: `Revoke a host's certificate and token, and forget it. Its amphorae are replaced,
and their addresses are free again. The host is told nothing more, so what runs
there goes on: drain it first, unless it is lost or not to be trusted.`,
		Args: oneHost,
	}
	return onStore(cmd, new(storeFlags), func(ctx context.Context, s *store.Store, args []string) error {
		name, left := args[0], 0
		if err := changeHost(ctx, s, name, func(tx *store.Tx) (err error) {
			if left, err = amphoraeOn(tx, name); err != nil {
				return err
			}
			return authority.Remove(tx, name)
		}); err != nil {
			return err
		}
		if left > 0 {
			warn(name, "had", countAmphorae(left)+". If it still runs, stop its agent and run plumbline destroy there, or two hosts may have one VIP")
		}
		_, err := fmt.Printf("%s is removed.\n", name)
		return err
	})
}

func rotateKeyCommand() *cobra.Command {
	var flags storeFlags
	cmd := &cobra.Command{Use: "rotate-key", Short: "Replace the key from which the hosts' heartbeat keys are made", Args: cobra.NoArgs}
	return onStore(cmd, &flags, func(ctx context.Context, s *store.Store, _ []string) error {
		if settings, err := readOctaviaSettings(flags.configs); err != nil {
			return err
		} else if settings.Health.Key.Reveal() != "" {
			return errors.New("the key is [health_manager] heartbeat_key: change that, and restart the controllers one at a time")
		}
		err := s.Update(ctx, health.RotateKey)
		if err == nil {
			_, err = fmt.Println("The key is replaced. Each host has a new one within seconds.")
		}
		return err
	})
}
