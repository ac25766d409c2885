// Package tenant says what the load balancer API needs of the world that its
// users live in: who is calling, their networks, and their secrets. A cloud
// provides these, or else the file does.
package tenant

import (
	"context"

	"github.com/plumbline/plumbline/internal/secret"
)

// Authenticator tells who has sent a request, from its X-Auth-Token alone.
type Authenticator interface {
	// Authenticate fails with [ErrUnauthenticated] for a missing or bad token, and
	// with [ErrUnavailable] if it cannot tell.
	Authenticate(ctx context.Context, token secret.Secret) (Caller, error)
}

// Caller is who has sent a request. The zero value may do nothing.
type Caller struct {
	User    string
	Project string // empty if the token is not a project's
	Rights  Right
	// Token is for asking other services what the caller may see. It is empty without authentication.
	Token secret.Secret
}

// Right is a set of things that a caller may do.
type Right uint8

// The first two hold in the caller's own project, and the others in all.
const (
	Read Right = 1 << iota
	Write
	ReadAll
	ManageQuotas
	// Administer includes the others, and is needed for flavor profiles and to change flavors.
	Administer
)

func (c Caller) has(oneOf Right) bool { return c.Rights&(oneOf|Administer) != 0 }

func (c Caller) owns(project string) bool { return project != "" && project == c.Project }

// IsAdmin reports whether the caller may do everything.
func (c Caller) IsAdmin() bool { return c.has(Administer) }

// MayBrowse is for what belongs to no project: providers, flavors and the default quotas.
func (c Caller) MayBrowse() bool { return c.has(Read | ReadAll | ManageQuotas) }

// MayRead is for a project's load balancers, and all below them.
func (c Caller) MayRead(project string) bool { return c.has(ReadAll) || c.has(Read) && c.owns(project) }

// MayWrite is for a project's load balancers, and all below them.
func (c Caller) MayWrite(project string) bool { return c.IsAdmin() || c.has(Write) && c.owns(project) }

// MayReadQuota with an empty project asks about every project's.
func (c Caller) MayReadQuota(project string) bool { return c.has(ManageQuotas) || c.MayRead(project) }

// MayWriteQuota holds for every project or none.
func (c Caller) MayWriteQuota() bool { return c.has(ManageQuotas) }
