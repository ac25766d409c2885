package haproxy

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/wait"
)

// taught has the flags of a worker that awaits tables from neither a predecessor nor a peer.
const taught = 0x3

var (
	peersPattern   = regexp.MustCompile(`id=amphorae disabled=\d+ flags=0x([0-9a-f]+)`)
	entriesPattern = regexp.MustCompile(`table: pool:.* used:[1-9]`)
)

// AwaitTables returns once a reload would lose no persistence. A worker hands
// its tables on only after it was taught them itself, which takes a moment, or
// has waited ten seconds for a teacher.
func (c Client) AwaitTables(ctx context.Context) error {
	for {
		if ready, err := c.tablesReady(ctx); ready || err != nil {
			return err
		} else if !wait.For(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func (c Client) tablesReady(ctx context.Context) (bool, error) {
	// In this order, so that a teacher who ends meanwhile shows in the tables.
	processes, err := c.Processes(ctx)
	if err != nil {
		return false, err
	}
	answer, err := c.ask(ctx, statsSocket, "show peers; show table; show version") // The first two may say nothing.
	if err != nil {
		return false, err
	}
	peers := peersPattern.FindStringSubmatch(answer)
	if peers == nil {
		return true, nil
	}
	flags, err := strconv.ParseUint(peers[1], 16, 64)
	return flags&taught == taught || len(processes.OldWorkers) == 0 && !entriesPattern.MatchString(answer), err
}
