package model

import (
	"cmp"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// Pool is a set of members, and how traffic is shared among them.
type Pool struct {
	ID                 string
	Name               string
	AdminStateUp       bool
	Protocol           Protocol
	LBAlgorithm        LBAlgorithm
	SessionPersistence SessionPersistence
	TLS                *PoolTLS // nil: members are spoken to in clear
	Members            []Member // sorted by ID
	HealthMonitor      *HealthMonitor
}

// Monitored reports whether the pool has an enabled health monitor.
func (p Pool) Monitored() bool { return p.HealthMonitor != nil && p.HealthMonitor.AdminStateUp }

// LBAlgorithm is how a member is chosen.
type LBAlgorithm string

// The algorithms.
const (
	RoundRobin       LBAlgorithm = "ROUND_ROBIN"
	LeastConnections LBAlgorithm = "LEAST_CONNECTIONS"
	SourceIP         LBAlgorithm = "SOURCE_IP"
	SourceIPPort     LBAlgorithm = "SOURCE_IP_PORT"
)

// SessionPersistence keeps a client with one member. The zero value does not.
type SessionPersistence struct {
	Type       PersistenceType
	CookieName string // for APP_COOKIE
	// Timeout is whole seconds, for UDP and SCTP and with the OVN provider. 0: [DefaultPersistenceTimeout].
	Timeout time.Duration
	// Granularity is the length of the prefix whose clients count as one, for UDP and SCTP. 0: the whole address.
	Granularity int
}

// Lasts is how long an idle client is remembered, or 0 without persistence.
func (p SessionPersistence) Lasts() time.Duration {
	if p.Type == "" {
		return 0
	}
	return cmp.Or(p.Timeout, DefaultPersistenceTimeout)
}

func (p SessionPersistence) byCookie() bool {
	return p.Type == PersistHTTPCookie || p.Type == PersistAppCookie
}

// ParseGranularity takes a netmask or a prefix length, and returns 0 for all else.
func ParseGranularity(text string) int {
	if mask, err := netip.ParseAddr(text); err == nil {
		length, _ := net.IPMask(mask.AsSlice()).Size()
		return length
	}
	length, _ := strconv.Atoi(text)
	return length
}

// DefaultPersistenceTimeout is Octavia's default.
const DefaultPersistenceTimeout = 360 * time.Second

// PersistenceType is what a client is known by.
type PersistenceType string

// The types of persistence.
const (
	PersistSourceIP   PersistenceType = "SOURCE_IP"
	PersistHTTPCookie PersistenceType = "HTTP_COOKIE"
	PersistAppCookie  PersistenceType = "APP_COOKIE"
)

// Member is a server. Its ID may spell its address, so clients are not to see it.
type Member struct {
	ID             string
	Name           string
	AdminStateUp   bool
	Address        netip.Addr
	ProtocolPort   int
	Weight         int // 0 to 256; 0 drains it
	Backup         bool
	MonitorAddress netip.Addr // zero: Address
	MonitorPort    int        // 0: ProtocolPort
}

// Endpoint is where traffic goes.
func (m Member) Endpoint() netip.AddrPort {
	return netip.AddrPortFrom(m.Address, uint16(m.ProtocolPort))
}

// MonitorEndpoint is where health checks go.
func (m Member) MonitorEndpoint() netip.AddrPort {
	return netip.AddrPortFrom(cmp.Or(m.MonitorAddress, m.Address), uint16(cmp.Or(m.MonitorPort, m.ProtocolPort)))
}

// HealthMonitor checks each member of a pool.
type HealthMonitor struct {
	ID             string
	Name           string
	AdminStateUp   bool
	Type           MonitorType
	Delay, Timeout time.Duration // whole seconds, at least one
	MaxRetries     int           // successes that bring a member up
	MaxRetriesDown int           // failures that take it down

	// The rest is zero but for HTTP and HTTPS.
	HTTPMethod    string
	URLPath       string
	ExpectedCodes []CodeRange
	HTTPVersion   string // "1.0" or "1.1"
	DomainName    string // for the Host header; needs 1.1
}

// CodeRange is the HTTP status codes from First to Last.
type CodeRange struct{ First, Last int }

// ParseCodeRanges takes Octavia's "200,202" and "200-204" or a mix, and returns nil for all else.
func ParseCodeRanges(text string) (codes []CodeRange) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if errFirst != nil || errLast != nil {
			return nil
		}
		codes = append(codes, CodeRange{first, last})
	}
	return codes
}

// MonitorType is how members are checked.
type MonitorType string

// The types of monitor.
const (
	MonitorHTTP       MonitorType = "HTTP"
	MonitorHTTPS      MonitorType = "HTTPS"
	MonitorPing       MonitorType = "PING"
	MonitorTCP        MonitorType = "TCP"
	MonitorTLSHello   MonitorType = "TLS-HELLO"
	MonitorUDPConnect MonitorType = "UDP-CONNECT"
	MonitorSCTP       MonitorType = "SCTP"
)

// SpeaksHTTP reports whether a check is an HTTP request.
func (t MonitorType) SpeaksHTTP() bool { return t == MonitorHTTP || t == MonitorHTTPS }
