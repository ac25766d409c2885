package amphora

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/resources/link"
)

const (
	announceEvery = 5 * time.Second
	// announceSeldom is for an amphora that may be replaced without hearing of it, and
	// then misleads its neighbours. Even a chassis that is cut off from OVN passes that on.
	announceSeldom = time.Minute
)

// refresh is how often keepalived repeats a pair's announcements.
func (a appliance) refresh() time.Duration {
	if a.Host != "" {
		return announceSeldom
	}
	return announceEvery
}

// insist announces the VIPs, if this amphora has them, while a replaced one may
// answer for them too, and once more when that has gone. A neighbour who
// believed the other would otherwise go on sending to a MAC that nobody has.
func (a appliance) insist(context.Context) (again time.Duration) {
	_ = link.Announce(link.Key(a.Netns(), a.Port.Name)) // The pass has reported a missing port.
	if a.lb.VIP.Contested {
		return announceEvery
	}
	return 0
}
