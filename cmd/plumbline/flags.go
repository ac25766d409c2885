package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
)

// checkedFlag is a string flag that refuses what its check does.
type checkedFlag struct {
	value    *string
	typeName string
	check    func(string) error
}

func (f checkedFlag) String() string { return *f.value }
func (f checkedFlag) Type() string   { return f.typeName }

func (f checkedFlag) Set(value string) error {
	*f.value = value
	return f.check(value)
}

// checkPath catches a shell's variable that was not set.
func checkPath(name string) error {
	if name == "" {
		return errors.New("the path is empty")
	}
	return nil
}

func addFileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().VarP(checkedFlag{path, "FILE", func(name string) error {
		if cmd.Flags().Changed("file") {
			return errors.New("the input is the whole desired state, so give it once; a directory can hold several files")
		}
		return checkPath(name)
	}}, "file", "f", "the desired state: a file, a directory of *.yaml and *.yml, or - for standard input")
	_ = cmd.MarkFlagFilename("file", "yaml", "yml")
}

func addInstanceFlag(cmd *cobra.Command, instance *string, fallback, usage string) {
	*instance = fallback
	cmd.Flags().Var(checkedFlag{instance, "NAME", func(name string) error {
		if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,31}$`).MatchString(name) {
			return errors.New("a name is up to 32 letters, digits and _ . -, and begins with a letter or digit")
		}
		return nil
	}}, "instance", usage)
	_ = cmd.RegisterFlagCompletionFunc("instance", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := agent.Instances()
		return names, cobra.ShellCompDirectiveNoFileComp
	})
}

const (
	ownerUsage      = "the owner to act as; each one sees only what it made"
	inputOwnerUsage = ownerUsage + "; with Neutron's files it is " + cloudInstance
)

// addSoleInstanceFlag is for commands about what already runs. They need no flag
// on a host that has only one instance.
func addSoleInstanceFlag(cmd *cobra.Command, instance *string) {
	addInstanceFlag(cmd, instance, "", "the owner to act as (default: the only one here, or else "+agent.DefaultInstance+")")
	cmd.PreRun = func(*cobra.Command, []string) { *instance = cmp.Or(*instance, agent.SoleInstance()) }
}

func addOutputFlag(cmd *cobra.Command, format *string) { addFormatFlag(cmd, format, "output", "o") }

func addFormatFlag(cmd *cobra.Command, format *string, name, shorthand string) {
	*format = "text"
	cmd.Flags().VarP(checkedFlag{format, "FORMAT", func(format string) error {
		if format != "text" && format != "json" {
			return errors.New("the formats are text and json")
		}
		return nil
	}}, name, shorthand, "text or json")
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

// duration is a flag in seconds or a Go duration, as in the file.
type duration time.Duration

func (d *duration) Type() string { return "DURATION" }

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("give seconds, or a duration such as 90s or 2m")
	}
	*d = duration(parsed)
	return nil
}

func needRoot(cmd *cobra.Command) error {
	if os.Geteuid() != 0 {
		return fmt.Errorf("%s needs root, even to look: try sudo", cmd.Name())
	}
	return nil
}
