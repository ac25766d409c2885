package record

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// Model is what is to be served: all but what is PENDING_DELETE or withheld.
// It is not plugged in yet: it has no amphorae, and each VIP has its address's full length.
//
// secrets holds what [LoadBalancer.References] names. Where one is missing or
// unusable there is an error, and the model is whole but for that certificate.
func (lb *LoadBalancer) Model(secrets map[string]Secret) (model.LoadBalancer, error) {
	t := translation{secrets: secrets, includes: (*Object).served}
	translated := t.loadBalancer(lb)
	slices.SortFunc(translated.Listeners, func(a, b model.Listener) int { return strings.Compare(a.ID, b.ID) })
	slices.SortFunc(translated.Pools, func(a, b model.Pool) int { return strings.Compare(a.ID, b.ID) })
	for _, pool := range translated.Pools {
		slices.SortFunc(pool.Members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	}
	return translated, errors.Join(lists.Map(append(t.faults, t.unread...), func(v model.Violation) error {
		return fmt.Errorf("%s: %s", strings.Join(v.Path, "."), v.Cause)
	})...)
}

// Validate returns every rule that the tree breaks, withheld objects included,
// with the paths of [model.LoadBalancer.Validate]. It judges only the secrets that it is given.
func (lb *LoadBalancer) Validate(secrets map[string]Secret) []model.Violation {
	t := translation{secrets: secrets, includes: (*Object).stays}
	violations := t.loadBalancer(lb).ValidateUnplugged()
	return append(t.faults, slices.DeleteFunc(violations, func(v model.Violation) bool {
		same := func(other model.Violation) bool { return slices.Equal(v.Path, other.Path) }
		return slices.ContainsFunc(t.unread, same) || slices.ContainsFunc(t.faults, same)
	})...)
}

// translation turns one tree into the model. It keeps the order of creation, so
// that of two objects in conflict the newer is the one at fault.
type translation struct {
	secrets  map[string]Secret
	includes func(*Object) bool
	pools    map[Optional]bool // whether each of the tree's is included
	faults   []model.Violation
	unread   []model.Violation
}

// path leads to an attribute, as in a [model.Violation].
type path []string

func (p path) at(steps ...string) path { return slices.Concat(p, steps) }

func (t *translation) refuseIf(broken bool, at path, format string, arguments ...any) {
	if broken {
		t.faults = append(t.faults, model.Violation{Path: at, Cause: fmt.Sprintf(format, arguments...)})
	}
}

func (t *translation) loadBalancer(lb *LoadBalancer) model.LoadBalancer {
	t.pools = map[Optional]bool{}
	for _, pool := range lb.Pools {
		t.pools[Optional(pool.ID)] = t.includes(&pool.Object)
	}
	host := func(a tenant.Address) netip.Prefix { return netip.PrefixFrom(a.IP, a.IP.BitLen()) }
	return model.LoadBalancer{
		ID: lb.ID, Name: lb.Name, Provider: lb.Provider, AdminStateUp: lb.AdminStateUp,
		Topology: lb.Shape.Topology, MemoryLimit: lb.Shape.MemoryLimit,
		VIP:       model.VIP{Address: host(lb.VIP.Address), Additional: lists.Map(lb.VIP.Additional, host)},
		Listeners: lists.Map(those(lb.Listeners, t.includes), t.listener),
		Pools:     lists.Map(those(lb.Pools, t.includes), t.pool),
	}
}

// leftOut is false for a pool that does not exist, which is for validation to find.
func (t *translation) leftOut(pool Optional) bool {
	included, exists := t.pools[pool]
	return exists && !included
}

func (t *translation) listener(l *Listener) model.Listener {
	at, defaults := path{"listeners", l.ID}, model.DefaultTimeouts()
	milliseconds := func(count int32) time.Duration { return time.Duration(count) * time.Millisecond }
	translated := model.Listener{
		ID: l.ID, Name: l.Name, AdminStateUp: l.AdminStateUp, Protocol: l.Protocol, ProtocolPort: l.ProtocolPort,
		ConnectionLimit: l.ConnectionLimit, AllowedCIDRs: l.AllowedCIDRs,
		Timeouts: model.Timeouts{
			ClientData:    cmp.Or(milliseconds(l.TimeoutClientData), defaults.ClientData),
			MemberConnect: cmp.Or(milliseconds(l.TimeoutMemberConnect), defaults.MemberConnect),
			MemberData:    cmp.Or(milliseconds(l.TimeoutMemberData), defaults.MemberData),
			TCPInspect:    milliseconds(l.TimeoutTCPInspect),
		},
		TLS:        t.listenerTLS(at, l),
		L7Policies: lists.Map(those(l.Policies, t.includes), t.policy),
	}
	if !t.leftOut(l.DefaultPoolID) {
		translated.DefaultPool = string(l.DefaultPoolID)
	}
	translated.L7Policies = slices.DeleteFunc(translated.L7Policies, func(p model.L7Policy) bool { return t.leftOut(Optional(p.RedirectPool)) })
	for _, header := range slices.Sorted(maps.Keys(l.InsertHeaders)) {
		value := l.InsertHeaders[header]
		if strings.EqualFold(value, "true") {
			translated.InsertHeaders = append(translated.InsertHeaders, header)
		} else {
			t.refuseIf(!strings.EqualFold(value, "false"), at.at("insert_headers", string(header)), "%q is neither true nor false", value)
			t.refuseIf(!slices.Contains(model.Headers(), header), at.at("insert_headers"), "%q is not a header that can be inserted", header)
		}
	}
	return translated
}

func (t *translation) policy(p *Policy) model.L7Policy {
	return model.L7Policy{
		ID: p.ID, Name: p.Name, AdminStateUp: p.AdminStateUp, Action: p.Action,
		RedirectPool: string(p.RedirectPoolID), RedirectURL: string(p.RedirectURL), RedirectPrefix: string(p.RedirectPrefix),
		RedirectHTTPCode: orZero(p.RedirectHTTPCode),
		Rules: lists.Map(those(p.Rules, t.includes), func(r *Rule) model.L7Rule {
			return model.L7Rule{ID: r.ID, AdminStateUp: r.AdminStateUp, Type: r.Type, CompareType: r.CompareType, Key: string(r.Key), Value: r.Value, Invert: r.Invert}
		}),
	}
}

func (t *translation) pool(p *Pool) model.Pool {
	at := path{"pools", p.ID}
	translated := model.Pool{ID: p.ID, Name: p.Name, AdminStateUp: p.AdminStateUp, Protocol: p.Protocol, LBAlgorithm: p.LBAlgorithm, TLS: t.poolTLS(at, p)}
	if p.Persistence != nil {
		translated.SessionPersistence = t.persistence(at.at("session_persistence"), p.Persistence)
	}
	for index, m := range those(p.Members, t.includes) {
		if m.MonitorPort != nil {
			t.refuseIf(*m.MonitorPort == 0, at.at("members", strconv.Itoa(index), "monitor_port"), "0 is not a port: give null for protocol_port")
		}
		translated.Members = append(translated.Members, model.Member{
			ID: m.ID, Name: m.Name, AdminStateUp: m.AdminStateUp, Address: m.Address, ProtocolPort: m.ProtocolPort,
			Weight: m.Weight, Backup: m.Backup, MonitorAddress: orZero(m.MonitorAddress), MonitorPort: orZero(m.MonitorPort),
		})
	}
	if p.Monitor != nil && t.includes(&p.Monitor.Object) {
		translated.HealthMonitor = t.monitor(at.at("healthmonitor"), p.Monitor)
	}
	return translated
}

func (t *translation) persistence(at path, p *Persistence) model.SessionPersistence {
	t.refuseIf(p.Type == "", at.at("type"), "is required")
	granularity := model.ParseGranularity(string(p.Granularity))
	t.refuseIf(p.Granularity != "" && granularity == 0, at.at("persistence_granularity"), "%q is not a netmask such as 255.255.255.0", p.Granularity)
	return model.SessionPersistence{Type: p.Type, CookieName: string(p.CookieName), Timeout: seconds(orZero(p.Timeout)), Granularity: granularity}
}

func (t *translation) monitor(at path, m *Monitor) *model.HealthMonitor {
	translated := &model.HealthMonitor{
		ID: m.ID, Name: m.Name, AdminStateUp: m.AdminStateUp, Type: m.Type,
		Delay: seconds(m.Delay), Timeout: seconds(m.Timeout), MaxRetries: m.MaxRetries, MaxRetriesDown: m.MaxRetriesDown,
		HTTPMethod: string(m.HTTPMethod), URLPath: string(m.URLPath), DomainName: string(m.DomainName),
	}
	if m.ExpectedCodes != "" {
		translated.ExpectedCodes = model.ParseCodeRanges(string(m.ExpectedCodes))
		t.refuseIf(translated.ExpectedCodes == nil, at.at("expected_codes"), `%q is not status codes such as 200, "200,202" or 200-204`, m.ExpectedCodes)
	}
	if m.HTTPVersion != nil && *m.HTTPVersion != 1 {
		translated.HTTPVersion = fmt.Sprint(*m.HTTPVersion)
	} else if m.HTTPVersion != nil || m.Type.SpeaksHTTP() {
		translated.HTTPVersion = "1.0"
	}
	return translated
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
