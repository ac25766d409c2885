package serve

import "github.com/plumbline/plumbline/internal/octavia/hostapi"

// IdentityFile holds the [Identity] of a host that has joined.
const IdentityFile = "/var/lib/plumbline/api/identity"

// Identity spells out what a host stores, so that a change to the host's own type fails a test.
type Identity struct {
	Held struct {
		Token       string      `json:"token_digest"`
		Pin         hostapi.Pin `json:"ca_pin"`
		Key         string      `json:"key"`
		Certificate string      `json:"certificate"`
	} `json:"held"`
}
