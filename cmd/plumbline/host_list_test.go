package main

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

func TestListCountsRetiredAmphoraeUnlessTheirHostIsDead(t *testing.T) {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	want := map[model.Liveness]int{model.Alive: 2, model.Stopped: 2, model.Silent: 2, model.Dead: 1}
	var hosts []listedHost
	err = s.Update(t.Context(), func(tx *store.Tx) (err error) {
		for liveness := range want {
			name := string(liveness)
			err = errors.Join(err, tx.Enrol(name, ""), tx.SetLiveness(name, liveness))
			for _, status := range []record.AmphoraStatus{record.AmphoraAllocated, record.AmphoraPendingDelete, record.AmphoraDeleted} {
				a := record.NewAmphora(name)
				a.Become(status)
				err = errors.Join(err, tx.PutAmphora(a))
			}
		}
		if err == nil {
			hosts, err = listHosts(tx)
		}
		return err
	})
	if err != nil || len(hosts) != len(want) {
		t.Fatalf("listed %v: %v", hosts, err)
	}
	for _, h := range hosts {
		if h.Amphorae != want[h.Liveness] {
			t.Errorf("the host that is %s has %d amphorae, want %d", h.Liveness, h.Amphorae, want[h.Liveness])
		}
	}
}
