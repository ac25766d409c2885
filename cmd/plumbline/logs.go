package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"

	"github.com/plumbline/plumbline/internal/wait"
)

func logsCommand() *cobra.Command {
	var instance string
	var follow bool
	cmd := &cobra.Command{
		Use:     "logs VPN | proxy/metadata | SCOPE PROCESS",
		Short:   "Print a gateway's IKE log, or a process's output",
		Example: "  plumbline logs site-a --follow\n  plumbline logs namespace/pc-a web\n  plumbline logs loadbalancer/web haproxy-1",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := needRoot(cmd); err != nil {
				return err
			}
			scope, process := scopeNamed(args[0]), strings.Join(args[1:], "")
			if args[0] == model.HostScope {
				scope = model.VPNScope(args[0])
			}
			if (strings.HasPrefix(scope, model.VPNScope("")) || scope == model.MetadataProxyScope) && process != "" {
				return errors.New("name a VPN or proxy/metadata alone, or namespace/NAME or loadbalancer/NAME and one of its processes")
			}
			a := agent.New(instance)
			defer a.Close()
			for shown := []byte(nil); ; {
				text, err := a.Log(scope, process)
				// In the middle of a trim, only the older part of the log is there.
				if err == nil && !bytes.HasPrefix(shown, text) {
					_, err = os.Stdout.Write(unseen(shown, text))
					shown = text
				}
				if err != nil || !follow || !wait.For(cmd.Context(), 250*time.Millisecond) {
					return err
				}
			}
		},
	}
	addSoleInstanceFlag(cmd, &instance)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing as the log grows")
	return cmd
}

// unseen returns what a log has gained. Its start may have been trimmed away.
func unseen(shown, now []byte) []byte {
	if added, grew := bytes.CutPrefix(now, shown); grew {
		return added
	}
	lastSeen := shown[max(len(shown)-1024, 0):]
	if i := bytes.LastIndex(now, lastSeen); i >= 0 {
		return now[i+len(lastSeen):]
	}
	return now
}
