package lab

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// AwaitQuiet returns once the machine has been four fifths idle for half a second.
// It lets the kernel finish with what came before a timing, such as freeing namespaces.
func AwaitQuiet(t testing.TB) {
	t.Helper()
	const sample, limit = 500 * time.Millisecond, 5 * time.Minute
	fs, err := procfs.NewDefaultFS()
	must(t, err)
	for began := time.Now(); time.Since(began) < limit; {
		before, err := fs.Stat()
		must(t, err)
		time.Sleep(sample)
		after, err := fs.Stat()
		must(t, err)
		if after.CPUTotal.Idle-before.CPUTotal.Idle > 0.8*sample.Seconds()*float64(len(after.CPU)) {
			return
		}
	}
	t.Fatalf("the machine is still busy after %v", limit)
}
