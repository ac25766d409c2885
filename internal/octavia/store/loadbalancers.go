package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
)

// batch is how many rows one statement names.
const batch = 500

// Entry is a load balancer, and what its controller has noted about it.
type Entry struct {
	*record.LoadBalancer
	Remarks
	// Tick is the store's clock at the last [Tx.Put].
	Tick int64
}

// Remarks are for operators and for the controller. The API does not show them.
type Remarks struct {
	// Changed is when the last change was accepted.
	Changed time.Time `json:"changed"`
	// Failure is why the last failed change did, for as long as anything is in ERROR.
	Failure string `json:"failure,omitempty"`
	// Obstacle is what keeps the load balancer from being as it is stored, now.
	Obstacle string `json:"obstacle,omitempty"`
	// Counted is what the listeners' totals already include.
	Counted record.Counted `json:"counted,omitempty"`
}

const (
	selectTrees   = "SELECT tree FROM loadbalancers"
	selectEntries = "SELECT tree, remarks, tick FROM loadbalancers"
)

func entryColumns(e *Entry) []any {
	return []any{document{&e.LoadBalancer}, document{&e.Remarks}, &e.Tick}
}

// LoadBalancer fails with [ErrNotFound] if there is none.
func (tx *Tx) LoadBalancer(id string) (*record.LoadBalancer, error) {
	return first(all(tx, decoded[*record.LoadBalancer], selectTrees+" WHERE id = ?", id))
}

// Holder finds the tree that has an object of any kind, or fails with [ErrNotFound].
func (tx *Tx) Holder(objectID string) (*record.LoadBalancer, error) {
	return first(all(tx, decoded[*record.LoadBalancer], selectTrees+" WHERE id = (SELECT loadbalancer_id FROM objects WHERE objects.id = ?)", objectID))
}

// LoadBalancers lists a project's by id, or with no project all.
func (tx *Tx) LoadBalancers(project string) ([]*record.LoadBalancer, error) {
	if project == "" {
		return all(tx, decoded[*record.LoadBalancer], selectTrees+" ORDER BY id")
	}
	return all(tx, decoded[*record.LoadBalancer], selectTrees+" WHERE project_id = ? ORDER BY id", project)
}

// Count says how many objects of a kind a project has, whatever their status.
func (tx *Tx) Count(project string, kind record.Kind) (int, error) {
	return first(all(tx, plain[int], "SELECT COUNT(*) FROM objects WHERE project_id = ? AND kind = ?", project, string(kind)))
}

// Entry fails with [ErrNotFound] if there is none.
func (tx *Tx) Entry(id string) (Entry, error) {
	return first(all(tx, entryColumns, selectEntries+" WHERE id = ?", id))
}

// Entries lists them all, by id. Of one that cannot be decoded it has only the
// id and the project, in ERROR and with the cause as its obstacle.
func (tx *Tx) Entries() ([]Entry, error) {
	type row struct {
		id, project   string
		tree, remarks []byte
		tick          int64
	}
	rows, err := all(tx, func(r *row) []any { return []any{&r.id, &r.project, &r.tree, &r.remarks, &r.tick} },
		"SELECT id, project_id, tree, remarks, tick FROM loadbalancers ORDER BY id")
	return lists.Map(rows, func(r row) Entry {
		e := Entry{LoadBalancer: &record.LoadBalancer{}, Tick: r.tick}
		if err := cmp.Or(json.Unmarshal(r.tree, e.LoadBalancer), json.Unmarshal(r.remarks, &e.Remarks)); err != nil {
			e.LoadBalancer = &record.LoadBalancer{ProjectID: r.project}
			e.ID, e.ProvisioningStatus, e.Obstacle = r.id, record.Error, "its record in the store is damaged: "+err.Error()
		}
		return e
	}), err
}

// Clock advances with every write.
func (tx *Tx) Clock() (int64, error) { return first(all(tx, plain[int64], "SELECT ticks FROM clock")) }

// Ticks has the [Entry.Tick] of every load balancer, by id, and 0 for a deleted one whose amphorae linger.
func (tx *Tx) Ticks() (map[string]int64, error) {
	type row struct {
		id   string
		tick int64
	}
	rows, err := all(tx, func(r *row) []any { return []any{&r.id, &r.tick} }, `SELECT id, tick FROM loadbalancers
		UNION ALL SELECT loadbalancer_id, 0 FROM amphorae WHERE status = 'PENDING_DELETE' AND loadbalancer_id <> ''`)
	ticks := make(map[string]int64, len(rows))
	for _, r := range rows {
		ticks[r.id] = max(ticks[r.id], r.tick)
	}
	return ticks, err
}

// Put stores a new or changed tree, for the controller to act on.
func (tx *Tx) Put(lb *record.LoadBalancer) error {
	remarks, err := first(all(tx, decoded[Remarks], "SELECT remarks FROM loadbalancers WHERE id = ?", lb.ID))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	tick, err := tx.Clock()
	if err != nil {
		return err
	}
	remarks.Changed, remarks.Obstacle, tx.news = time.Now().UTC(), "", true
	return tx.PutEntry(Entry{LoadBalancer: lb, Remarks: remarks, Tick: tick})
}

// PutEntry stores what the controller has made of an entry that this transaction has read.
func (tx *Tx) PutEntry(e Entry) error {
	err := tx.exec("REPLACE INTO loadbalancers (id, project_id, tick, tree, remarks) VALUES (?, ?, ?, ?, ?)",
		e.ID, e.ProjectID, e.Tick, document{e.LoadBalancer}, document{e.Remarks})
	if err != nil {
		return err
	}
	return tx.index(e.LoadBalancer)
}

// index brings the table objects in line with a tree.
func (tx *Tx) index(lb *record.LoadBalancer) error {
	indexed, err := all(tx, plain[string], "SELECT id FROM objects WHERE loadbalancer_id = ?", lb.ID)
	if err != nil {
		return err
	}
	missing := map[string]record.Kind{}
	for kind, object := range lb.Objects() {
		missing[object.ID] = kind
	}
	var obsolete, rows []any
	for _, id := range indexed {
		if missing[id] == "" {
			obsolete = append(obsolete, id)
		}
		delete(missing, id)
	}
	for id, kind := range missing {
		rows = append(rows, id, string(kind), lb.ID, lb.ProjectID)
	}
	for ids := range slices.Chunk(obsolete, batch) {
		if err := tx.exec("DELETE FROM objects WHERE id IN (?"+strings.Repeat(", ?", len(ids)-1)+")", ids...); err != nil {
			return err
		}
	}
	for values := range slices.Chunk(rows, 4*batch) {
		const insert, row = "INSERT INTO objects (id, kind, loadbalancer_id, project_id) VALUES ", "(?, ?, ?, ?)"
		if err := tx.exec(insert+row+strings.Repeat(", "+row, len(values)/4-1), values...); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a load balancer and all below it.
func (tx *Tx) Delete(id string) error {
	if err := tx.exec("DELETE FROM objects WHERE loadbalancer_id = ?", id); err != nil {
		return err
	}
	tx.news = true
	return tx.exec("DELETE FROM loadbalancers WHERE id = ?", id)
}
