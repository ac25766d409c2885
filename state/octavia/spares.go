package octavia

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// spares keeps the pool of amphorae that wait for a load balancer.
type spares struct {
	*leader
	listed []string // those that hosts were last told to have
	taken  bool     // some of them are a load balancer's now
}

func (s *spares) run(ctx context.Context) {
	for {
		pause := s.Housekeeping.Every
		if changed, err := s.step(ctx); err != nil {
			pause = retryEvery
		} else if changed {
			continue
		} else if s.taken {
			pause = soon
		}
		select {
		case <-ctx.Done():
			return
		case <-s.pool:
		case <-time.After(pause):
		}
	}
}

// list tells the hosts of their spares, and returns the pool. One that a load
// balancer has taken stays listed while it boots, so that its namespace is there to take over.
func (s *spares) list(ctx context.Context) (pool []record.Amphora, err error) {
	var taken []record.Amphora
	err = s.Store.View(ctx, func(tx *store.Tx) (err error) {
		if pool, err = tx.AmphoraeOf(""); err != nil {
			return err
		}
		for _, id := range s.listed {
			if slices.ContainsFunc(pool, func(a record.Amphora) bool { return a.ID == id }) {
				continue
			} else if a, err := tx.Amphora(id); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			} else if a.Status == record.AmphoraBooting {
				taken = append(taken, a)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	byHost := map[string][]string{}
	s.listed, s.taken = nil, len(taken) > 0
	for _, a := range slices.Concat(pool, taken) {
		if a.Wanted() {
			byHost[a.Host], s.listed = append(byHost[a.Host], a.ID), append(s.listed, a.ID)
		}
	}
	s.roster.assignSpares(byHost)
	return pool, nil
}

func (s *spares) step(ctx context.Context) (changed bool, err error) {
	pool, err := s.list(ctx)
	if err != nil {
		return false, err
	}
	candidates, _ := s.candidates(demand{})
	if slices.ContainsFunc(s.roster.conditions(), func(h condition) bool { return h.Liveness == model.Alive && !h.punctual }) {
		candidates = nil // There is no hurry, and the first host to find a new leader must not get them all.
	}
	if revised, lacking := s.review(pool); len(revised) == 0 && (lacking == 0 || len(candidates) == 0) {
		return false, nil
	}
	return true, s.Store.Update(ctx, func(tx *store.Tx) error {
		pool, err := tx.AmphoraeOf("") // A keeper may have taken one meanwhile.
		if err != nil {
			return err
		}
		revised, lacking := s.review(pool)
		for _, a := range revised {
			if err := tx.PutAmphora(a); err != nil {
				return err
			}
		}
		for ; lacking > 0 && len(candidates) > 0; lacking-- {
			if host, err := leastLoaded(tx, candidates); err != nil {
				return err
			} else if err := tx.PutAmphora(record.NewAmphora(host)); err != nil {
				return err
			}
		}
		return nil
	})
}

// review returns the spares whose status is to change, and how many more the pool needs.
// One in ERROR keeps its place, so that a faulty host is not given one after another.
func (s *spares) review(pool []record.Amphora) (revised []record.Amphora, lacking int) {
	lacking = s.Housekeeping.Spares
	for _, before := range pool {
		a, seen := before, s.roster.spareSighting(before.Host, before.ID)
		switch {
		case !a.Wanted():
			if seen.removed() || seen.action == remove && seen.gone {
				a.Become(record.AmphoraDeleted)
			}
		case seen.lost():
			a.Retire(seen.absence())
		case seen.Drained:
			a.Retire("its host is drained")
		case lacking == 0:
			a.Retire("the pool is full")
		case seen.Revision > 0 && seen.Problem != "":
			a.Become(record.AmphoraError)
		case seen.Revision > 0:
			a.Become(record.AmphoraReady)
		}
		if a.Wanted() {
			lacking--
		}
		if a != before {
			revised = append(revised, a)
		}
	}
	return revised, lacking
}
