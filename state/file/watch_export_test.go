package file

import (
	"context"
	"os"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// WatchPolling is [Watch] for a file or directory, with another period of polling.
func WatchPolling(ctx context.Context, path string, every time.Duration, reload <-chan os.Signal, deliver func(model.Reading)) error {
	return (&watch{path: path, pollEvery: every, deliver: deliver}).run(ctx, reload)
}
