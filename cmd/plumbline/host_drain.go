package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
)

func hostDrainCommand() *cobra.Command {
	patience := duration(5 * time.Minute)
	cmd := &cobra.Command{
		Use:   "drain NAME",
		Short: "Move every amphora off a host, and keep it empty",
		Args:  oneHost,
	}
	cmd.Flags().Var(&patience, "wait", "how long to wait for the host to be empty; 0 does not wait")
	return onStore(cmd, new(storeFlags), func(ctx context.Context, s *store.Store, args []string) error {
		name := args[0]
		d := hostDrain{host: name, balancers: map[string]bool{}}
		if err := changeHost(ctx, s, name, func(tx *store.Tx) error {
			if err := d.look(tx); err != nil {
				return err
			}
			return tx.Drain(name, true)
		}); err != nil {
			return err
		} else if patience == 0 {
			_, err = fmt.Printf("%s is being drained.\n", name)
			return err
		}
		for deadline := time.Now().Add(time.Duration(patience)); ; {
			switch err := s.View(ctx, d.look); {
			case err == nil && d.unfinished == "":
				_, err = fmt.Printf("%s is drained.\n", name)
				return err
			case time.Now().Before(deadline) && wait.For(ctx, 200*time.Millisecond): // An outage may end in time.
			case err != nil:
				return fmt.Errorf("the order stands, but: %w", err)
			default:
				return fmt.Errorf("the order stands, but %s; see plumbline host list and plumbline stuck", d.unfinished)
			}
		}
	})
}

// hostDrain follows one to its end.
type hostDrain struct {
	host       string
	balancers  map[string]bool // those that the host has been seen to have, by ID
	unfinished string          // why, at the last look
}

func (d *hostDrain) look(tx *store.Tx) error {
	host, err := tx.Hosts().Get(d.host)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	here, err := amphoraeLeftOn(tx, d.host, host.Liveness)
	if err != nil {
		return err
	}
	for _, a := range here {
		if a.LoadBalancer != "" {
			d.balancers[a.LoadBalancer] = true
		}
	}
	if d.unfinished = ""; len(here) > 0 {
		d.unfinished = fmt.Sprintf("%s still has %s", d.host, countAmphorae(len(here)))
		return nil
	}
	for id := range d.balancers {
		successors, err := tx.AmphoraeOf(id)
		if at := slices.IndexFunc(successors, record.Amphora.Unbuilt); at >= 0 {
			d.unfinished = fmt.Sprintf("%s has not built load balancer %s yet", successors[at].Host, id)
		}
		if err != nil || d.unfinished != "" {
			return err
		}
	}
	return nil
}
