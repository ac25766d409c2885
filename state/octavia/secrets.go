package octavia

import (
	"context"
	"maps"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/secret"
)

// readSecrets falls back on what it read last, so that a secret which has gone holds up no other change.
func (k *keeper) readSecrets(ctx context.Context) (unread, err error) {
	references, contents := k.References(), map[string]secret.Secret{}
	if len(references) > 0 {
		unread = k.errand(ctx, k.toSecrets, func(ctx context.Context) (first error) {
			for _, reference := range references {
				if content, err := k.Secrets.Read(ctx, reference); err == nil {
					contents[reference] = content
				} else if _, known := k.secrets[reference]; !known {
					return err
				} else if first == nil {
					first = err
				}
			}
			return first
		})
	}
	secrets := map[string]record.Secret{}
	for _, reference := range references {
		content, read := contents[reference]
		switch last, known := k.secrets[reference]; {
		case known && (!read || last.Holds(content)):
			secrets[reference] = last
		case !read:
			return nil, unread
		default: // This can be slow, and so is no part of the errand.
			secrets[reference] = record.OpenSecret(content)
		}
	}
	if k.ProvisioningStatus.Pending() { // Undoing the change would need the others.
		maps.Copy(k.secrets, secrets)
	} else {
		k.secrets = secrets
	}
	return unread, nil
}
