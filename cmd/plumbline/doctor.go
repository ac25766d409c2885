package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var format string
	var services serviceList
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this host lacks, and how to get it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := doctor.Examine(cmd.Context(), services...)
			if err := printFindings(findings, format); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Missing }) {
				return exitTrouble
			}
			return nil
		},
	}
	addOutputFlag(cmd, &format)
	services.addFlag(cmd, "check only for these services")
	return cmd
}

func printFindings(findings []doctor.Finding, format string) error {
	if format == "json" {
		return printJSON(struct {
			Version  int              `json:"version"`
			Findings []doctor.Finding `json:"findings"`
		}{outputVersion, findings})
	}
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "%-8s %s\n", f.Level, strings.TrimSuffix(f.Subject+": "+f.Detail, ": "))
		if f.Remedy != "" {
			fmt.Fprintf(&out, "         to fix: %s\n", f.Remedy)
		}
	}
	_, err := fmt.Print(out.String())
	return err
}
