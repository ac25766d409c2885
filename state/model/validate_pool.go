package model

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxWeight         = 256
	maxRetries        = 10
	maxExpectedCodes  = 32
	maxURLPath        = 2048
	maxUDPURLPath     = 900
	maxMonitorDelay   = 24 * time.Hour
	minUDPDelay       = 3 * time.Second     // as in Octavia
	maxAffinity       = 65535 * time.Second // OVN's limit
	maxIPVSPersistent = 31 * 24 * time.Hour // keepalived's
)

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_.-]*)(:[0-9]{1,5})?$`)

func (c balancerCheck) checkPools(f *field) {
	ids, firsts := seen[string]{}, map[Protocol]Pool{}
	for _, pool := range c.Pools {
		at, before := f.at(pool.ID), len(f.violations)
		checkName(at, pool.ID, maxName)
		at.refuseIf(ids.again(pool.ID), "%q names two pools", pool.ID)
		checkOffered(c, at.at("lb_algorithm"), pool.LBAlgorithm, LBAlgorithms(), c.can.Algorithms)
		if !checkOffered(c, at.at("protocol"), pool.Protocol, PoolProtocols(), c.can.Protocols) {
			continue
		}
		c.checkPersistence(at.at("session_persistence"), pool)
		c.checkMembers(at.at("members"), pool)
		if pool.HealthMonitor != nil {
			c.checkMonitor(at.at("healthmonitor"), pool, *pool.HealthMonitor)
		}
		if tls := at.at("tls_enabled"); pool.TLS != nil && c.checkAmphoraFeature(tls, true) &&
			tls.refuseIf(pool.Protocol.Transport() != ProtocolTCP, "is not for a %s pool", pool.Protocol) {
			checkPoolTLS(at, *pool.TLS)
		}

		if c.can.Amphorae || len(f.violations) > before {
			continue
		} else if first, exists := firsts[pool.Protocol]; !exists {
			firsts[pool.Protocol] = pool
		} else {
			const cause = "differs from that of pool %q: the %s provider has one for all %s pools of a load balancer"
			at.at("lb_algorithm").as(ViolationUnsupported).refuseIf(pool.LBAlgorithm != first.LBAlgorithm, cause, first.ID, c.Provider, pool.Protocol)
			at.at("session_persistence").as(ViolationUnsupported).refuseIf(pool.SessionPersistence.Lasts() != first.SessionPersistence.Lasts(), cause, first.ID, c.Provider, pool.Protocol)
		}
	}
}

func (c balancerCheck) checkPersistence(f *field, pool Pool) {
	p, datagrams := pool.SessionPersistence, pool.Protocol.Transport() != ProtocolTCP
	if p == (SessionPersistence{}) || !checkOffered(c, f.at("type"), p.Type, PersistenceTypes(), c.can.Persistence) {
		return
	}
	f.at("type").refuseIf(p.byCookie() && !slices.Contains(poolProtocolsOf(ProtocolHTTP), pool.Protocol), "%s needs a pool whose HTTP is read, and this one speaks %s", p.Type, pool.Protocol)
	if p.Type == PersistAppCookie {
		checkToken(f.at("cookie_name"), p.CookieName)
	} else {
		f.at("cookie_name").refuseIf(p.CookieName != "", "is only for %s", PersistAppCookie)
	}

	const needsDatagrams = "is only for a UDP pool"
	switch at := f.at("persistence_timeout"); {
	case p.Timeout == 0:
	case !c.can.Amphorae:
		checkDuration(at, p.Timeout, time.Second, maxAffinity, time.Second)
	case at.refuseIf(!datagrams, needsDatagrams):
		checkDuration(at, p.Timeout, time.Second, maxIPVSPersistent, time.Second)
	}
	if at := f.at("persistence_granularity"); p.Granularity != 0 && c.checkAmphoraFeature(at, true) && at.refuseIf(!datagrams, needsDatagrams) {
		for _, vip := range c.VIP.Addresses() {
			checkRange(at, p.Granularity, 1, cmp.Or(vip.Addr().BitLen(), 128))
		}
	}
}

func (c balancerCheck) checkMembers(f *field, pool Pool) {
	ids, endpoints, datagrams := seen[string]{}, seen[netip.AddrPort]{}, pool.Protocol.Transport() != ProtocolTCP
	for index, m := range pool.Members {
		at := f.item(index)
		address, hasPort := at.at("address"), checkProtocolPort(at.at("protocol_port"), m.ProtocolPort)
		if checkHostAddress(address, m.Address) && hasPort &&
			address.refuseIf(c.hasVIP(m.Address), "%q is a VIP of this load balancer", m.Address) &&
			address.refuseIf(c.hasPortWith(m.Address), "%q is an address of this load balancer's amphorae", m.Address) &&
			address.as(ViolationConflict).refuseIf(endpoints.again(m.Endpoint()), "%s is in this pool twice", m.Endpoint()) {
			checkName(at.at("name"), m.ID, maxName)
			at.at("name").refuseIf(ids.again(m.ID), "%q names two members of this pool", m.ID)
			if datagrams || !c.can.Amphorae { // Only a proxy can go from one family to the other.
				c.checkFamily(address, m.Address)
			}
		}
		_ = c.checkAmphoraFeature(at.at("weight"), m.Weight != 1) && checkRange(at.at("weight"), m.Weight, 0, maxWeight)
		_ = c.checkAmphoraFeature(at.at("backup"), m.Backup) && at.at("backup").refuseIf(m.Backup && datagrams, "is not for a %s pool", pool.Protocol)
		if at := at.at("monitor_address"); m.MonitorAddress.IsValid() && c.checkAmphoraFeature(at, true) {
			checkHostAddress(at, m.MonitorAddress)
		}
		if at := at.at("monitor_port"); m.MonitorPort != 0 && c.checkAmphoraFeature(at, true) {
			checkProtocolPort(at, m.MonitorPort)
		}
	}
}

// monitorTypesOf lists what can check the members of a pool.
func (c balancerCheck) monitorTypesOf(pool Protocol) []MonitorType {
	own := map[Protocol]MonitorType{ProtocolTCP: MonitorTCP, ProtocolUDP: MonitorUDPConnect, ProtocolSCTP: MonitorSCTP}[pool.Transport()]
	switch {
	case !c.can.Amphorae:
		return []MonitorType{own}
	case own == MonitorTCP:
		return []MonitorType{MonitorHTTP, MonitorHTTPS, MonitorPing, MonitorTCP, MonitorTLSHello}
	}
	return []MonitorType{own, MonitorTCP, MonitorHTTP}
}

func (c balancerCheck) checkMonitor(f *field, pool Pool, m HealthMonitor) {
	least, fitting := time.Second, c.monitorTypesOf(pool.Protocol)
	if m.Type == MonitorUDPConnect && c.can.Amphorae {
		least = minUDPDelay
	}
	checkDuration(f.at("delay"), m.Delay, least, maxMonitorDelay, time.Second)
	checkDuration(f.at("timeout"), m.Timeout, time.Second, maxMonitorDelay, time.Second)
	checkRange(f.at("max_retries"), m.MaxRetries, 1, maxRetries)
	checkRange(f.at("max_retries_down"), m.MaxRetriesDown, 1, maxRetries)
	switch {
	case !checkOffered(c, f.at("type"), m.Type, MonitorTypes(), c.can.Monitors):
	case !f.at("type").refuseIf(!slices.Contains(fitting, m.Type), "%s cannot check a %s pool, which takes: %s", m.Type, pool.Protocol, listed(fitting)):
	case m.Type.SpeaksHTTP():
		checkHTTPMonitor(f, m)
		if pool.Protocol.Transport() != ProtocolTCP { // keepalived's checks
			f.at("http_method").refuseIf(m.HTTPMethod != "GET", "only GET can check a %s pool", pool.Protocol)
			f.at("url_path").refuseIf(len(m.URLPath) > maxUDPURLPath || strings.ContainsAny(m.URLPath, "!#$'"),
				"for a %s pool, keep it within %d characters, and percent-encode ! # $ and '", pool.Protocol, maxUDPURLPath)
		}
	default:
		const needsHTTP = "is only for an HTTP or HTTPS monitor"
		f.at("http_method").refuseIf(m.HTTPMethod != "", needsHTTP)
		f.at("url_path").refuseIf(m.URLPath != "", needsHTTP)
		f.at("expected_codes").refuseIf(len(m.ExpectedCodes) > 0, needsHTTP)
		f.at("http_version").refuseIf(m.HTTPVersion != "", needsHTTP)
		f.at("domain_name").refuseIf(m.DomainName != "", needsHTTP)
	}
}

func checkHTTPMonitor(f *field, m HealthMonitor) {
	checkOneOf(f.at("http_method"), m.HTTPMethod, HTTPMethods())
	checkOneOf(f.at("http_version"), m.HTTPVersion, HTTPVersions())
	if at := f.at("url_path"); checkURLText(at, m.URLPath, maxURLPath) {
		at.refuseIf(!strings.HasPrefix(m.URLPath, "/"), "%q does not begin with a slash", m.URLPath)
	}
	if at := f.at("expected_codes"); at.refuseIf(len(m.ExpectedCodes) == 0, "names no code") && checkCount(at, len(m.ExpectedCodes), maxExpectedCodes) {
		for _, codes := range m.ExpectedCodes {
			_ = checkRange(at, codes.First, 100, 599) && checkRange(at, codes.Last, codes.First, 599)
		}
	}
	if at := f.at("domain_name"); m.DomainName != "" && checkText(at, m.DomainName, maxText) {
		_ = at.refuseIf(!hostPattern.MatchString(m.DomainName), "%q is not a host name", m.DomainName) &&
			at.refuseIf(m.HTTPVersion != "1.1", "needs http_version 1.1")
	}
}
