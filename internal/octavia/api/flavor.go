package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

var flavors = catalog[record.Flavor]{
	title: "Flavor", key: "flavor", listKey: "flavors",
	mayRead: tenant.Caller.MayBrowse, table: (*store.Tx).Flavors,
	blank: func(id string) record.Flavor {
		return record.Flavor{ID: id, FlavorSettings: record.FlavorSettings{Enabled: true}}
	},
	settings: func(f *record.Flavor) any { return &f.FlavorSettings },
	idOf:     func(f record.Flavor) string { return f.ID },
	check:    checkFlavor,
	inUse: func(tx *store.Tx, id string) (bool, error) {
		all, err := tx.LoadBalancers("")
		return slices.ContainsFunc(all, func(lb *record.LoadBalancer) bool { return string(lb.FlavorID) == id }), err
	},
}

func checkFlavor(_ *call, tx *store.Tx, f record.Flavor, _ *record.Flavor) error {
	if f.Name == "" {
		return invalid("name: is required")
	} else if _, err := tx.FlavorProfiles().Get(f.ProfileID); errors.Is(err, store.ErrNotFound) {
		return invalid("flavor_profile_id: %q is not a flavor profile", f.ProfileID)
	} else if err != nil {
		return err
	}
	all, err := tx.Flavors().List()
	if slices.ContainsFunc(all, func(other record.Flavor) bool { return other.Name == f.Name && other.ID != f.ID }) {
		return conflict("A flavor of %s already exists.", f.Name)
	}
	return err
}

const profileTitle = "Flavor profile"

var profiles = catalog[record.FlavorProfile]{
	title: profileTitle, key: "flavorprofile", listKey: "flavorprofiles",
	mayRead: tenant.Caller.IsAdmin, table: (*store.Tx).FlavorProfiles,
	blank:    func(id string) record.FlavorProfile { return record.FlavorProfile{ID: id} },
	settings: func(p *record.FlavorProfile) any { return &p.FlavorProfileSettings },
	idOf:     func(p record.FlavorProfile) string { return p.ID },
	check:    checkProfile,
	inUse:    profileInUse,
}

func profileInUse(tx *store.Tx, id string) (bool, error) {
	all, err := tx.Flavors().List()
	return slices.ContainsFunc(all, func(f record.Flavor) bool { return f.ProfileID == id }), err
}

func checkProfile(c *call, tx *store.Tx, p record.FlavorProfile, old *record.FlavorProfile) error {
	if p.Name == "" || p.Provider == "" {
		return invalid("name and provider_name: are required")
	} else if old != nil && old.Provider == p.Provider && old.Data == p.Data {
		return nil
	} else if used, err := profileInUse(tx, p.ID); err != nil {
		return err
	} else if used {
		return errInUse(profileTitle, p.ID)
	}
	_, _, err := c.interpret(tx, p)
	return err
}

// flavorData is what a profile can say.
type flavorData struct {
	Topology model.Topology `json:"loadbalancer_topology"`
	Memory   string         `json:"compute_flavor"`
	ImageTag string         `json:"amp_image_tag"`
	Zone     string         `json:"availability_zone"`
}

func (o *Options) flavorCapabilities(hostZones []string) []described {
	return []described{
		{"loadbalancer_topology", "SINGLE, or ACTIVE_STANDBY for a pair of amphorae."},
		{"compute_flavor", "The memory that each amphora may use, such as 256MiB."},
		{"amp_image_tag", "The build of HAProxy. One of: " + strings.Join(o.ImageTags, ", ") + "."},
		{"availability_zone", describeZone(hostZones)},
	}
}

// interpret returns what a profile makes of a load balancer.
func (o *Options) interpret(tx *store.Tx, p record.FlavorProfile) (model.Provider, record.Shape, error) {
	provider, err := o.provider(p.Provider)
	if err != nil {
		return "", record.Shape{}, err
	} else if !provider.Capabilities().Amphorae {
		return "", record.Shape{}, refuse(http.StatusNotImplemented, "The %s provider has no flavors.", provider)
	}
	var data flavorData
	if err := readData("flavor_data", p.Data, &data); err != nil {
		return "", record.Shape{}, err
	}
	shape, err := o.shapeOf(provider, data)
	return provider, shape, within("flavor_data", cmp.Or(err, o.checkHostZone(tx, "availability_zone", shape.Zone)))
}

// readData reads a profile's JSON object, which comes as text.
func readData[T any](attribute, text string, data *T) error {
	var given attributes
	if json.Unmarshal([]byte(text), &given) != nil || given == nil {
		return invalid("%s: is not a JSON object", attribute)
	}
	return within(attribute, given.fill(*data, data))
}

func (o *Options) shapeOf(provider model.Provider, data flavorData) (record.Shape, error) {
	shape := record.Shape{Topology: cmp.Or(data.Topology, o.topologyOf(provider)), ImageTag: data.ImageTag, Zone: data.Zone}
	if data.Memory != "" {
		size, err := humanize.ParseBytes(data.Memory)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return shape, invalid("compute_flavor: %q is not an amount of memory, such as 256MiB", data.Memory)
		}
		shape.MemoryLimit = int64(size)
	}
	example := record.LoadBalancer{Object: record.NewObject(), Provider: provider, Shape: shape}
	return shape, cmp.Or(checkKnown("amp_image_tag", shape.ImageTag, o.ImageTags), violated(example.Validate(nil)))
}

func (o *Options) topologyOf(provider model.Provider) model.Topology {
	if !provider.Capabilities().Amphorae {
		return model.Single
	}
	return cmp.Or(o.Topology, model.Single)
}

func checkKnown(attribute, value string, known []string) error {
	if value != "" && !slices.Contains(known, value) {
		return invalid("%s: %q is not one of: %s", attribute, value, strings.Join(known, ", "))
	}
	return nil
}

// applyFlavor gives a new load balancer its provider and shape.
func (o *Options) applyFlavor(tx *store.Tx, lb *record.LoadBalancer, wanted placement) (err error) {
	if lb.Provider, err = o.provider(cmp.Or(wanted.Provider, o.Providers[0])); err != nil {
		return err
	}
	lb.FlavorID, lb.Shape = wanted.FlavorID, record.Shape{Topology: o.topologyOf(lb.Provider)}
	if wanted.FlavorID != "" {
		profile, err := profileOf(tx, string(wanted.FlavorID))
		if err != nil {
			return err
		}
		asked := lb.Provider
		if lb.Provider, lb.Shape, err = o.interpret(tx, profile); err != nil {
			return err
		} else if wanted.Provider != "" && asked != lb.Provider {
			return invalid("Flavor '%s' is not compatible with provider '%s'", wanted.FlavorID, asked)
		}
	}
	return nil
}

func profileOf(tx *store.Tx, flavorID string) (none record.FlavorProfile, err error) {
	switch flavor, err := tx.Flavors().Get(flavorID); {
	case errors.Is(err, store.ErrNotFound):
		return none, invalid("flavor_id: %q is not a flavor", flavorID)
	case err != nil:
		return none, err
	case !flavor.Enabled:
		return none, invalid("The selected flavor is not allowed in this deployment: %s", flavorID)
	default:
		return tx.FlavorProfiles().Get(flavor.ProfileID)
	}
}
