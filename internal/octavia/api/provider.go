package api

import (
	"net/http"
	"slices"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// aliasOfAmphora is its older name, which clients still ask for.
const aliasOfAmphora model.Provider = "octavia"

// provider resolves a name that a caller gave.
func (o *Options) provider(name model.Provider) (model.Provider, error) {
	if name == aliasOfAmphora {
		name = model.ProviderAmphora
	}
	if !slices.Contains(o.Providers, name) {
		return "", invalid("Provider '%s' is not enabled.", name)
	}
	return name, nil
}

// described is a provider or a capability.
type described struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// listDescribed answers with the entries that pass the query's filters.
func listDescribed(c *call, key string, all []described) (answer, error) {
	type view struct {
		described
		ID string `json:"-" filter:"id"`
	}
	return list(c, key, lists.Map(all, func(d described) view { return view{d, d.Name} }))
}

func listProviders(c *call) (answer, error) {
	if !c.caller.MayBrowse() {
		return answer{}, errForbidden
	}
	all := []described{
		{string(model.ProviderAmphora), "HAProxy in network namespaces."},
		{string(aliasOfAmphora), "Another name for amphora."},
		{string(model.ProviderOVN), "OVN's own load balancing, for TCP and UDP."},
	}
	return listDescribed(c, "providers", slices.DeleteFunc(all, func(d described) bool {
		_, err := c.provider(model.Provider(d.Name))
		return err != nil
	}))
}

func listFlavorCapabilities(c *call) (answer, error) {
	return listCapabilities(c, "flavor_capabilities", c.flavorCapabilities)
}

func listZoneCapabilities(c *call) (answer, error) {
	return listCapabilities(c, "availability_zone_capabilities", zoneCapabilities)
}

func listCapabilities(c *call, key string, ofAmphorae func(hostZones []string) []described) (answer, error) {
	if !c.caller.IsAdmin() {
		return answer{}, errForbidden
	}
	provider, err := c.provider(model.Provider(c.request.PathValue("id")))
	if err != nil {
		return answer{}, err
	} else if !provider.Capabilities().Amphorae {
		return answer{}, refuse(http.StatusNotImplemented, "The %s provider has no flavors or zones.", provider)
	}
	var known []string
	if err := c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		known, err = c.hostZones(tx)
		return err
	}); err != nil {
		return answer{}, err
	}
	return listDescribed(c, key, ofAmphorae(known))
}
