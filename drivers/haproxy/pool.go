package haproxy

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/plumbline/plumbline/state/model"
)

var algorithms = map[model.LBAlgorithm]syntax{
	model.RoundRobin:       "roundrobin",
	model.LeastConnections: "leastconn",
	model.SourceIP:         "source",
	model.SourceIPPort:     "hash src,concat(/,txn.client_port)",
}

// proxyHeaders has the options of a server, for each protocol of a pool.
var proxyHeaders = map[model.Protocol]syntax{
	model.ProtocolHTTP:    "",
	model.ProtocolHTTPS:   "",
	model.ProtocolTCP:     "",
	model.ProtocolProxy:   " send-proxy",
	model.ProtocolProxyV2: " send-proxy-v2",
}

// backend writes a pool as one listener uses it, for the timeouts are the listener's.
func (r *renderer) backend(p model.Pool, l model.Listener) {
	defer r.within("pool", p.ID)()
	http := speaksHTTP(r.lb, l)
	r.section("backend pool:%s:%s", p.ID, l.ID)
	if http {
		r.line("mode http")
		r.line("http-reuse safe")
	} else {
		r.line("mode tcp")
	}
	r.line("balance %s", spell(&r.writer, algorithms, "lb_algorithm", p.LBAlgorithm))
	if p.LBAlgorithm == model.SourceIPPort {
		r.line("tcp-request content set-var(txn.client_port) src_port")
		r.line("hash-type map-based sdbm avalanche") // for clients' ports are far from random
	}
	r.line("option allbackups")
	r.line("timeout connect %s", r.timeout("timeout_member_connect", l.Timeouts.MemberConnect))
	r.line("timeout server %s", r.timeout("timeout_member_data", l.Timeouts.MemberData))
	r.persistence(p, l, http)

	options := spell(&r.writer, proxyHeaders, "protocol", p.Protocol)
	if p.Protocol == model.ProtocolProxyV2 && l.TLS != nil {
		options = " send-proxy-v2-ssl-cn"
	}
	if p.TLS != nil {
		options += " ssl sni ssl_fc_sni" + r.reencryption(p)
		if http { // otherwise the client has chosen the protocol, and we cannot know which
			options += r.phrase(" alpn %s", r.alpn(p.TLS.ALPN))
		}
	}
	taken := map[int]bool{}
	for _, member := range p.Members {
		r.server(member, p, serverNumber(r.digest(p, member), taken), options)
	}
}

func keepsTable(p model.Pool) bool {
	return p.SessionPersistence.Type == model.PersistSourceIP || p.SessionPersistence.Type == model.PersistAppCookie
}

func (r *renderer) persistence(p model.Pool, l model.Listener, http bool) {
	switch kind := p.SessionPersistence.Type; {
	case kind == "":
	case kind == model.PersistSourceIP:
		r.line("stick-table type ipv6 size 10k peers amphorae") // it holds IPv4 too
		r.line("stick on src")
	case !http:
		r.fail("session_persistence cannot be %q without HTTP", kind)
	case kind == model.PersistAppCookie:
		// A digest tells long cookies apart, and keeps them off the wire between peers.
		r.line("stick-table type binary len 20 size 10k peers amphorae")
		r.line("stick store-response %s,sha1", r.sample("res.cook", "cookie_name", p.SessionPersistence.CookieName))
		r.line("stick match %s,sha1", r.sample("req.cook", "cookie_name", p.SessionPersistence.CookieName))
	case kind == model.PersistHTTPCookie && p.ID == l.DefaultPool:
		r.line("cookie SRV insert indirect nocache")
	case kind == model.PersistHTTPCookie: // the pools of one site must not overwrite each other's
		r.line("cookie SRV_%s insert indirect nocache", p.ID)
	default:
		r.fail("session_persistence cannot be %q", kind)
	}
}

func (r *renderer) server(m model.Member, p model.Pool, number int, options syntax) {
	defer r.within("member", m.ID)()
	if m.Backup {
		options += " backup"
	}
	if p.SessionPersistence.Type == model.PersistHTTPCookie {
		options += r.phrase(" cookie %s", hex.EncodeToString(r.digest(p, m)))
	}
	switch {
	case !m.AdminStateUp:
		options += " disabled"
	case p.Monitored():
		options += r.phrase(" track monitor:%s/%s", p.ID, probeName(m))
	}
	r.line("server %s %s id %s weight %s%s", m.ID, r.endpoint(m.Address, m.ProtocolPort), number, r.between(0, 256, "weight", m.Weight), options)
}

// digest stands for a member without spelling its ID, which may be its address.
func (r *renderer) digest(p model.Pool, m model.Member) []byte {
	sum := sha256.Sum256([]byte(r.lb.ID + "/" + p.ID + "/" + m.ID))
	return sum[:8]
}

// serverNumber takes one that does not depend on a member's place in the list.
// A table gives the clients of a member that is gone to whichever has its number.
func serverNumber(digest []byte, taken map[int]bool) int {
	number := int(binary.BigEndian.Uint32(digest)%math.MaxInt32) + 1
	for taken[number] {
		number = number%math.MaxInt32 + 1
	}
	taken[number] = true
	return number
}
