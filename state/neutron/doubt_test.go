package neutron

import (
	"testing"
	"time"
)

func TestWhenAnEmptyAnswerIsBelieved(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		before doubt
		ovn    evidence
		after  time.Duration
	}{
		"OVN wants no port here":           {doubt{believed: true, hosted: []string{"a"}}, agrees, 0},
		"nothing ran, and nothing is new":  {doubt{believed: true}, contradicts, 0},
		"a cast named the last router":     {doubt{believed: true, hosted: []string{"a"}, named: []string{"a"}}, contradicts, noticedWithin},
		"a cast named a first router":      {doubt{believed: true, named: []string{"a"}}, contradicts, noticedWithin},
		"a cast named only one of two":     {doubt{believed: true, hosted: []string{"a", "b"}, named: []string{"a"}}, contradicts, doubtFor},
		"it is the first answer":           {doubt{}, contradicts, doubtFor},
		"the server cannot be reminded":    {doubt{believed: true, hosted: []string{"a"}, named: []string{"a"}}, silent, never},
		"at the start, with OVN gone away": {doubt{}, silent, never},
	} {
		d, began, took := c.before, time.Now(), time.Duration(0)
		for d.weigh(nil, c.ovn, began); d.standing && took < never; d.weigh(nil, c.ovn, began.Add(took)) {
			took += time.Second
		}
		if d.overruled(began.Add(took)) != (c.after == doubtFor) {
			t.Errorf("%s: overruled is wrong", name)
		}
		if took != c.after {
			t.Errorf("%s: believed after %s, want %s", name, took, c.after)
		}
	}
}

func TestAnOutageDoesNotCountTowardsBelief(t *testing.T) {
	d, began := doubt{believed: true, hosted: []string{"a"}}, time.Now()
	d.weigh(nil, contradicts, began)
	d.restart()
	if d.weigh(nil, contradicts, began.Add(2*doubtFor)); !d.standing {
		t.Error("the first answer after the outage is believed")
	}
}
