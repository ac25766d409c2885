package haproxy

import (
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// speaksHTTP holds too for a TCP listener whose pool does.
func speaksHTTP(lb model.LoadBalancer, l model.Listener) bool {
	pool, _ := lb.Pool(l.DefaultPool)
	return l.Protocol.ParsesHTTP() || pool.Protocol == model.ProtocolHTTP
}

func (r *renderer) frontend(l model.Listener) {
	defer r.within("listener", l.ID)()
	r.section("frontend listener:%s", l.ID)
	switch {
	case speaksHTTP(r.lb, l):
		r.line("mode http")
		// Closing an idle connection at a reload could cross a request on its way.
		r.line("option idle-close-on-response")
	case l.Protocol == model.ProtocolTCP || l.Protocol == model.ProtocolHTTPS:
		r.line("mode tcp")
	default:
		r.fail("protocol cannot be %q", l.Protocol)
	}
	tls := r.termination(l)
	for _, vip := range r.lb.VIP.Addresses() {
		r.line("bind %s%s", r.endpoint(vip.Addr(), l.ProtocolPort), tls)
	}
	r.line("maxconn %s", r.between(1, mostConnections, "connection_limit", min(connectionLimit(l), r.capacity)))
	r.line("timeout client %s", r.timeout("timeout_client_data", l.Timeouts.ClientData))
	if l.Timeouts.TCPInspect != 0 {
		r.line("tcp-request inspect-delay %s", r.timeout("timeout_tcp_inspect", l.Timeouts.TCPInspect))
	}
	r.allowedClients(l)
	r.boundStreams(l)
	if !l.Protocol.ParsesHTTP() && len(l.InsertHeaders)+len(l.L7Policies) > 0 {
		r.fail("a %s listener reads no requests, so it takes no insert_headers or l7policies", l.Protocol)
	}
	r.insertedHeaders(l)
	r.policies(l)
	if r.serves(l.DefaultPool) {
		r.line("default_backend pool:%s:%s", l.DefaultPool, l.ID)
	}
}

// serves reports whether there is such a pool, and it is enabled.
func (r *renderer) serves(poolID string) bool {
	pool, ok := r.lb.Pool(poolID)
	if !ok && poolID != "" {
		r.fail("there is no pool %q", poolID)
	}
	return pool.AdminStateUp
}

// allowedClients keeps the families apart. HAProxy would let ::/0 admit IPv4,
// and an IPv4 prefix admit the 6to4 addresses that embed it.
func (r *renderer) allowedClients(l model.Listener) {
	if len(l.AllowedCIDRs) == 0 {
		return
	}
	var ipv4, ipv6 bool
	for _, cidr := range l.AllowedCIDRs {
		switch {
		case !cidr.IsValid():
			r.fail("allowed_cidrs holds an invalid prefix")
		case cidr.Addr().Is4():
			ipv4 = true
			r.line("acl allowed4 src %s", cidr.Masked().String())
		default:
			ipv6 = true
			r.line("acl allowed6 src %s", cidr.Masked().String())
		}
	}
	r.line("acl ipv6 src -m sub :")
	if ipv4 {
		r.line("tcp-request connection accept if allowed4 !ipv6")
	}
	if ipv6 {
		r.line("tcp-request connection accept if allowed6 ipv6")
	}
	r.line("tcp-request connection reject")
}

// headerValues are log formats. HAProxy percent-encodes the control characters in a certificate's names.
var headerValues = map[model.Header]syntax{
	model.HeaderForwardedFor:       "%[src]",
	model.HeaderForwardedPort:      "%[dst_port]",
	model.HeaderForwardedProto:     "%[ssl_fc,iif(https,http)]",
	model.HeaderSSLClientVerify:    "%[ssl_c_verify]",
	model.HeaderSSLClientHasCert:   "%[ssl_c_used]",
	model.HeaderSSLClientDN:        "%[ssl_c_s_dn]",
	model.HeaderSSLClientCN:        "%[ssl_c_s_dn(cn)]",
	model.HeaderSSLIssuer:          "%[ssl_c_i_dn]",
	model.HeaderSSLClientSHA1:      "%[ssl_c_sha1,hex]",
	model.HeaderSSLClientNotBefore: "%[ssl_c_notbefore]",
	model.HeaderSSLClientNotAfter:  "%[ssl_c_notafter]",
}

// insertedHeaders come before the policies, so that no rule sees a client's copy.
func (r *renderer) insertedHeaders(l model.Listener) {
	for _, header := range l.InsertHeaders {
		name := string(header)
		if strings.HasPrefix(name, "X-SSL-") && l.TLS == nil {
			r.fail("the header %q needs TERMINATED_HTTPS", name)
		}
		// To a CGI or WSGI application, X_Forwarded_For is the same header.
		r.line("http-request del-header %s -m reg", "^"+strings.ReplaceAll(strings.ToLower(name), "-", "[-_]")+"$")
		r.line("http-request add-header %s %s", name, spell(&r.writer, headerValues, "a header", header))
	}
	if l.TLS != nil && l.TLS.HSTS != nil {
		// Unlike http-response, this covers redirections and errors of our own.
		r.line("http-after-response set-header Strict-Transport-Security %s", r.hsts(*l.TLS.HSTS))
	}
}
