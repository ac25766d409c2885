package proxy

import (
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"
)

// tellEvery keeps a guest from filling the log, which lies in memory.
const tellEvery = 5 * time.Second

// journal is the proxy's log and counters.
type journal struct {
	log *slog.Logger

	mu        sync.Mutex
	told      map[string]time.Time // by message
	responses map[int]uint64
	novaError string
}

func newJournal(log *slog.Logger) *journal {
	return &journal{log: log, told: map[string]time.Time{}, responses: map[int]uint64{}}
}

// tell logs a constant message, unless it has just done so.
func (j *journal) tell(message string, details ...any) {
	j.mu.Lock()
	due := time.Since(j.told[message]) >= tellEvery
	if due {
		j.told[message] = time.Now()
	}
	j.mu.Unlock()
	if due {
		j.log.Warn(message, details...)
	}
}

// Write takes the lines of net/http.
func (j *journal) Write(line []byte) (int, error) {
	j.tell("a connection failed", "error", strings.TrimSpace(string(line)))
	return len(line), nil
}

func (j *journal) count(code int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.responses[code]++
}

// nova notes why Nova has failed a request, or with "" that it has not.
func (j *journal) nova(failure string) {
	j.mu.Lock()
	j.novaError = failure
	j.mu.Unlock()
	if failure != "" {
		j.tell("a request to Nova failed", "error", failure)
	}
}

func (j *journal) report(r Report) Report {
	j.mu.Lock()
	defer j.mu.Unlock()
	r.Responses, r.NovaError = maps.Clone(j.responses), j.novaError
	return r
}
