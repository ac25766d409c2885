package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println("plumbline", version())
			return err
		},
	}
}

// builtVersion is set by packaging/build-binary, through the linker.
var builtVersion string

// version falls back on the module's, which the Go tool takes from the module
// proxy or the checkout, and gives as "(devel)" if it may not ask git.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(builtVersion, module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
