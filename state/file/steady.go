package file

import (
	"context"
	"os"

	"github.com/plumbline/plumbline/state/model"
)

// Steady begins with an intent that was loaded from the path, and then follows only
// the readings that are valid and confirmed. A faulty edit is thus a mere complaint,
// and holds up nothing that comes from elsewhere.
func (s Source) Steady(first model.Intent) model.Source { return steady{s, first} }

type steady struct {
	Source
	first model.Intent
}

func (s steady) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	last := model.Reading{Intent: s.first, Confirmed: s.ReadOnce()}
	if deliver(last); last.Confirmed {
		return nil
	}
	return s.Source.Watch(ctx, reload, func(r model.Reading) {
		if r.Err == nil && !r.Confirmed {
			return
		} else if last.Complaint = r.Err; r.Err == nil {
			last = r
		}
		deliver(last)
	})
}
