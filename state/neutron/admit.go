package neutron

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// candidate is a connection that is sound in itself.
type candidate struct {
	model.Connection
	seniority int
}

// seniorityOf settles clashes, so that a newcomer never displaces a connection
// that is in use. Reporting the loser as ERROR keeps it the loser; where
// nothing is reported, having been admitted keeps the winner.
func seniorityOf(record connection, enabled bool) int {
	if !enabled {
		return -3
	}
	seniority := 2 * slices.Index([]string{string(model.Error), pendingCreate, string(model.Down), string(model.Active)}, record.Status)
	if record.admitted {
		seniority++
	}
	return seniority
}

// addServices gives a gateway the connections of its router's services. The
// server checks hardly any combination, so here one that cannot be built is
// refused, and one that is disabled too is left out.
func addServices(vpn *model.VPN, services []service, lenient bool) {
	var labels []string
	var candidates []candidate
	for _, s := range services {
		if s.Name != "" {
			labels = append(labels, s.Name)
		}
		for _, record := range s.Connections {
			conn, err := connectionOf(record, vpn.InRouter())
			conn.AdminStateUp, conn.Lenient = record.AdminStateUp && s.AdminStateUp, lenient
			if err = cmp.Or(err, fits(*vpn, conn)); err != nil {
				refuse(vpn, conn, err)
			} else {
				candidates = append(candidates, candidate{conn, seniorityOf(record, conn.AdminStateUp)})
			}
		}
	}
	slices.Sort(labels)
	vpn.Label = strings.Join(labels, ", ")

	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Name, b.Name) })
	admit(vpn, candidates)
	slices.SortFunc(vpn.Barred, func(a, b model.Pair) int { return cmp.Or(a.Local.Compare(b.Local), a.Peer.Compare(b.Peer)) })
	slices.SortFunc(vpn.Refused, func(a, b model.Refusal) int { return cmp.Compare(a.Name, b.Name) })
}

// admit refuses the most junior of the candidates that clash, until none does.
// The rest share their terms anew each time, so a refused one leaves no trace.
func admit(vpn *model.VPN, candidates []candidate) {
	seniority := map[string]int{}
	for _, c := range candidates {
		seniority[c.Name] = c.seniority
	}
	for {
		vpn.Connections = sharingIKE(candidates)
		trial := *vpn // Of two that clash, validation blames the later.
		trial.Connections = slices.Clone(vpn.Connections)
		slices.SortStableFunc(trial.Connections, func(a, b model.Connection) int { return cmp.Compare(seniority[b.Name], seniority[a.Name]) })
		faults := faultsOf(trial)
		if len(faults) == 0 {
			return
		}
		junior := math.MaxInt
		for name := range faults {
			junior = min(junior, seniority[name])
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
			loses := faults[c.Name] != nil && c.seniority == junior
			if loses {
				refuse(vpn, c.Connection, faults[c.Name])
			}
			return loses
		})
	}
}

func fits(vpn model.VPN, conn model.Connection) error {
	vpn.Connections = []model.Connection{conn}
	return faultsOf(vpn)[conn.Name]
}

func refuse(vpn *model.VPN, conn model.Connection, why error) {
	if vpn.InRouter() { // It would send that traffic out like any other.
		vpn.Barred = append(vpn.Barred, conn.SoundPairs()...)
	}
	if conn.AdminStateUp {
		vpn.Refused = append(vpn.Refused, model.Refusal{Name: conn.Name, Label: conn.Label, Peer: conn.Peer.String(), Reason: why.Error()})
	}
}

// sharingIKE gives the connections that share an IKE SA the same terms for it:
// any of their algorithms, the shortest lifetime and the most eager DPD.
func sharingIKE(candidates []candidate) []model.Connection {
	conns := make([]model.Connection, len(candidates))
	for i, c := range candidates {
		conns[i] = c.Connection
		first := true
		for _, other := range candidates {
			if !other.AdminStateUp || !other.SamePeer(c.Connection) || !other.PSK.Equal(c.PSK) || other.IKE.Aggressive != c.IKE.Aggressive {
				continue
			}
			ike, dpd := &conns[i].IKE, &conns[i].DPD
			if first {
				*ike, first = other.IKE, false
			}
			ike.Ciphers, ike.Hashes, ike.Groups = union(ike.Ciphers, other.IKE.Ciphers), union(ike.Hashes, other.IKE.Hashes), union(ike.Groups, other.IKE.Groups)
			ike.Lifetime = min(ike.Lifetime, other.IKE.Lifetime)
			if other.DPD.Action == model.DPDDisabled {
				continue
			} else if dpd.Action == model.DPDDisabled {
				*dpd = model.DPD{Action: model.DPDClear, Interval: other.DPD.Interval, Timeout: other.DPD.Timeout}
			}
			dpd.Interval, dpd.Timeout = min(dpd.Interval, other.DPD.Interval), min(dpd.Timeout, other.DPD.Timeout)
		}
	}
	return conns
}

func union[T comparable](have, more []T) []T {
	return slices.Concat(have, slices.DeleteFunc(slices.Clone(more), func(v T) bool { return slices.Contains(have, v) }))
}
