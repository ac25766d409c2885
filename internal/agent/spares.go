package agent

import (
	"context"

	"github.com/plumbline/plumbline/drivers/amphora"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

func spareFamily() family {
	return family{forms: []string{model.SpareScope("AMPHORA")}, declare: (*Agent).declareSpares, addParts: parts.addSpares}
}

func (*Agent) declareSpares(b brief) []declaration {
	return lists.Map(b.Spares, func(id string) declaration {
		spare := model.Amphora{ID: id}
		return declaration{
			Spec: engine.Spec{Name: model.SpareScope(id), Compile: func(context.Context) (*engine.Desired, error) {
				return amphora.CompileSpare(spare), nil
			}},
			inputs: id, uses: b.plugged([]string{spare.Netns()}),
		}
	})
}

func (p parts) addSpares(intent model.Intent) {
	for _, id := range intent.Spares {
		p.addScope(model.SpareScope(id))
	}
}
