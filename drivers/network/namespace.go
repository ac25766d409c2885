package network

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// CompileNamespace compiles a plain namespace.
func (h Host) CompileNamespace(ctx context.Context, ns model.Namespace) *engine.Desired {
	scope := h.Scope(model.NamespaceScope(ns.Name))
	d := &engine.Desired{}
	d.Add(namespace.Namespace{Name: ns.Name})
	d.Add(file.DirectoryOf(scope.Instance, scope.Name), namespace.Needs(ns.Name)...)

	guards := slices.Concat(addTables(d, ns.Name, false, ns.IPTables), addTables(d, ns.Name, true, ns.IP6Tables))
	h.Wire(ctx, d, Wiring{Scope: scope.Name, Netns: ns.Name, Ports: ns.Ports, Routes: ns.Routes, Guards: guards, Sysctls: ns.Sysctls})
	for name, value := range ns.Sysctls {
		if !h.leased[ns.Name] || !IsForwarding(name) {
			d.Add(sysctl.Sysctl{Netns: ns.Name, Name: name, Value: value}, portsNamedBy(name, ns)...)
		}
	}

	files := map[string]file.File{}
	for _, f := range ns.Files {
		files[f.Name] = file.File{Name: f.Name, Content: f.Content, Mode: f.Mode}
		d.Add(files[f.Name])
	}
	var processes []process.Process
	for _, declared := range ns.Processes {
		p := process.Process{Netns: ns.Name, Name: declared.Name, Command: declared.Command}
		for _, name := range slices.Sorted(slices.Values(declared.Files)) {
			p.RestartOn = append(p.RestartOn, files[name])
		}
		d.Add(p, slices.Concat(guards, AfterAddresses(ns.Name, ns.Ports...))...)
		processes = append(processes, p)
	}
	d.TendWith(func(context.Context) time.Duration {
		for _, p := range processes {
			_ = process.TrimLog(scope, p) // The next pass tries again.
		}
		return 0
	})
	return d
}

// IsForwarding reports whether a sysctl turns forwarding on or off. In a
// namespace with a VPN that is left to the VPN, which has its firewall first.
func IsForwarding(name string) bool {
	last := name[strings.LastIndexAny(name, "./")+1:]
	return last == "ip_forward" || last == "forwarding"
}

// AfterAddresses orders a resource behind the ports' addresses.
func AfterAddresses(netns string, ports ...model.Port) []engine.Dep {
	var deps []engine.Dep
	for _, port := range ports {
		for _, prefix := range port.Addresses {
			deps = append(deps, engine.After(address.Key(netns, port.Name, prefix)))
		}
	}
	return deps
}

func addTables(d *engine.Desired, netns string, ipv6 bool, tables model.Tables) []engine.Dep {
	var added []engine.Dep
	for name, chains := range tables {
		table := iptables.Table{Netns: netns, IPv6: ipv6, Name: name}
		for _, hook := range slices.Sorted(maps.Keys(chains)) {
			if rules := chains[hook]; len(rules) > 0 {
				table.Chains = append(table.Chains, iptables.Chain{Name: hook, From: []string{hook}, Rules: rules})
			}
		}
		if len(table.Chains) > 0 {
			d.Add(table)
			added = append(added, engine.After(table.Key()))
		}
	}
	return added
}

// portsNamedBy orders a sysctl behind the interface that it belongs to.
func portsNamedBy(name string, ns model.Namespace) []engine.Dep {
	var deps []engine.Dep
	for _, port := range ns.Ports {
		if strings.Contains(strings.ReplaceAll(name, "/", "."), "."+port.Name+".") {
			deps = append(deps, engine.After(link.Key(ns.Name, port.Name)))
		}
	}
	return deps
}
