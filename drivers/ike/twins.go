package ike

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// A peer that renews an SA by making the new one first ends the old one itself
// within this time. Of two ends like us, the one that yields waits twice as long,
// so that they never end one twin each.
const twinPatience = 3 * time.Second

// A twin that is back within stableAfter is from a peer that replaces whatever
// we end. Both SAs work, so it is left this long rather than chased.
const twinTolerance = time.Hour

// dropTwins ends SAs that another one makes redundant, and returns how soon to
// look again.
func (t *tunnel) dropTwins(v Session, conn Connection, sas []SA, now time.Time) (time.Duration, error) {
	for _, ours := range sas {
		// The peer got through while we were still calling it. Had its SA been
		// there first, ours would be a renewal.
		overtook := func(sa SA) bool {
			return sa.established() && !sa.Initiator && (newestFirst(sa.ID, ours.ID) < 0 || sa.Age < 2) && len(sa.Children) > 0
		}
		if ours.Phase == Connecting && ours.Initiator && ours.Unanswered && slices.ContainsFunc(sas, overtook) {
			if err := v.End(Target{IKEID: ours.ID}); err != nil {
				return 0, err
			}
		}
	}

	twins, fresh := redundant(sas)
	if len(twins) == 0 {
		t.twinsSince = time.Time{}
		return 0, nil
	}
	if t.twinsSince.IsZero() {
		t.twinsSince = now
	}
	patience := twinPatience
	if conn.yields() {
		patience *= 2
	} else if fresh {
		patience = 0
	}
	if t.twinsSince.Sub(t.twinsDropped) < stableAfter {
		patience = twinTolerance
	}
	if left := t.twinsSince.Add(patience).Sub(now); left > 0 {
		return left, nil
	}
	for _, twin := range twins {
		if err := v.End(twin); err != nil {
			return 0, err
		}
	}
	t.twinsSince, t.twinsDropped = time.Time{}, now
	return peersTurn, nil
}

// redundant keeps one SA for each traffic. It also reports whether all are so
// fresh that they can only come from a crossed initiation.
func redundant(sas []SA) (twins []Target, fresh bool) {
	sas = slices.DeleteFunc(slices.Clone(sas), func(sa SA) bool { return sa.Phase != Established || sa.Lingers })
	slices.SortFunc(sas, surestFirst)
	fresh = true
	var kept []ChildSA
	for _, sa := range sas {
		children := slices.Clone(sa.Children)
		if sa.Busy || slices.ContainsFunc(children, func(ch ChildSA) bool { return ch.Changing }) {
			return nil, false
		}
		slices.SortFunc(children, func(a, b ChildSA) int { return newestFirst(a.ID, b.ID) })
		before := len(kept)
		var surplus []Target
		for _, ch := range children {
			if slices.ContainsFunc(kept, ch.sameTraffic) {
				surplus = append(surplus, Target{ChildID: ch.ID})
			} else {
				kept = append(kept, ch)
			}
		}
		if len(kept) == before && before > 0 {
			surplus = []Target{{IKEID: sa.ID}}
		}
		twins, fresh = append(twins, surplus...), fresh && sa.Age < 2
	}
	return twins, fresh
}

// surestFirst orders IKE SAs by how likely the peer is to have them too. It has
// the one that was established last, whereas a restart or our INITIAL_CONTACT
// may have cost it the others. Ages are in whole seconds, so of two that are
// close ours counts as the later: had the peer's INITIAL_CONTACT come after it,
// it would be gone.
func surestFirst(a, b SA) int {
	age := func(sa SA) float64 {
		if sa.Initiator {
			return float64(sa.Age) - 1.5
		}
		return float64(sa.Age)
	}
	return cmp.Or(cmp.Compare(age(a), age(b)), newestFirst(a.ID, b.ID))
}

func newestFirst(a, b string) int {
	x, _ := strconv.Atoi(a)
	y, _ := strconv.Atoi(b)
	return cmp.Compare(y, x)
}
