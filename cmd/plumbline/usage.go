package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// explainArguments has every command below parent say what it takes when it
// refuses its arguments. Cobra would call a stray one an unknown command.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		check := cmd.Args
		if explainArguments(cmd); check == nil || cmd.HasSubCommands() {
			continue
		}
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			switch err := check(cmd, args); {
			case err == nil:
				return nil
			case !strings.HasPrefix(err.Error(), "unknown command"):
				return fmt.Errorf("%w; write %s %s", err, parent.CommandPath(), cmd.Use)
			case cmd.Flags().Lookup("file") != nil && isFile(args[0]):
				return fmt.Errorf("%s takes only flags: name a file with -f", cmd.Name())
			}
			return fmt.Errorf("%s takes only flags; see %s --help", cmd.Name(), cmd.CommandPath())
		}
	}
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
