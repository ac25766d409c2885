package neutron

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// connectionOf reads a connection as the stock agent's daemon would take it:
// what that ignores or puts right is no reason to refuse it. After an error the
// connection still has its names and peer.
func connectionOf(record connection, carriesIPv6 bool) (model.Connection, error) {
	conn := model.Connection{
		Name: record.ID, Label: record.Name, PSK: record.PSK, MTU: record.MTU,
		PeerID: record.PeerID, LocalID: cmp.Or(record.LocalID, record.ExternalIP),
		ResponseOnly: record.Initiator == "response-only",
	}
	if addr, err := netip.ParseAddr(record.PeerAddress); err == nil {
		conn.Peer.Addr = addr
	} else {
		conn.Peer.Name = record.PeerAddress // Older servers kept the name.
	}
	conn.DPD = dpdOf(record, conn.ResponseOnly)

	var errs [4]error
	conn.LocalCIDRs, errs[0] = prefixesOf("local_cidrs", record.LocalCIDRs, carriesIPv6)
	conn.PeerCIDRs, errs[1] = prefixesOf("peer_cidrs", record.PeerCIDRs, carriesIPv6)
	conn.IKE, errs[2] = record.IKEPolicy.model()
	conn.IPsec, errs[3] = record.IPsecPolicy.model()

	isNetwork := func(p netip.Prefix) bool { return !p.IsSingleIP() }
	if slices.ContainsFunc(slices.Concat(conn.LocalCIDRs, conn.PeerCIDRs), isNetwork) {
		conn.IPsec.Transport = false // as charon itself decides
	} else if conn.IPsec.Transport {
		conn.MTU = 0
	}
	return conn, cmp.Or(errs[:]...)
}

func prefixesOf(field string, texts []string, carriesIPv6 bool) ([]netip.Prefix, error) {
	var prefixes []netip.Prefix
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a prefix", field, text)
		} else if prefix.Addr().Is6() && !carriesIPv6 {
			return nil, fmt.Errorf("%s: %s is IPv6, and Neutron joins the gateway to its router by IPv4 only", field, prefix)
		}
		prefixes = append(prefixes, prefix.Masked())
	}
	slices.SortFunc(prefixes, netip.Prefix.Compare)
	return slices.Compact(prefixes), nil
}

func dpdOf(record connection, responseOnly bool) model.DPD {
	dpd := model.DPD{
		Action:   model.DPDAction(record.DPDAction),
		Interval: seconds(record.DPDInterval, model.MaxDPDTime-time.Second), Timeout: seconds(record.DPDTimeout, model.MaxDPDTime),
	}
	switch {
	case dpd.Interval == 0:
		dpd.Action = model.DPDDisabled
	case responseOnly && (dpd.Action == model.DPDRestart || dpd.Action == model.DPDRestartByPeer):
		dpd.Action = model.DPDClear // It is the peer that restarts.
	}
	return dpd
}

// seconds is capped, since the API has no upper limits.
func seconds(n int, most time.Duration) time.Duration {
	return time.Duration(min(n, int(most/time.Second))) * time.Second
}

func (s suite) lifetime(policy string) (time.Duration, error) {
	if s.Units != "seconds" {
		return 0, fmt.Errorf("%s.lifetime: %q is not a unit of time", policy, s.Units)
	}
	return seconds(s.Lifetime, model.MaxLifetime), nil
}

func (p ikePolicy) model() (model.IKEPolicy, error) {
	lifetime, err := p.lifetime("ikepolicy")
	return model.IKEPolicy{
		Version: map[string]int{"v1": 1, "v2": 2}[p.Version], Aggressive: p.Mode == "aggressive" && p.Version == "v1",
		Ciphers: []model.Cipher{p.Cipher}, Hashes: []model.Hash{p.Hash}, Groups: []model.Group{p.Group}, Lifetime: lifetime,
	}, err
}

func (p ipsecPolicy) model() (model.IPsecPolicy, error) {
	lifetime, err := p.lifetime("ipsecpolicy")
	if p.Protocol != "esp" && p.Protocol != "ah" {
		err = errors.Join(err, fmt.Errorf("ipsecpolicy.transform_protocol: no IKE daemon negotiates %q: use esp or ah", p.Protocol))
	}
	return model.IPsecPolicy{
		AH: p.Protocol == "ah", Transport: p.Mode == "transport",
		Ciphers: []model.Cipher{p.Cipher}, Hashes: []model.Hash{p.Hash}, Groups: []model.Group{p.Group}, Lifetime: lifetime,
	}, err
}
