package agent

import (
	"context"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

func namespaceFamily() family {
	return family{
		forms:   []string{model.NamespaceScope("NAME")},
		declare: (*Agent).declareNamespaces, addParts: parts.addNamespaces, addHealth: (*Agent).addNamespaceHealth,
	}
}

func (*Agent) declareNamespaces(b brief) (all []declaration) {
	for _, ns := range b.Namespaces {
		all = append(all, declaration{
			Spec: engine.Spec{
				Name: model.NamespaceScope(ns.Name), After: []string{model.HostScope},
				Compile: func(ctx context.Context) (*engine.Desired, error) { return b.host.CompileNamespace(ctx, ns), nil },
			},
			inputs: []any{ns, b.OVS, b.OVSTLS},
			uses:   b.plugged([]string{ns.Name}, ns.Ports...),
		})
	}
	return all
}

func (p parts) addNamespaces(intent model.Intent) {
	for _, ns := range intent.Namespaces {
		scope := model.NamespaceScope(ns.Name)
		p.addScope(scope)
		p.addWiring(scope, ns.Ports, ns.Routes)
		for _, f := range ns.Files {
			p.add(scope, "file", f.Name)
		}
		for _, process := range ns.Processes {
			p.add(scope, "process", process.Name)
		}
		for version, tables := range []model.Tables{ns.IPTables, ns.IP6Tables} {
			for table, chains := range tables {
				for chain, rules := range chains {
					for i := range rules {
						p.add(scope, "rule", []any{version, table, chain, i})
					}
				}
			}
		}
	}
}

func (a *Agent) addNamespaceHealth(ctx context.Context, status *Status, scopes []string) {
	askEach(status.Namespaces, a.instance, scopes, func(scope, name string) NamespaceStatus { return a.namespaceStatus(ctx, scope, name) })
}

// NamespaceStatus is how a plain namespace is doing.
type NamespaceStatus struct {
	Status    model.State              `json:"status"`
	Reason    string                   `json:"reason,omitempty"`
	Instance  string                   `json:"instance"`
	Processes map[string]process.State `json:"processes"`
}

func (a *Agent) namespaceStatus(ctx context.Context, scope, name string) NamespaceStatus {
	status := NamespaceStatus{Status: model.Active, Instance: a.instance, Processes: map[string]process.State{}}
	processes, err := a.supervisor.Observe(ctx, a.scope(scope), nil)
	for _, found := range processes {
		p := found.Value
		if status.Processes[p.Name] = p.State; p.State != process.Running {
			status.Status, status.Reason = model.Down, "process "+p.Name+" is "+string(p.State)
		}
	}
	if err == nil {
		err = netns.Do(name, func() error { return nil })
	}
	if err != nil {
		status.Status, status.Reason = model.Down, err.Error()
	}
	if problems := a.readNote(scope).Problems; len(problems) > 0 {
		status.Status, status.Reason = model.Error, problems[0].Message
	}
	return status
}
