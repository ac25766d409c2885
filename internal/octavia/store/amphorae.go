package store

import (
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/record"
)

func (tx *Tx) amphorae(where string, arguments ...any) ([]record.Amphora, error) {
	return all(tx, decoded[record.Amphora], "SELECT document FROM amphorae "+where+" ORDER BY id", arguments...)
}

// Amphorae lists them all by id, whatever their status and role.
func (tx *Tx) Amphorae() ([]record.Amphora, error) { return tx.amphorae("") }

// AmphoraeOf lists a load balancer's that are not DELETED, which may outlast it. With no id it lists the spares.
func (tx *Tx) AmphoraeOf(loadBalancer string) ([]record.Amphora, error) {
	return tx.amphorae("WHERE loadbalancer_id = ? AND status <> 'DELETED'", loadBalancer)
}

// DeletedAmphorae lists those that wait to be purged.
func (tx *Tx) DeletedAmphorae() ([]record.Amphora, error) {
	return tx.amphorae("WHERE status = 'DELETED'")
}

// Load counts, by host, the amphorae and spares that are [record.Amphora.Wanted].
func (tx *Tx) Load() (map[string]int, error) {
	type row struct {
		host  string
		count int
	}
	rows, err := all(tx, func(r *row) []any { return []any{&r.host, &r.count} },
		"SELECT host, COUNT(*) FROM amphorae WHERE status NOT IN ('PENDING_DELETE', 'DELETED') GROUP BY host")
	load := map[string]int{}
	for _, r := range rows {
		load[r.host] = r.count
	}
	return load, err
}

// AmphoraeOn lists a host's.
func (tx *Tx) AmphoraeOn(host string) ([]record.Amphora, error) {
	return tx.amphorae("WHERE host = ?", host)
}

// Amphora fails with [ErrNotFound] if there is none.
func (tx *Tx) Amphora(id string) (record.Amphora, error) {
	return first(tx.amphorae("WHERE id = ?", id))
}

// PutAmphora adds or replaces one. Only the leader may: others call [Tx.Failover].
func (tx *Tx) PutAmphora(a record.Amphora) error {
	return tx.exec("REPLACE INTO amphorae (id, loadbalancer_id, host, status, document) VALUES (?, ?, ?, ?, ?)",
		a.ID, a.LoadBalancer, a.Host, string(a.Status), document{a})
}

// PurgeAmphora removes the record.
func (tx *Tx) PurgeAmphora(id string) error { return tx.exec("DELETE FROM amphorae WHERE id = ?", id) }

// Failover begins the change that replaces some of a load balancer's amphorae, or with none named all.
func (tx *Tx) Failover(lb *record.LoadBalancer, amphorae ...string) error {
	has, err := tx.AmphoraeOf(lb.ID)
	if err != nil {
		return err
	}
	for _, a := range has {
		if a.Condemned = a.Wanted() && (len(amphorae) == 0 || slices.Contains(amphorae, a.ID)); a.Condemned {
			if err := tx.PutAmphora(a); err != nil {
				return err
			}
		}
	}
	lb.Begin()
	return tx.Put(lb)
}
