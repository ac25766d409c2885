package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

// serviceList is the value of --service.
type serviceList []model.Service

func (*serviceList) Type() string { return "SERVICES" }

func (l *serviceList) String() string { return strings.Join(l.names(), ", ") }

func (l *serviceList) names() []string {
	return lists.Map(*l, func(s model.Service) string { return string(s) })
}

func (l *serviceList) has(service model.Service) bool { return slices.Contains(*l, service) }

func (l *serviceList) Set(text string) error {
	all := serviceList(model.Services())
	for name := range strings.SplitSeq(text, ",") {
		if service := model.Service(strings.TrimSpace(name)); !all.has(service) {
			return fmt.Errorf("%q is no service; they are %s", name, &all)
		} else if !l.has(service) {
			*l = append(*l, service)
		}
	}
	return nil
}

func (l *serviceList) addFlag(cmd *cobra.Command, usage string) {
	all := serviceList(model.Services())
	cmd.Flags().Var(l, "service", usage+"; a list of "+all.String())
	_ = cmd.RegisterFlagCompletionFunc("service", cobra.FixedCompletions(all.names(), cobra.ShellCompDirectiveNoFileComp))
}
