package ovnbalancer

import (
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// AddPorts wants a logical port for each port of an amphora that attaches by
// switch, as Neutron would make one in a cloud.
func (p *Provider) AddPorts(d *engine.Desired, cluster model.Cluster, lb model.LoadBalancer) error {
	var rows []ovnrow.Row[ovnrow.SwitchPort]
	for _, amphora := range lb.Amphorae {
		for index, port := range amphora.Ports() {
			if port.Switch == "" {
				continue
			}
			prefixes := port.Addresses
			if index == 0 && lb.Topology == model.Single { // A pair's VIPs move, so OVN finds them by ARP.
				prefixes = append(lb.VIP.Addresses(), prefixes...)
			}
			addresses := []string{port.MAC.String()}
			for _, prefix := range prefixes {
				addresses = append(addresses, prefix.Addr().String())
			}
			columns := ovnrow.SwitchPort{Name: port.OVNPort, Addresses: []string{strings.Join(addresses, " ")}}
			rows = append(rows, ovnrow.Row[ovnrow.SwitchPort]{Parent: port.Switch, Columns: columns})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	anchor := anchorIn(cluster)
	db, err := p.north.At(anchor.Northbound)
	if err != nil {
		return engine.Invalid.Errorf("%w", err)
	}
	d.Add(anchor)
	d.Add(ovnrow.Share(db))
	for _, row := range rows {
		d.Add(row, engine.After(anchor.Key()))
	}
	return nil
}
