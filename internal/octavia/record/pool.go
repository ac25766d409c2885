package record

import (
	"net/netip"

	"github.com/plumbline/plumbline/state/model"
)

// Pool is one of a load balancer's. Any of its listeners may use it.
type Pool struct {
	Object
	PoolSpec
	Members []*Member `json:"members"`
	Monitor *Monitor  `json:"healthmonitor"`
}

// PoolSpec is given at creation.
type PoolSpec struct {
	Protocol model.Protocol `json:"protocol"`
	PoolSettings
}

// PoolSettings can be changed.
type PoolSettings struct {
	Basics
	Name        string            `json:"name"`
	Description string            `json:"description"`
	LBAlgorithm model.LBAlgorithm `json:"lb_algorithm"`
	Persistence *Persistence      `json:"session_persistence"`
	// TLSEnabled switches the rest on.
	TLSEnabled bool `json:"tls_enabled"`
	TLSOptions
	CertificateRef Optional `json:"tls_container_ref"`
	CARef          Optional `json:"ca_tls_container_ref"`
	CRLRef         Optional `json:"crl_container_ref"`
}

// DefaultPool has Octavia's defaults.
func DefaultPool() PoolSpec { return PoolSpec{PoolSettings: PoolSettings{Basics: defaultBasics()}} }

// Persistence is a pool's session persistence.
type Persistence struct {
	Type        model.PersistenceType `json:"type"`
	CookieName  Optional              `json:"cookie_name"`
	Timeout     *int32                `json:"persistence_timeout"`     // seconds
	Granularity Optional              `json:"persistence_granularity"` // a netmask
}

// Member is one of a pool's.
type Member struct {
	Object
	MemberSpec
}

// MemberSpec is given at creation.
type MemberSpec struct {
	Address      netip.Addr `json:"address"`
	ProtocolPort int        `json:"protocol_port"`
	SubnetID     Optional   `json:"subnet_id"`
	MemberSettings
}

// Endpoint tells a member from the others of its pool.
type Endpoint struct {
	Address netip.Addr
	Port    int
}

// Endpoint is its address and port.
func (m MemberSpec) Endpoint() Endpoint { return Endpoint{m.Address, m.ProtocolPort} }

// MemberSettings can be changed.
type MemberSettings struct {
	Basics
	Name           string      `json:"name"`
	Weight         int         `json:"weight"`
	Backup         bool        `json:"backup"`
	MonitorAddress *netip.Addr `json:"monitor_address"`
	MonitorPort    *int        `json:"monitor_port"`
}

// DefaultMember has Octavia's defaults.
func DefaultMember() MemberSpec {
	return MemberSpec{MemberSettings: MemberSettings{Basics: defaultBasics(), Weight: 1}}
}

// Monitor is a pool's health monitor.
type Monitor struct {
	Object
	MonitorSpec
}

// MonitorSpec is given at creation.
type MonitorSpec struct {
	Type model.MonitorType `json:"type"`
	MonitorSettings
}

// MonitorSettings can be changed. Times are seconds.
type MonitorSettings struct {
	Basics
	Name           string   `json:"name"`
	Delay          int32    `json:"delay"`
	Timeout        int32    `json:"timeout"`
	MaxRetries     int      `json:"max_retries"`
	MaxRetriesDown int      `json:"max_retries_down"`
	HTTPMethod     Optional `json:"http_method"`
	URLPath        Optional `json:"url_path"`
	ExpectedCodes  Optional `json:"expected_codes"`
	HTTPVersion    *float64 `json:"http_version"`
	DomainName     Optional `json:"domain_name"`
}

// DefaultMonitor has Octavia's defaults.
func DefaultMonitor() MonitorSpec {
	return MonitorSpec{MonitorSettings: MonitorSettings{Basics: defaultBasics(), MaxRetriesDown: 3}}
}
