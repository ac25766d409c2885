package neutron

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/plumbline/plumbline/state/model"
)

// SwitchTable reads the networks' metadata switches from Neutron's database.
type SwitchTable struct{ db *database }

// OpenSwitchTable does not connect yet.
func OpenSwitchTable(d Database) (*SwitchTable, error) {
	db, err := openDatabase(Settings{Database: d})
	if err != nil {
		return nil, err
	}
	return &SwitchTable{db}, nil
}

// Close ends the connections.
func (t *SwitchTable) Close() { _ = t.db.Close() }

// Each gives a network's switch as a tag, in as many rows as it has.
const (
	attributeQuery = `
SELECT n.id, COALESCE(n.name, ''), COALESCE(n.project_id, ''),
       CASE WHEN m.metadata_enabled THEN 'metadata_enabled=true' WHEN NOT m.metadata_enabled THEN 'metadata_enabled=false' ELSE '' END
FROM networks n LEFT JOIN networkmetadata m ON m.network_id = n.id
WHERE ? IN ('', n.id) ORDER BY n.id`

	tagQuery = `
SELECT n.id, COALESCE(n.name, ''), COALESCE(n.project_id, ''), COALESCE(t.tag, '')
FROM networks n LEFT JOIN tags t ON t.standard_attr_id = n.standard_attr_id AND LOWER(t.tag) LIKE 'metadata_enabled=%'
WHERE ? IN ('', n.id) ORDER BY n.id`
)

// Switches lists all networks, or only the one with the id. Tags count only
// where the server says that it has no table networkmetadata.
func (t *SwitchTable) Switches(ctx context.Context, id string) (all []model.Network, err error) {
	err = t.db.transact(ctx, true, func(tx *sql.Tx) (err error) {
		if all, err = readSwitches(ctx, tx, attributeQuery, id, model.ExtendedNeutron); errnoOf(err) == errnoNoSuchTable {
			all, err = readSwitches(ctx, tx, tagQuery, id, model.StockNeutron)
		}
		if err != nil {
			return fmt.Errorf("read the networks: %w", err)
		}
		return nil
	})
	return all, err
}

func readSwitches(ctx context.Context, tx *sql.Tx, query, id string, manager model.Manager) (all []model.Network, err error) {
	n, tag, tags := model.Network{Manager: manager}, "", []string{}
	err = eachRow(ctx, tx, query, []any{id}, []any{&n.ID, &n.Name, &n.Project, &tag}, func() {
		if len(all) == 0 || all[len(all)-1].ID != n.ID {
			all, tags = append(all, n), nil
		}
		tags = append(tags, tag)
		last := &all[len(all)-1]
		last.Attribute, last.Contradicted = model.TaggedSwitch(tags)
	})
	return all, err
}
