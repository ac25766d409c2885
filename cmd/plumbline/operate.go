package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

// How long the daemon may take to answer. A pause waits for the pass that is under way.
const (
	leastPatience = 5 * time.Second
	pausePatience = 150 * time.Second
)

// operatorCommands are carried out by the daemon, which would otherwise undo them.
func operatorCommands() []*cobra.Command {
	works := func(s model.ConnectionStatus) bool { return s.Status == model.Active && s.Well() }
	isDown := func(s model.ConnectionStatus) bool { return s.Status == model.Down && s.Cause == model.CauseDisabled }
	return []*cobra.Command{
		connectionCommand("up", "Bring a connection up now, and undo down", works),
		connectionCommand("down", "Take a connection down, and keep it down", isDown),
		connectionCommand("restart", "End a connection's SAs and negotiate new ones", works),
		daemonCommand("pause SCOPE", "Have the daemon leave a scope alone", cobra.ExactArgs(1)),
		daemonCommand("resume SCOPE", "Have the daemon keep a paused scope converged again", cobra.ExactArgs(1)),
		daemonCommand("confirm", "Let a held change that removes many scopes go ahead", cobra.NoArgs),
	}
}

func daemonCommand(use, short string, args cobra.PositionalArgs) *cobra.Command {
	var instance string
	cmd := &cobra.Command{
		Use: use, Short: short, Args: args,
		RunE: func(cmd *cobra.Command, args []string) error {
			var order agent.Order
			if len(args) > 0 {
				order.Scope = scopeNamed(args[0])
			}
			answer, err := command[string](cmd, instance, order, pausePatience)
			if err == nil {
				_, err = fmt.Println(answer)
			}
			return err
		},
	}
	addSoleInstanceFlag(cmd, &instance)
	return cmd
}

func connectionCommand(verb, short string, done func(model.ConnectionStatus) bool) *cobra.Command {
	var instance string
	wait := duration(30 * time.Second)
	cmd := &cobra.Command{
		Use: verb + " VPN/CONNECTION", Short: short, Args: cobra.RangeArgs(1, 2),
		Example: fmt.Sprintf("  plumbline %s site-a/to-b", verb),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := strings.Split(strings.Join(args, "/"), "/")
			if len(names) == 3 && names[0] == "vpn" {
				names = names[1:]
			}
			if len(names) != 2 {
				return fmt.Errorf("name the connection as VPN/CONNECTION, not %q", strings.Join(args, " "))
			}
			order, name := agent.Order{Scope: model.VPNScope(names[0]), Connection: names[1]}, strings.Join(names, "/")
			answer, err := command[string](cmd, instance, order, max(time.Duration(wait), leastPatience))
			if err != nil || wait == 0 {
				return err
			}

			ctx, cancel := context.WithTimeout(cmd.Context(), time.Duration(wait))
			defer cancel()
			a := agent.New(instance)
			defer a.Close()
			status, reached := a.AwaitConnection(ctx, order, done)
			if !reached {
				return fmt.Errorf("after %s, %s is %s: %s", &wait, name, status.Status, status.Reason)
			}
			_, err = fmt.Println(strings.TrimSpace(fmt.Sprintf("%s is %s. %s", name, status.Status, answer)))
			return err
		},
	}
	addSoleInstanceFlag(cmd, &instance)
	cmd.Flags().Var(&wait, "wait", "how long to wait for the result; 0 does not wait")
	return cmd
}

func command[Answer any](cmd *cobra.Command, instance string, order agent.Order, patience time.Duration) (answer Answer, err error) {
	if err := needRoot(cmd); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), patience)
	defer cancel()
	answer, err = agent.Command[Answer](ctx, instance, cmd.Name(), order)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer, fmt.Errorf("the daemon does not answer within %s; it may yet carry the command out", patience)
	}
	return answer, err
}

// scopeNamed takes a bare name for a VPN's.
func scopeNamed(name string) string {
	if name == model.HostScope || strings.Contains(name, "/") {
		return name
	}
	return model.VPNScope(name)
}
