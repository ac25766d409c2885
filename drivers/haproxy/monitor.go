package haproxy

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// pingScript gets the address as its third argument. HAProxy ends it at the timeout.
const pingScript = "#!/bin/sh\nexec ping -n -c 1 \"$3\" >/dev/null\n"

var (
	methodPattern  = regexp.MustCompile(`^[A-Z]+$`)
	versionPattern = regexp.MustCompile(`^1\.[01]$`)
)

func pings(p model.Pool) bool { return p.Monitored() && p.HealthMonitor.Type == model.MonitorPing }

// probeName changes with what is probed, so that no saved state fits the new target.
func probeName(m model.Member) string {
	target := m.MonitorEndpoint()
	return fmt.Sprintf("%s:%s:%d", m.ID, target.Addr(), target.Port())
}

// monitor writes a backend that takes no traffic. It has a probe for each
// enabled member, which that member's servers track. So a member is checked
// once however many listeners use it, the monitor's timeout is its own, and
// saved state brings back nothing but health.
func (r *renderer) monitor(p model.Pool) {
	defer r.within("health monitor of pool", p.ID)()
	hm := *p.HealthMonitor
	r.section("backend monitor:%s", p.ID)
	r.line("load-server-state-from-file global")
	timeout := r.timeout("timeout", hm.Timeout)
	r.line("timeout connect %s", timeout)
	r.line("timeout check %s", timeout)
	r.line("timeout server %s", timeout) // unused, but missed with a warning
	switch hm.Type {
	case model.MonitorHTTP, model.MonitorHTTPS:
		r.httpCheck(hm)
	case model.MonitorPing:
		r.line("option external-check")
		r.line("external-check path /usr/bin:/bin")
		r.line("external-check command ./%s", r.attach(File{Name: "ping.sh", Content: secret.New(pingScript), Executable: true}))
	case model.MonitorTCP, model.MonitorTLSHello:
	default:
		r.fail("type cannot be %q", hm.Type)
	}
	schedule := r.phrase("inter %s rise %s fall %s", r.timeout("delay", hm.Delay),
		r.between(1, 10, "max_retries", hm.MaxRetries), r.between(1, 10, "max_retries_down", hm.MaxRetriesDown))
	for _, m := range p.Members {
		if m.AdminStateUp {
			target := r.endpoint(m.MonitorEndpoint().Addr(), cmp.Or(m.MonitorPort, m.ProtocolPort))
			r.line("server %s %s check %s%s", probeName(m), target, schedule, r.probeTransport(m, p))
		}
	}
}

func (r *renderer) httpCheck(hm model.HealthMonitor) {
	version := r.matching(versionPattern, "http_version", cmp.Or(hm.HTTPVersion, "1.0"))
	var host syntax
	if hm.DomainName != "" || version == "1.1" { // which demands the header
		name := cmp.Or(hm.DomainName, hostOf(r.lb.VIP.Address.Addr()))
		host = r.phrase(" hdr Host %s", literal(r.matching(solidPattern, "domain_name", name)))
	}
	codes := make([]string, len(hm.ExpectedCodes))
	for i, span := range hm.ExpectedCodes {
		codes[i] = fmt.Sprintf("%d-%d", r.between(100, span.Last, "an expected code", span.First), r.between(100, 999, "an expected code", span.Last))
	}
	r.line("option httpchk")
	r.line("http-check send meth %s uri %s ver HTTP/%s%s",
		r.matching(methodPattern, "http_method", hm.HTTPMethod), r.matching(solidPattern, "url_path", hm.URLPath), version, host)
	r.line("http-check expect status %s", strings.Join(codes, ","))
}

func hostOf(address netip.Addr) string {
	if address.Is6() {
		return "[" + address.String() + "]"
	}
	return address.String()
}

// probeTransport has a probe arrive as traffic does, unless it goes to a monitor address or port.
func (r *renderer) probeTransport(m model.Member, p model.Pool) (options syntax) {
	hm := *p.HealthMonitor
	asTraffic := m.MonitorEndpoint() == m.Endpoint() && hm.Type != model.MonitorPing
	if header := proxyHeaders[p.Protocol]; asTraffic && header != "" {
		options += header + " check-send-proxy"
	}
	wantsTLS := hm.Type == model.MonitorHTTPS || hm.Type == model.MonitorTLSHello
	switch {
	case p.TLS != nil && (wantsTLS || asTraffic):
		options += r.phrase(" check-ssl%s check-alpn %s", r.reencryption(p), r.alpn(p.TLS.ALPN))
	case wantsTLS:
		options += " check-ssl verify none"
	default:
		return options
	}
	if hm.DomainName != "" {
		name, _, _ := strings.Cut(hm.DomainName, ":") // A Host may have a port.
		options += r.phrase(" check-sni %s", name)
	}
	return options
}
