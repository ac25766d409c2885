package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

func writeCluster(out *strings.Builder, instance string, c model.ClusterStatus) {
	intents := map[string]bool{}
	for _, host := range c.Hosts {
		if host.Liveness == model.Alive {
			intents[host.Intent] = true
		}
	}
	for _, chassis := range slices.Sorted(maps.Keys(c.Hosts)) {
		host := c.Hosts[chassis]
		details := []string{count(host.Routers, "router")}
		add := func(applies bool, detail string) {
			if applies {
				details = append(details, detail)
			}
		}
		add(host.Drained, "drained")
		add(len(host.Zones) > 0, fmt.Sprintf("zones %q", host.Zones))
		add(len(intents) > 1 && host.Intent != "", "intent "+host.Intent)
		add(instance != agent.DefaultInstance, ownedBy(instance))
		if host.Hostname == chassis {
			host.Hostname = ""
		}
		fmt.Fprintf(out, "chassis %s  %s  %s\n", labelled(chassis, host.Hostname), host.Liveness, strings.Join(details, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Routers)) {
		router, details := c.Routers[name], []string{"on no host"}
		if router.Chassis != "" {
			details[0] = "on " + router.Chassis
		}
		if router.VPN != "" {
			details = append(details, model.VPNScope(router.VPN))
		}
		writeHeading(out, model.RouterScope(name), router.Status, "", details)
		for _, name := range slices.Sorted(maps.Keys(router.Connections)) {
			conn := router.Connections[name]
			writeHeading(out, "  "+name, conn.Status, "", []string{string(conn.Cause)})
		}
	}
	out.WriteByte('\n')
}
