package cloud

import (
	"math"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/state/octavia"
)

// Where one of these is empty, [octavia.DefaultHousekeeping] holds.
var (
	optSpares     = config.Declare("house_keeping", "spare_amphora_pool_size", "")
	optExpiry     = config.Declare("house_keeping", "amphora_expiry_age", "")
	optPurgeEvery = config.Declare("house_keeping", "cleanup_interval", "")
)

func housekeepingOptions() []config.Option {
	return []config.Option{optSpares, optExpiry, optPurgeEvery}
}

const mostSpares = 1000

func (r *reader) housekeeping() octavia.Housekeeping {
	h := octavia.DefaultHousekeeping()
	h.Spares = r.optionalNumber(optSpares, 0, mostSpares)
	if r.text(optExpiry) != "" {
		h.Expiry = time.Duration(r.optionalNumber(optExpiry, 0, math.MaxInt32)) * time.Second
	}
	if r.text(optPurgeEvery) != "" {
		h.Every = time.Duration(r.optionalNumber(optPurgeEvery, 1, math.MaxInt32)) * time.Second
	}
	return h
}
