package api

import (
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
)

// use is an object's reference to a secret.
type use struct{ object, reference string }

func referencesIn(lb *record.LoadBalancer) map[use]bool {
	uses := map[use]bool{}
	for node := range record.Walk(lb) {
		for _, reference := range record.ReferencesOf(node) {
			uses[use{node.Head().ID, reference}] = true
		}
	}
	return uses
}

// judge decides whether an edited tree may be stored, and returns the secrets of
// what was edited. known has the references that it had before. Other services are asked
// last, and so judge must not be called in a transaction.
func (c *call) judge(lb *record.LoadBalancer, known map[use]bool) (map[string]record.Secret, error) {
	if err := violated(lb.Validate(nil)); err != nil {
		return nil, err
	} else if err := c.Store.View(c.ctx, func(tx *store.Tx) error { return c.checkQuota(tx, lb) }); err != nil {
		return nil, err
	} else if err := c.admitSubnets(lb); err != nil {
		return nil, err
	}
	secrets, err := c.admitSecrets(lb, known)
	if err != nil || len(secrets) == 0 {
		return nil, err
	}
	return secrets, violated(lb.Validate(secrets))
}

// admitSubnets sees that the caller may use those of the new members.
func (c *call) admitSubnets(lb *record.LoadBalancer) error {
	subnets := map[string]bool{}
	for node := range record.Walk(lb) {
		if m, is := node.(*record.Member); is && m.ProvisioningStatus == record.PendingCreate && m.SubnetID != "" {
			subnets[string(m.SubnetID)] = true
		}
	}
	for _, id := range sortedKeys(subnets) {
		if _, err := c.Networks.Subnet(c.ctx, c.caller, id); err != nil {
			return err
		}
	}
	return nil
}

// admitSecrets reads as the caller each one that is new to any object.
func (c *call) admitSecrets(lb *record.LoadBalancer, known map[use]bool) (map[string]record.Secret, error) {
	isNew := map[string]bool{}
	for node := range record.Walk(lb) {
		if head := node.Head(); head.ProvisioningStatus == record.PendingCreate || head.ProvisioningStatus == record.PendingUpdate {
			for _, reference := range record.ReferencesOf(node) {
				isNew[reference] = isNew[reference] || !known[use{head.ID, reference}]
			}
		}
	}
	secrets := map[string]record.Secret{}
	for _, reference := range sortedKeys(isNew) {
		var content secret.Secret
		var err error
		if isNew[reference] {
			content, err = c.Secrets.Admit(c.ctx, c.caller, reference)
		} else {
			content, err = c.Secrets.Read(c.ctx, reference)
		}
		if err == nil {
			// A PKCS#12 file can be made to take any time, and cannot be interrupted. So a project gets one core for that.
			err = c.openings.take(c.ctx, lb.ProjectID, func() { secrets[reference] = record.OpenSecret(content) })
		}
		if err != nil {
			return nil, err
		}
	}
	return secrets, nil
}
