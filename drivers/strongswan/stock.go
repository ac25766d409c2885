package strongswan

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// The stock agent's charon has no VICI, only stroke: a C struct that begins with
// its length and its type. All zeroes after that ask about every connection.
const (
	strokeLength = 2048 // more than the struct, which is all that charon checks
	strokeStatus = 8
)

var installedChild = regexp.MustCompile(`^\s*(\S+)\{\d+\}:\s+INSTALLED,`)

// StockStatus implements [ike.Backend].
func (Backend) StockStatus(ctx context.Context, dir string) (model.VPNStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "var", "run", "charon.ctl"))
	if ike.NobodyListens(err) {
		return model.VPNStatus{Status: model.Down}, nil
	} else if err != nil {
		return model.VPNStatus{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := make([]byte, strokeLength)
	binary.NativeEndian.PutUint16(request, strokeLength)
	binary.NativeEndian.PutUint32(request[4:], strokeStatus)
	if _, err := conn.Write(request); err != nil {
		return model.VPNStatus{}, err
	}
	status := model.VPNStatus{Status: model.Active, Connections: map[string]model.ConnectionStatus{}}
	lines, answered := bufio.NewScanner(conn), false
	for lines.Scan() {
		if answered = true; installedChild.MatchString(lines.Text()) {
			status.Connections[installedChild.FindStringSubmatch(lines.Text())[1]] = model.ConnectionStatus{Status: model.Active}
		}
	}
	if lines.Err() != nil || !answered {
		return model.VPNStatus{}, fmt.Errorf("the stock agent's charon in %s does not answer", dir)
	}
	return status, nil
}
