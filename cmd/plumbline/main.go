// Plumbline keeps the network services of a host the way they were declared.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitStatus ends the program with a status that its output has explained.
type exitStatus int

const (
	exitTrouble exitStatus = 1
	exitDiffers exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once, which is always safe.

	root := rootCommand()
	root.SetArgs(arguments())
	err := root.ExecuteContext(ctx)
	if status, explained := errors.AsType[exitStatus](err); explained {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "plumbline:", err)
		os.Exit(int(exitTrouble))
	}
}

// buildCommands exist only under a build tag.
var buildCommands []*cobra.Command

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "plumbline",
		Short: "Keep a host's network services the way they were declared",
		Long: `Plumbline reads what is wanted, observes the host afresh, and applies the difference.

Exit status: 0 done or in sync; 2 a dry run found changes, or status --check
or stuck found trouble; 1 anything else.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("plumbline {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(validateCommand(), reconcileCommand(), runCommand(), statusCommand(), logsCommand(), destroyCommand(), doctorCommand(), versionCommand())
	root.AddCommand(operatorCommands()...)
	root.AddCommand(moveCommand(), drainCommand(), undrainCommand(), metadataCommand())
	root.AddCommand(serveCommand(), stuckCommand(), hostCommand(), proxyCommand())
	explainArguments(root)
	refuseUnknownTopics(root)
	root.AddCommand(buildCommands...)
	return root
}
