package agent

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"

	"github.com/plumbline/plumbline/internal/wait"
)

const (
	floodSize  = 1 << 20
	floodEvery = 2 * time.Second
)

// floods notices logs that grow too fast to wait for the resync's trim. They
// lie in memory, under /run.
type floods struct {
	logs sync.Map // their paths, by scope
}

func (f *floods) follow(s engine.Scope, owned []engine.Resource) {
	var paths []string
	for _, r := range owned {
		if p, ok := r.(process.Process); ok {
			paths = append(paths, process.LogPath(s, p))
		}
	}
	if len(paths) == 0 {
		f.logs.Delete(s.Name)
	} else {
		f.logs.Store(s.Name, paths)
	}
}

func (f *floods) run(ctx context.Context, wake func(scope string)) {
	for wait.For(ctx, floodEvery) {
		for scope, paths := range f.logs.Range {
			for _, path := range paths.([]string) {
				if info, err := os.Stat(path); err == nil && info.Size() > floodSize {
					wake(scope.(string))
				}
			}
		}
	}
}
