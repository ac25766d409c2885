package agent

import (
	"context"

	"github.com/plumbline/plumbline/drivers/metadataport"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Networks is the metadata controller's source, as the driver and the daemon see it.
type Networks interface {
	metadataport.Networks
	OnChange(changed func(scope string))
}

// networkSpecs covers what is in OVN and Neutron. A network that the intent no longer names keeps all it has.
func (a *Agent) networkSpecs(policies map[string]model.NetworkPolicy) (specs []engine.Spec) {
	for id, policy := range policies {
		specs = append(specs, engine.Spec{Name: model.NetworkScope(id), Compile: func(ctx context.Context) (*engine.Desired, error) {
			return metadataport.Compile(ctx, a.Networks, id, policy)
		}})
	}
	return specs
}
