package main

import (
	"errors"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
	"github.com/plumbline/plumbline/state/neutron"
)

// openController sets the source of the metadata controller in a cloud.
func (in *input) openController(s neutron.ControllerSettings) (closeSource func(), err error) {
	c := networks.Cloud{
		Northbound: ovsdb.Remote{Endpoints: s.Northbound, TLS: ovsdb.TLS(s.NorthboundTLS)},
		Default:    s.Default, DefaultAssumed: s.DefaultAssumed, Sync: s.Sync,
	}
	if s.API.IsSet() {
		c.API = openstack.NewNetworking(s.API)
	}
	closeTable := func() {}
	switch vpn := in.services.has(model.MainService); {
	case in.writeStatus && !vpn:
		return nil, errors.New("--write-status is only for the VPN service")
	case in.adopt && len(in.services) == 1:
		return nil, errors.New("--adopt is not for the metadata controller, which replaces no agent")
	case in.source == "rpc" && !vpn:
		return nil, errors.New("--source rpc is only for the VPN service: the metadata controller asks Neutron's API, or with --source db its database")
	case in.source == "db":
		table, err := neutron.OpenSwitchTable(s.Database)
		if err != nil {
			return nil, err
		}
		c.Table, closeTable = table, table.Close
	case c.API == nil:
		return nil, errors.New("no file says how to reach Neutron's API: set auth_type and its options in [neutron], or name the server's own files")
	}
	in.networks = networks.InCloud(c, cloudInstance)
	return func() {
		in.networks.Close()
		closeTable()
	}, nil
}
