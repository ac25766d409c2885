package octavia

import (
	"cmp"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// demand is what a new amphora asks of its host.
type demand struct {
	zone string // empty: any
	// barred hosts are out of the question.
	barred []string
	// peer has the other of a pair, and is the last resort.
	peer string
	// avoided hosts are taken only before that.
	avoided []string
	// orderly means that what is to move works, and so is not risked on a host where a move has failed.
	orderly bool
}

// rank is lower for a better host.
func (d demand) rank(h condition) (rank int) {
	if h.Liveness == model.Stopped {
		rank += 16
	}
	if h.Name == d.peer {
		rank += 8
	}
	if slices.Contains(d.avoided, h.Name) {
		rank += 4
	}
	if time.Since(h.balked) < shunFor {
		rank += 2
	}
	if !h.punctual {
		rank++
	}
	return rank
}

// candidates lists the hosts that meet a demand best. If those are all late or restarting it lists
// none and says to wait, since they will soon have called or be dead.
func (l *leader) candidates(d demand) (names []string, wait bool) {
	hosts := slices.DeleteFunc(l.roster.conditions(), func(h condition) bool {
		return h.absence() != "" || h.Drained || d.zone != "" && h.Zone != d.zone || slices.Contains(d.barred, h.Name) || d.orderly && h.spoiled != ""
	})
	slices.SortStableFunc(hosts, func(a, b condition) int { return d.rank(a) - d.rank(b) })
	for _, h := range hosts {
		if h.punctual && d.rank(h) == d.rank(hosts[0]) {
			names = append(names, h.Name)
		}
	}
	return names, len(names) == 0 && len(hosts) > 0
}

// leastLoaded picks one of the candidates. It fails with errOvertaken if they
// have all been drained or removed since the roster was read.
func leastLoaded(tx *store.Tx, candidates []string) (string, error) {
	hosts, err := tx.Hosts().List()
	if err != nil {
		return "", err
	}
	hosts = slices.DeleteFunc(hosts, func(h record.Host) bool { return h.Drained || !slices.Contains(candidates, h.Name) })
	if len(hosts) == 0 {
		return "", errOvertaken
	} else if len(hosts) == 1 {
		return hosts[0].Name, nil
	}
	load, err := tx.Load()
	return slices.MinFunc(hosts, func(a, b record.Host) int { return cmp.Compare(load[a.Name], load[b.Name]) }).Name, err
}

// recruit returns an amphora for a role on one of the candidates: a spare if any has one ready.
func recruit(tx *store.Tx, role model.Role, candidates []string) (a record.Amphora, err error) {
	spares, err := tx.AmphoraeOf("")
	if err != nil {
		return a, err
	}
	ready := map[string]record.Amphora{}
	var stocked []string
	for _, spare := range spares {
		if role != record.RoleWriter && spare.Status == record.AmphoraReady && slices.Contains(candidates, spare.Host) {
			ready[spare.Host], stocked = spare, append(stocked, spare.Host)
		}
	}
	if len(stocked) > 0 {
		candidates = stocked
	}
	host, err := leastLoaded(tx, candidates)
	a = cmp.Or(ready[host], record.NewAmphora(host))
	a.Role = role
	a.Become(record.AmphoraBooting)
	return a, err
}
