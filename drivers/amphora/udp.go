package amphora

import (
	"fmt"

	"github.com/plumbline/plumbline/state/model"
)

// checkUDP refuses what HAProxy cannot carry.
func checkUDP(lb model.LoadBalancer) error {
	for _, l := range lb.EnabledListeners() {
		if l.Protocol.Transport() != model.ProtocolTCP {
			return fmt.Errorf("listener %s: an amphora does not carry %s", l.ID, l.Protocol)
		}
	}
	return nil
}
