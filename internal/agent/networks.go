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

// networkFamily has what is in OVN and Neutron. A network that the intent no longer names keeps all it has.
func networkFamily() family {
	return family{forms: []string{model.NetworkScope("NETWORK")}, declare: (*Agent).declareNetworks}
}

func (a *Agent) declareNetworks(b brief) (all []declaration) {
	for id, policy := range b.Networks {
		all = append(all, declaration{
			Spec: engine.Spec{Name: model.NetworkScope(id), Compile: func(ctx context.Context) (*engine.Desired, error) {
				return metadataport.Compile(ctx, a.Networks, id, policy)
			}},
			inputs: policy, parting: policy.Retired, removes: policy.Retired,
		})
	}
	return all
}
