package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/agent"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// watchStatus prints until it is interrupted. It rests for longer than a
// reading takes, so that watching a large host does not load it.
func watchStatus(cmd *cobra.Command, instance, format string) error {
	redraw := format == "text" && isTerminal(os.Stdout)
	for shown := ""; ; {
		began := time.Now()
		status, err := readStatus(cmd, instance)
		switch {
		case cmd.Context().Err() != nil:
			return nil
		case err != nil:
		case redraw:
			_, err = fmt.Printf("\x1b[H\x1b[2J%s\n\n%s", began.Format(time.DateTime), statusText(status))
		case gist(status) != shown:
			shown, err = gist(status), printStatus(status, format)
		}
		if err != nil || !wait.For(cmd.Context(), max(time.Second, 4*time.Since(began))) {
			return err
		}
	}
}

// gist is a status without the counters and timers, which always change.
func gist(status agent.Status) string {
	states := map[string]string{}
	for name, vpn := range status.VPNs {
		states[name] = fmt.Sprint(vpn.Status, vpn.Reason)
		for connection, c := range vpn.Connections {
			states[name+" "+connection] = fmt.Sprint(c.Status, c.Reason)
		}
	}
	for id, lb := range status.LoadBalancers {
		states[model.LoadBalancerScope(id)] = gistOfLoadBalancer(lb)
	}
	for instance, m := range status.Metadata {
		states[instance+" "+model.MetadataProxyScope] = fmt.Sprint(m.Status, m.Reason, m.NovaError, m.Networks)
	}
	for instance, cluster := range status.Clusters {
		for chassis, host := range cluster.Hosts {
			states[instance+" host "+chassis] = fmt.Sprint(host.Liveness, host.Drained)
		}
		states[instance+" all routers"] = fmt.Sprint(cluster.Routers)
	}
	return fmt.Sprint(states, status.Namespaces, status.Problems, len(status.Daemons))
}
