package ovn

import (
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

func TestRoutesAreThoseByDestinationInTheMainTable(t *testing.T) {
	withOVN(t, func(*lab.OVN) {
		lab.Sh(t, `ovn-nbctl lr-add neutron-r -- lr-add neutron-bare -- lr-add neutron-unasked -- lr-add foreign \
			-- lr-route-add neutron-r 10.2.0.0/24 169.254.0.2 \
			-- lr-route-add neutron-r 10.1.0.7 169.254.0.2 \
			-- lr-route-add neutron-r 10.3.0.0/16 discard \
			-- lr-route-add neutron-r 2001:db8::/64 fd00::1 \
			-- --policy=src-ip lr-route-add neutron-r 10.4.0.0/24 169.254.0.2 \
			-- --route-table=side lr-route-add neutron-r 10.5.0.0/24 169.254.0.2 \
			-- lr-route-add neutron-unasked 10.6.0.0/24 169.254.0.2 \
			-- --id=@bad create Logical_Router_Static_Route ip_prefix=nonsense nexthop=169.254.0.2 -- add Logical_Router neutron-r static_routes @bad`)
		routes, err := RouterRoutes(t.Context(), ovsdb.Remote{Endpoints: lab.OVNNorthbound}, []string{"r", "bare", "foreign", "gone"})
		const want = "map[bare:[] r:[{10.1.0.7/32 169.254.0.2} {10.2.0.0/24 169.254.0.2} {10.3.0.0/16 invalid IP} {2001:db8::/64 fd00::1}]]"
		if got := fmt.Sprint(routes); got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	})
}
