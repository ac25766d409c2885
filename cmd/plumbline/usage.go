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

// refuseUnknownTopics makes wrong usage of cobra's own commands an error. They would print
// help and succeed, and a script would save that as a shell's completion.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = showHelp
		}
	}
}

// showHelp is for a command that only has others below it. Cobra checks no arguments of one that cannot run.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
