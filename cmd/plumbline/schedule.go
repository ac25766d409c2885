package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
)

// A daemon that has just started watches the other hosts before it takes an order.
const orderPatience = time.Minute

// scheduling is a run of move, drain or undrain.
type scheduling struct {
	instance string
	wait     duration
}

func (s *scheduling) addFlags(cmd *cobra.Command) *cobra.Command {
	s.wait = duration(30 * time.Second)
	addSoleInstanceFlag(cmd, &s.instance)
	cmd.Flags().Var(&s.wait, "wait", "how long to wait for the gateways to run on their new hosts; 0 does not wait")
	return cmd
}

func moveCommand() *cobra.Command {
	var s scheduling
	return s.addFlags(&cobra.Command{
		Use:   "move ROUTER [HOST]",
		Short: "Move a router's gateway to another host of the cluster",
		Long: `Move a router's gateway to another host: by default the one with fewest routers.

ROUTER may be the name of one of its VPNs, and HOST is a chassis or its host name.`,
		Example: "  plumbline move lr0 gw2",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.TrimPrefix(strings.TrimPrefix(args[0], model.RouterScope("")), model.VPNScope(""))
			outcome, err := s.order(cmd, agent.Order{Router: name, Host: strings.Join(args[1:], "")})
			switch {
			case err != nil:
			case len(outcome.Moved) == 0:
				_, err = fmt.Printf("%s is on %s already.\n", name, outcome.Chassis)
			default:
				_, err = fmt.Printf("Moved %s to %s.\n", outcome.Moved[0], outcome.Chassis)
			}
			return err
		},
	})
}

func drainCommand() *cobra.Command {
	var s scheduling
	return s.addFlags(&cobra.Command{
		Use:   "drain [HOST]",
		Short: "Move every router's gateway off a host of the cluster",
		Long:  "Move every router off a host, by default this one, and give it none until undrain.\nFor the API's load balancers, use host drain.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outcome, err := s.order(cmd, agent.Order{Host: strings.Join(args, "")})
			switch {
			case err != nil:
			case len(outcome.Stranded) > 0:
				err = fmt.Errorf("%s is drained, but keeps what no other live host may take: %s", outcome.Chassis, strings.Join(outcome.Stranded, ", "))
			default:
				_, err = fmt.Printf("%s is drained: moved %s.\n", outcome.Chassis, count(len(outcome.Moved), "router"))
			}
			return err
		},
	})
}

func undrainCommand() *cobra.Command {
	var s scheduling
	cmd := &cobra.Command{
		Use:   "undrain [HOST]",
		Short: "Let a drained host take routers again",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outcome, err := s.order(cmd, agent.Order{Host: strings.Join(args, "")})
			if err == nil {
				_, err = fmt.Printf("%s takes routers again. None moves back by itself.\n", outcome.Chassis)
			}
			return err
		},
	}
	addSoleInstanceFlag(cmd, &s.instance)
	return cmd
}

// order returns once the new hosts say that their gateways run. Whether a tunnel
// is up also depends on its peer, and is not awaited.
func (s *scheduling) order(cmd *cobra.Command, order agent.Order) (cluster.Outcome, error) {
	outcome, err := command[cluster.Outcome](cmd, s.instance, order, orderPatience)
	if err != nil || s.wait == 0 {
		return outcome, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Duration(s.wait))
	defer cancel()
	for pending := slices.Clone(outcome.Moved); len(pending) > 0; {
		if !wait.For(ctx, 200*time.Millisecond) {
			return outcome, fmt.Errorf("the order stands, but after %s no gateway runs yet for %s; see plumbline status", &s.wait, strings.Join(pending, ", "))
		}
		if status, _ := cluster.Status(ctx, s.instance); status != nil { // An outage may end in time.
			pending = slices.DeleteFunc(pending, func(router string) bool { return status.Routers[router].Status == model.Active })
		}
	}
	return outcome, nil
}
