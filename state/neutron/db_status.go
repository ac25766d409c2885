package neutron

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
)

// The server's rules: a pending status gives way only to a report that says so,
// and a service that has gone takes the reports of its connections with it.
const (
	unlessPending = ` SET status = ? WHERE id = ? AND (? OR status NOT IN ('PENDING_CREATE', 'PENDING_UPDATE', 'PENDING_DELETE'))`

	serviceUpdate    = `UPDATE vpnservices` + unlessPending
	connectionUpdate = `UPDATE ipsec_site_connections` + unlessPending + ` AND EXISTS (SELECT 1 FROM vpnservices WHERE id = ?)`
)

func (d *database) updateStatus(ctx context.Context, reports []serviceReport) error {
	return d.transact(ctx, false, func(tx *sql.Tx) error {
		err := writeStatus(ctx, tx, reports)
		if errno := errnoOf(err); errno == errnoTableDenied || errno == errnoColumnDenied {
			return fmt.Errorf("to write status, the account needs the grant UPDATE (status) on vpnservices and ipsec_site_connections: %w", err)
		}
		return err
	})
}

func writeStatus(ctx context.Context, tx *sql.Tx, reports []serviceReport) error {
	for _, svc := range reports {
		if _, err := tx.ExecContext(ctx, serviceUpdate, svc.Status, svc.ID, svc.EndsPending); err != nil {
			return err
		}
		for _, id := range slices.Sorted(maps.Keys(svc.Connections)) {
			conn := svc.Connections[id]
			if _, err := tx.ExecContext(ctx, connectionUpdate, conn.Status, id, conn.EndsPending, svc.ID); err != nil {
				return err
			}
		}
	}
	return nil
}
