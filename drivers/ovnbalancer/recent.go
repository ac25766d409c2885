package ovnbalancer

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// recentFor is how long one pass's reading of a neighbour's row serves the others.
const recentFor = 2 * time.Second

// recent keeps the load balancers on one switch from each reading the rows of
// all the others. It holds only facts: which rows exist is always read afresh,
// and so is what a plan compares.
type recent[R interface {
	ovsdb.Row
	id() string
}] struct {
	mu     sync.Mutex
	byUUID map[string]sighting[R]
	swept  time.Time
}

type sighting[R any] struct {
	row *R // nil for a change
	at  time.Time
}

// read returns the rows that have these UUIDs, as far as they exist.
func (c *recent[R]) read(ctx context.Context, db *ovsdb.Client, uuids []string) (rows []R, err error) {
	var missing []string
	began := time.Now()
	c.mu.Lock()
	for _, uuid := range uuids {
		if s := c.byUUID[uuid]; s.row != nil && began.Sub(s.at) < recentFor {
			rows = append(rows, *s.row)
		} else {
			missing = append(missing, uuid)
		}
	}
	c.mu.Unlock()

	var fresh []R
	if err := db.Transact(ctx, ovsdb.SelectEach(&fresh, missing)...); err != nil {
		return nil, err
	}
	for _, row := range fresh {
		c.note(row.id(), sighting[R]{&row, began})
	}
	return append(rows, fresh...), nil
}

// changed drops a row, and keeps out any reading of it that is under way.
func (c *recent[R]) changed(uuid string) { c.note(uuid, sighting[R]{at: time.Now()}) }

func (c *recent[R]) note(uuid string, s sighting[R]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byUUID == nil {
		c.byUUID = map[string]sighting[R]{}
	} else if time.Since(c.swept) > recentFor {
		maps.DeleteFunc(c.byUUID, func(_ string, old sighting[R]) bool { return time.Since(old.at) > recentFor })
		c.swept = time.Now()
	}
	if s.at.After(c.byUUID[uuid].at) {
		c.byUUID[uuid] = s
	}
}

// neighbours is the rows that are read by the switchful.
type neighbours struct {
	ports  recent[portRow]
	rivals recent[rivalRow]
}
