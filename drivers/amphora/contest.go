package amphora

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/resources/link"
)

// insistEvery is as often as keepalived repeats a pair's announcements.
const insistEvery = 5 * time.Second

// insist announces the VIPs, if this amphora has them, while a replaced one may
// answer for them too, and once more when that has gone. A neighbour who
// believed the other would otherwise go on sending to a MAC that nobody has.
func (a appliance) insist(context.Context) (again time.Duration) {
	_ = link.Announce(link.Key(a.Netns(), a.Port.Name)) // The pass has reported a missing port.
	if a.lb.VIP.Contested && !a.paired() {
		return insistEvery
	}
	return 0
}
