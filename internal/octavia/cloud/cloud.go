// Package cloud gives the load balancer API its callers from Keystone, its
// networks from Neutron and its secrets from Barbican, as octavia.conf says.
//
// Whatever a request names is first fetched with the caller's own token, so the
// service that owns it decides who may see it. Only then is our account used.
package cloud

import (
	"net/http"
	"regexp"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/openstack"
)

// Cloud is the three services.
type Cloud struct {
	Authenticator tenant.Authenticator // nil if the settings turn Keystone off
	Networks      tenant.Networks
	Secrets       tenant.Secrets

	clients []*openstack.Client
}

// New has contacted nothing yet, so the API can start before the others.
func New(s Settings) *Cloud {
	neutron, barbican := openstack.NewNetworking(s.neutron), openstack.NewKeyManager(s.barbican)
	c := &Cloud{
		Networks: &networks{api: neutron, rules: s.vips}, Secrets: newSecrets(barbican),
		clients: []*openstack.Client{neutron.Client, barbican.Client},
	}
	if s.Keystone {
		keystone := openstack.NewIdentity(s.keystone)
		c.Authenticator, c.clients = newTokens(keystone, s.roles, s.tokenLife), append(c.clients, keystone.Client)
	}
	return c
}

// Close ends the idle connections.
func (c *Cloud) Close() {
	for _, client := range c.clients {
		client.Close()
	}
}

// isUUID keeps a user's text from being anything but one step of a path.
var isUUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString

// unseen classifies the failure of a call that was made as a caller. It does
// not let on whether what was refused exists.
func unseen(err error, caller tenant.Caller, what string) error {
	switch status := openstack.RefusalOf(err).Status; {
	case err == nil:
		return nil
	case status == http.StatusUnauthorized && caller.Token.Reveal() != "":
		return errBadToken
	case status == http.StatusForbidden, status == http.StatusNotFound:
		return notFound(what)
	}
	return tenant.ErrUnavailable.Errorf("%w", err)
}

func notFound(what string) error { return tenant.ErrInvalid.Errorf("%s was not found", what) }
