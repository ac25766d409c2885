package metadata

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// reclaimWithin is how long ovn-controller may take to bind its ports again.
const reclaimWithin = 30 * time.Second

// view is the switches that have a port on this host, as last read.
type view struct {
	switches []ovn.Switch
	life     string // of the chassis; empty until the first good read
	// unsettled calls for another refresh, although no hint may come.
	unsettled bool

	reader          *ovn.Switches
	ovs, southbound ovsdb.Remote
	chassis         string
	unclaimed       []ovn.Switch // those of the chassis's last life
	unclaimedUntil  time.Time
}

func (v *view) close() {
	if v.reader != nil {
		v.reader.Close()
	}
	*v = view{}
}

// refresh leaves the switches as they were if it fails.
func (v *view) refresh(ctx context.Context, s settings, changed func()) error {
	switches, life, err := v.read(ctx, s, changed)
	if v.unsettled = err != nil; err != nil {
		return fmt.Errorf("the guests of this host are not known: %w", err)
	}
	if life != v.life {
		v.unclaimed, v.unclaimedUntil = v.switches, time.Now().Add(reclaimWithin)
	}
	v.unclaimed = slices.DeleteFunc(v.unclaimed, func(old ovn.Switch) bool {
		return time.Now().After(v.unclaimedUntil) || slices.ContainsFunc(switches, func(sw ovn.Switch) bool { return sw.Name == old.Name })
	})
	v.switches, v.life, v.unsettled = slices.Concat(switches, v.unclaimed), life, len(v.unclaimed) > 0
	return nil
}

func (v *view) read(ctx context.Context, s settings, changed func()) ([]ovn.Switch, string, error) {
	if v.chassis == "" || v.ovs != s.ovs || v.southbound != s.southbound {
		if err := v.open(ctx, s, changed); err != nil {
			return nil, "", err
		}
	}
	switches, life, err := v.reader.Read(ctx)
	if errors.Is(err, ovn.ErrNoChassis) { // It may have been renamed.
		if name, _ := ovn.LocalChassisName(ctx, s.ovs); name != "" && name != v.chassis {
			v.chassis = ""
		}
	}
	return switches, life, err
}

func (v *view) open(ctx context.Context, s settings, changed func()) error {
	name, err := ovn.LocalChassisName(ctx, s.ovs)
	if err != nil {
		return err
	}
	if v.reader != nil {
		v.reader.Close()
	}
	v.reader, v.chassis, v.ovs, v.southbound = ovn.NewSwitches(s.southbound, name, changed), name, s.ovs, s.southbound
	return nil
}
