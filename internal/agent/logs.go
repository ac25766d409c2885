package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Log returns the recent IKE log of a VPN's gateway, or the output of the metadata
// proxy or of one of a scope's processes. A wrong name is answered with the right ones.
func (a *Agent) Log(scope, processName string) ([]byte, error) {
	scopes, err := rundir.Scopes(a.instance)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(scopes, scope):
		return nil, fmt.Errorf("instance %s runs no %s here; it has %s", a.instance, scope, someOf(scopes))
	case scope == model.MetadataProxyScope:
		return metadata.Log(a.instance)
	case strings.HasPrefix(scope, model.VPNScope("")):
		return a.ike.Log(a.scope(scope))
	}
	files, err := rundir.List(filepath.Dir(process.LogPath(a.scope(scope), process.Process{})))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		if name, isLog := strings.CutSuffix(file, ".log"); isLog {
			names = append(names, name)
		}
	}
	if !slices.Contains(names, processName) {
		return nil, fmt.Errorf("name one of the processes of %s after it; it has %s", scope, someOf(names))
	}
	return process.ReadLog(a.scope(scope), process.Process{Name: processName})
}

// someOf lists as many names as an error has room for.
func someOf(names []string) string {
	const most = 8
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
