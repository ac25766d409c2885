package agent

import (
	"context"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

func bridgeFamily() family {
	return family{forms: []string{model.HostScope}, declare: (*Agent).declareBridges, addParts: parts.addBridges}
}

func (*Agent) declareBridges(b brief) []declaration {
	if len(b.Bridges) == 0 {
		return nil
	}
	d := declaration{inputs: b.Bridges, Spec: engine.Spec{
		Name:    model.HostScope,
		Compile: func(context.Context) (*engine.Desired, error) { return b.host.CompileBridges(b.Bridges), nil },
	}}
	for _, bridge := range b.Bridges {
		d.uses.interfaces = append(append(d.uses.interfaces, bridge.Name), bridge.Ports...)
	}
	return []declaration{d}
}

func (p parts) addBridges(intent model.Intent) {
	for _, bridge := range intent.Bridges {
		p.add(model.HostScope, "bridge", bridge.Name)
		for _, port := range bridge.Ports {
			p.add(model.HostScope, "port", port)
		}
	}
}
