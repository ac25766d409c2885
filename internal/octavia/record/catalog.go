package record

import "github.com/plumbline/plumbline/state/model"

// Flavor offers a profile to users.
type Flavor struct {
	ID        string `json:"id"`
	ProfileID string `json:"flavor_profile_id"`
	FlavorSettings
}

// FlavorSettings can be changed.
type FlavorSettings struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Enabled     bool   `json:"enabled"`
}

// FlavorProfile is what a flavor means to a provider.
type FlavorProfile struct {
	ID string `json:"id"`
	FlavorProfileSettings
}

// FlavorProfileSettings can be changed.
type FlavorProfileSettings struct {
	Name     string         `json:"name"`
	Provider model.Provider `json:"provider_name"`
	Data     string         `json:"flavor_data"` // a JSON object
}

// Zone offers a profile to users, who name it as a load balancer's availability zone.
type Zone struct {
	Name      string `json:"name"`
	ProfileID string `json:"availability_zone_profile_id"`
	ZoneSettings
}

// ZoneSettings can be changed.
type ZoneSettings struct {
	Description string `json:"description"`
	Enabled     bool   `json:"enabled"`
}

// ZoneProfile is what an availability zone means to a provider.
type ZoneProfile struct {
	ID string `json:"id"`
	ZoneProfileSettings
}

// ZoneProfileSettings can be changed.
type ZoneProfileSettings struct {
	Name     string         `json:"name"`
	Provider model.Provider `json:"provider_name"`
	Data     string         `json:"availability_zone_data"` // a JSON object
}

// Quota is a project's own limits. A kind without one has the default, and -1 is no limit.
type Quota struct {
	ProjectID string       `json:"project_id"`
	Limits    map[Kind]int `json:"limits"`
}
