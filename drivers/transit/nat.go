package transit

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/resources/ovnrow"
)

// compileExemptions keeps the router's SNAT off the traffic to the peers. A rule
// takes one set of addresses, and only of its own family.
func (r router) compileExemptions(d *engine.Desired, peers []netip.Prefix, f facts) {
	for _, family := range []struct {
		name string
		bits int
	}{{"ip4", 32}, {"ip6", 128}} {
		peers := slices.DeleteFunc(slices.Clone(peers), func(p netip.Prefix) bool { return p.Addr().BitLen() != family.bits })
		// OVN's expressions refer to the set by its name, which so cannot hold the router's.
		set := ovnrow.AddressSet{Name: fmt.Sprintf("plumbline_vpn_%.8x_%s", sha256.Sum256([]byte(r.Router)), family.name)}
		for _, peer := range peers {
			set.Addresses = append(set.Addresses, peer.String())
		}

		exemption := ovnrow.Exemption{Set: set.Name}
		for _, rule := range f.snat {
			if len(peers) == 0 || ovn.ParsePrefix(rule.ExternalIP).Addr().BitLen() != family.bits {
				continue
			}
			if rule.Allowed == nil && (rule.Exempted == nil || f.sets[*rule.Exempted].Name == set.Name) {
				exemption.Rules = append(exemption.Rules, rule)
			} else if err := f.limitFault(rule, peers); err != nil {
				d.Hold(ovnrow.Exemption{Set: rule.String()}.Key(), err)
			}
		}
		if len(exemption.Rules) > 0 {
			d.Add(ovnrow.Row[ovnrow.AddressSet]{Columns: set})
			d.Add(exemption)
		}
	}
}

// limitFault judges a rule whose owner has limited it with a set already.
func (f facts) limitFault(rule ovnrow.NAT, peers []netip.Prefix) error {
	anyIn := func(set *string, holds func(netip.Prefix) bool) bool {
		return slices.ContainsFunc(f.sets[*set].Addresses, func(text string) bool { return holds(ovn.ParsePrefix(text)) })
	}
	for _, peer := range peers {
		covers := func(p netip.Prefix) bool { return p.Overlaps(peer) && p.Bits() <= peer.Bits() }
		switch {
		case rule.Allowed != nil && anyIn(rule.Allowed, peer.Overlaps):
			return engine.Conflict.Errorf("it would translate the traffic to %s: take that out of its allowed_ext_ips, %s", peer, f.sets[*rule.Allowed].Name)
		case rule.Allowed == nil && !anyIn(rule.Exempted, covers):
			return engine.Conflict.Errorf("it would translate the traffic to %s: add that to its exempted_ext_ips, %s", peer, f.sets[*rule.Exempted].Name)
		}
	}
	return nil
}
