package api

import (
	"net/http"
	"strconv"

	"github.com/plumbline/plumbline/internal/octavia/store"
)

const (
	get    = http.MethodGet
	post   = http.MethodPost
	put    = http.MethodPut
	remove = http.MethodDelete
)

func (o *Options) routes() http.Handler {
	paths := map[string]methods{
		"loadbalancers":               {get: loadBalancers.list, post: createLoadBalancer},
		"loadbalancers/{id}":          loadBalancers.item(),
		"loadbalancers/{id}/stats":    {get: showLoadBalancerStats},
		"loadbalancers/{id}/status":   {get: showStatusTree},
		"loadbalancers/{id}/statuses": {get: showStatusTree},
		"loadbalancers/{id}/failover": {put: failOverLoadBalancer},

		"listeners":            {get: listeners.list, post: listeners.create},
		"listeners/{id}":       listeners.item(),
		"listeners/{id}/stats": {get: showListenerStats},

		"pools":                       {get: pools.list, post: pools.create},
		"pools/{id}":                  pools.item(),
		"pools/{parent}/members":      {get: members.list, post: members.create, put: replaceMembers},
		"pools/{parent}/members/{id}": members.item(),
		"healthmonitors":              {get: monitors.list, post: monitors.create},
		"healthmonitors/{id}":         monitors.item(),

		"l7policies":                     {get: policies.list, post: policies.create},
		"l7policies/{id}":                policies.item(),
		"l7policies/{parent}/rules":      {get: rules.list, post: rules.create},
		"l7policies/{parent}/rules/{id}": rules.item(),

		"flavors":             {get: flavors.list, post: flavors.create},
		"flavors/{id}":        flavors.item(),
		"flavorprofiles":      {get: profiles.list, post: profiles.create},
		"flavorprofiles/{id}": profiles.item(),

		"availabilityzones":             {get: zones.list, post: zones.create},
		"availabilityzones/{id}":        zones.item(),
		"availabilityzoneprofiles":      {get: zoneProfiles.list, post: zoneProfiles.create},
		"availabilityzoneprofiles/{id}": zoneProfiles.item(),

		"providers":                                     {get: listProviders},
		"providers/{id}/flavor_capabilities":            {get: listFlavorCapabilities},
		"providers/{id}/availability_zone_capabilities": {get: listZoneCapabilities},

		"quotas":              {get: listQuotas},
		"quotas/defaults":     {get: showDefaultQuota},
		"quotas/{id}":         {get: showQuota, put: updateQuota, remove: resetQuota},
		"quotas/{id}/default": {get: showDefaultQuota},
	}
	mux := http.NewServeMux()
	mount := func(paths map[string]methods, sections ...string) {
		for path, handlers := range paths {
			for _, section := range sections {
				for _, version := range []string{"/v2/", "/v2.0/"} {
					mux.Handle(version+section+path, o.serve(handlers, false))
					mux.Handle(version+section+path+"/{$}", o.serve(handlers, false))
				}
			}
		}
	}
	mount(paths, "", "lbaas/")
	mount(map[string]methods{
		"amphorae":               {get: listAmphorae},
		"amphorae/{id}":          {get: showAmphora, remove: deleteAmphora},
		"amphorae/{id}/stats":    {get: showAmphoraStats},
		"amphorae/{id}/failover": {put: failOverAmphora},
		"amphorae/{id}/config":   {put: configureAmphora},
	}, "octavia/")
	mux.Handle("/{$}", o.serve(methods{get: listVersions}, true))
	mux.Handle("/healthcheck", o.serve(methods{get: checkHealth}, true))
	mux.Handle("/", o.serve(nil, false))
	return mux
}

// The newest version whose attributes are served: it added HSTS. Clients choose features by it.
const (
	newestMinor = 27
	newestDate  = "2023-05-05T00:00:00Z"
)

func listVersions(c *call) (answer, error) {
	type version struct {
		ID      string `json:"id"`
		Status  string `json:"status"`
		Updated string `json:"updated"`
		Links   []link `json:"links"`
	}
	var versions []version
	for minor := range newestMinor + 1 {
		versions = append(versions, version{"v2." + strconv.Itoa(minor), "SUPPORTED", newestDate, []link{{"self", c.base() + "/v2"}}})
	}
	versions[newestMinor].Status = "CURRENT"
	return one(http.StatusOK, "versions", versions), nil
}

func checkHealth(c *call) (answer, error) {
	return one(http.StatusOK, "status", "OK"), c.Store.View(c.ctx, func(tx *store.Tx) error {
		_, err := tx.Flavors().List()
		return err
	})
}
