package api

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
)

var zones = catalog[record.Zone]{
	title: "Availability Zone", key: "availability_zone", listKey: "availability_zones",
	mayRead: tenant.Caller.MayBrowse, table: (*store.Tx).Zones,
	blank:    func(string) record.Zone { return record.Zone{ZoneSettings: record.ZoneSettings{Enabled: true}} },
	settings: func(z *record.Zone) any { return &z.ZoneSettings },
	idOf:     func(z record.Zone) string { return z.Name },
	check:    checkZone,
	inUse: func(tx *store.Tx, name string) (bool, error) {
		all, err := tx.LoadBalancers("")
		return slices.ContainsFunc(all, func(lb *record.LoadBalancer) bool { return string(lb.AvailabilityZone) == name }), err
	},
}

func checkZone(_ *call, tx *store.Tx, z record.Zone, old *record.Zone) error {
	switch {
	case old != nil:
		return nil
	case z.Name == "":
		return invalid("name: is required")
	case strings.Trim(z.Name, ".") == "" || strings.ContainsAny(z.Name, "/?#%") || strings.TrimSpace(z.Name) != z.Name:
		return invalid("name: %.64q cannot be one step of a path", z.Name)
	}
	if _, err := tx.ZoneProfiles().Get(z.ProfileID); errors.Is(err, store.ErrNotFound) {
		return invalid("availability_zone_profile_id: %q is not an availability zone profile", z.ProfileID)
	} else if err != nil {
		return err
	}
	if _, err := tx.Zones().Get(z.Name); !errors.Is(err, store.ErrNotFound) {
		return cmp.Or(err, conflict("An availability zone of %s already exists.", z.Name))
	}
	return nil
}

const zoneProfileTitle = "Availability Zone Profile"

var zoneProfiles = catalog[record.ZoneProfile]{
	title: zoneProfileTitle, key: "availability_zone_profile", listKey: "availability_zone_profiles",
	mayRead: tenant.Caller.IsAdmin, table: (*store.Tx).ZoneProfiles,
	blank:    func(id string) record.ZoneProfile { return record.ZoneProfile{ID: id} },
	settings: func(p *record.ZoneProfile) any { return &p.ZoneProfileSettings },
	idOf:     func(p record.ZoneProfile) string { return p.ID },
	check:    checkZoneProfile,
	inUse:    zoneProfileInUse,
}

func zoneProfileInUse(tx *store.Tx, id string) (bool, error) {
	all, err := tx.Zones().List()
	return slices.ContainsFunc(all, func(z record.Zone) bool { return z.ProfileID == id }), err
}

func checkZoneProfile(c *call, tx *store.Tx, p record.ZoneProfile, old *record.ZoneProfile) error {
	if p.Name == "" || p.Provider == "" {
		return invalid("name and provider_name: are required")
	} else if old != nil && old.Provider == p.Provider && old.Data == p.Data {
		return nil
	} else if used, err := zoneProfileInUse(tx, p.ID); err != nil {
		return err
	} else if used {
		return errInUse(zoneProfileTitle, p.ID)
	}
	_, err := c.interpretZone(tx, p)
	return err
}

// zoneData is what a zone's profile can say.
type zoneData struct {
	HostZone    string   `json:"compute_zone"`
	VIPNetworks []string `json:"valid_vip_networks"`
}

func zoneCapabilities(hostZones []string) []described {
	return []described{
		{"compute_zone", describeZone(hostZones)},
		{"valid_vip_networks", "The ids of the networks that a VIP may be on. Left out: any."},
	}
}

func describeZone(hostZones []string) string {
	return "The zone of the hosts that run the amphorae. One of: " + strings.Join(hostZones, ", ") + "."
}

func (o *Options) interpretZone(tx *store.Tx, p record.ZoneProfile) (data zoneData, err error) {
	const attribute = "availability_zone_data"
	if provider, err := o.provider(p.Provider); err != nil {
		return data, err
	} else if !provider.Capabilities().Amphorae {
		return data, refuse(http.StatusNotImplemented, "The %s provider has no availability zones.", provider)
	} else if err := readData(attribute, p.Data, &data); err != nil {
		return data, err
	}
	for _, id := range data.VIPNetworks {
		if uuid.Validate(id) != nil {
			return data, invalid("%s.valid_vip_networks: %q is not the id of a network", attribute, id)
		}
	}
	return data, within(attribute, o.checkHostZone(tx, "compute_zone", data.HostZone))
}

// hostZones lists those that amphorae can be asked to run in.
func (o *Options) hostZones(tx *store.Tx) ([]string, error) {
	hosts, err := tx.Hosts().List()
	known := slices.Clone(o.Zones)
	for _, host := range hosts {
		if host.Zone != "" {
			known = append(known, host.Zone)
		}
	}
	slices.Sort(known)
	return slices.Compact(known), err
}

func (o *Options) checkHostZone(tx *store.Tx, attribute, zone string) error {
	if zone == "" {
		return nil
	}
	known, err := o.hostZones(tx)
	return cmp.Or(err, checkKnown(attribute, zone, known))
}

// applyZone puts a new load balancer, which has its flavor, in a zone. It judges the VIP if there is one yet.
func (o *Options) applyZone(tx *store.Tx, lb *record.LoadBalancer, name record.Optional) error {
	if lb.AvailabilityZone = name; name == "" {
		return nil
	} else if !lb.Provider.Capabilities().Amphorae {
		return refuse(http.StatusNotImplemented, "availability_zone: is not supported by the %s provider", lb.Provider)
	}
	zone, err := tx.Zones().Get(string(name))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return invalid("availability_zone: %q is not an availability zone", name)
	case err != nil:
		return err
	case !zone.Enabled:
		return invalid("The selected availability_zone is not allowed in this deployment: %s", name)
	}
	profile, err := tx.ZoneProfiles().Get(zone.ProfileID)
	if err != nil {
		return err
	}
	data, err := o.interpretZone(tx, profile)
	isVIPs := func(network string) bool { return strings.EqualFold(network, lb.VIP.Network) }
	switch {
	case err != nil:
		return err
	case lb.Shape.Zone != "" && data.HostZone != "" && lb.Shape.Zone != data.HostZone:
		return invalid("availability_zone: %q has other hosts than the flavor", name)
	case lb.VIP.Network != "" && len(data.VIPNetworks) > 0 && !slices.ContainsFunc(data.VIPNetworks, isVIPs):
		return invalid("Supplied VIP network_id is not allowed by the configuration of availability zone %s.", name)
	}
	lb.Shape.Zone = cmp.Or(lb.Shape.Zone, data.HostZone)
	return nil
}
