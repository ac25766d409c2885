package libreswan

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// StockStatus implements [ike.Backend]. The stock agent's conns are named ID, or
// with several prefixes ID/1x2.
func (Backend) StockStatus(ctx context.Context, dir string) (model.VPNStatus, error) {
	v := &session{ctx: ctx, dir: filepath.Join(dir, "var", "run", "pluto")}
	l, err := v.list()
	if err != nil {
		conn, dialErr := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(v.dir, socketName))
		if ike.NobodyListens(dialErr) {
			return model.VPNStatus{Status: model.Down}, nil
		} else if dialErr == nil {
			_ = conn.Close()
		}
		return model.VPNStatus{}, fmt.Errorf("the stock agent's pluto in %s does not answer: %w", dir, err)
	}
	status := model.VPNStatus{Status: model.Active, Connections: map[string]model.ConnectionStatus{}}
	for _, st := range l.states {
		if id, _, _ := strings.Cut(st.conn, "/"); st.isChild() {
			status.Connections[id] = model.ConnectionStatus{Status: model.Active}
		}
	}
	return status, nil
}
