package ovn

// The host's Open_vSwitch database.

type switchRow struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (switchRow) Table() string { return "Open_vSwitch" }

// The Southbound database.

type globalRow struct {
	UUID  string `ovsdb:"_uuid"`
	NbCfg int    `ovsdb:"nb_cfg"`
}

func (globalRow) Table() string { return "SB_Global" }

type chassisRow struct {
	UUID     string `ovsdb:"_uuid"`
	Name     string `ovsdb:"name"`
	Hostname string `ovsdb:"hostname"`
}

func (chassisRow) Table() string { return "Chassis" }

// zonedChassisRow has a column that changes too often to watch.
type zonedChassisRow struct {
	UUID        string            `ovsdb:"_uuid"`
	Name        string            `ovsdb:"name"`
	Hostname    string            `ovsdb:"hostname"`
	OtherConfig map[string]string `ovsdb:"other_config"`
}

func (zonedChassisRow) Table() string { return "Chassis" }

type privateRow struct {
	UUID        string            `ovsdb:"_uuid"`
	Name        string            `ovsdb:"name"`
	Chassis     *string           `ovsdb:"chassis"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (privateRow) Table() string { return "Chassis_Private" }

type bindingRow struct {
	UUID        string            `ovsdb:"_uuid"`
	LogicalPort string            `ovsdb:"logical_port"`
	Datapath    string            `ovsdb:"datapath"` // with TunnelKey, an index
	TunnelKey   int               `ovsdb:"tunnel_key"`
	Chassis     *string           `ovsdb:"chassis"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (bindingRow) Table() string { return "Port_Binding" }

// placeRow is as little of a binding as can be watched.
type placeRow struct {
	UUID        string `ovsdb:"_uuid"`
	LogicalPort string `ovsdb:"logical_port"`
	Datapath    string `ovsdb:"datapath"`
	TunnelKey   int    `ovsdb:"tunnel_key"`
}

func (placeRow) Table() string { return "Port_Binding" }

// portRow has a column that came with OVN 22.06.
type portRow struct {
	UUID        string            `ovsdb:"_uuid"`
	LogicalPort string            `ovsdb:"logical_port"`
	Datapath    string            `ovsdb:"datapath"`
	TunnelKey   int               `ovsdb:"tunnel_key"`
	Type        string            `ovsdb:"type"`
	MAC         []string          `ovsdb:"mac"`
	Chassis     *string           `ovsdb:"chassis"`
	Additional  []string          `ovsdb:"additional_chassis"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (portRow) Table() string { return "Port_Binding" }

type datapathRow struct {
	UUID        string            `ovsdb:"_uuid"`
	TunnelKey   int               `ovsdb:"tunnel_key"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (datapathRow) Table() string { return "Datapath_Binding" }

// The Northbound database.

type northGlobalRow struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (northGlobalRow) Table() string { return "NB_Global" }

type routerRow struct {
	UUID         string   `ovsdb:"_uuid"`
	Name         string   `ovsdb:"name"`
	StaticRoutes []string `ovsdb:"static_routes"`
}

func (routerRow) Table() string { return "Logical_Router" }

type routeRow struct {
	UUID    string  `ovsdb:"_uuid"`
	Prefix  string  `ovsdb:"ip_prefix"`
	Nexthop string  `ovsdb:"nexthop"`
	Policy  *string `ovsdb:"policy"`
}

func (routeRow) Table() string { return "Logical_Router_Static_Route" }
