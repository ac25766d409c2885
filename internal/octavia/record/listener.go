package record

import (
	"net/netip"

	"github.com/plumbline/plumbline/state/model"
)

// Listener is one of a load balancer's.
type Listener struct {
	Object
	ListenerSpec
	Policies []*Policy        `json:"l7policies"` // by position
	Stats    model.Statistics `json:"stats"`
}

// ListenerSpec is given at creation.
type ListenerSpec struct {
	Protocol     model.Protocol `json:"protocol"`
	ProtocolPort int            `json:"protocol_port"`
	ListenerSettings
}

// ListenerSettings can be changed. Timeouts are milliseconds, and 0 is the default.
type ListenerSettings struct {
	Basics
	Name                 string                  `json:"name"`
	Description          string                  `json:"description"`
	ConnectionLimit      int                     `json:"connection_limit"`
	DefaultPoolID        Optional                `json:"default_pool_id"`
	InsertHeaders        map[model.Header]string `json:"insert_headers"` // "true" or "false"
	AllowedCIDRs         []netip.Prefix          `json:"allowed_cidrs"`
	TimeoutClientData    int32                   `json:"timeout_client_data"`
	TimeoutMemberConnect int32                   `json:"timeout_member_connect"`
	TimeoutMemberData    int32                   `json:"timeout_member_data"`
	TimeoutTCPInspect    int32                   `json:"timeout_tcp_inspect"`
	ListenerTLS
}

// ListenerTLS is for TERMINATED_HTTPS.
type ListenerTLS struct {
	TLSOptions
	DefaultRef            Optional                   `json:"default_tls_container_ref"`
	SNIRefs               []string                   `json:"sni_container_refs"`
	ClientAuthentication  model.ClientAuthentication `json:"client_authentication"`
	ClientCARef           Optional                   `json:"client_ca_tls_container_ref"`
	ClientCRLRef          Optional                   `json:"client_crl_container_ref"`
	HSTSMaxAge            *int                       `json:"hsts_max_age"`
	HSTSIncludeSubdomains bool                       `json:"hsts_include_subdomains"`
	HSTSPreload           bool                       `json:"hsts_preload"`
}

// TLSOptions are null where TLS is not in use.
type TLSOptions struct {
	Ciphers  Optional           `json:"tls_ciphers"`
	Versions []model.TLSVersion `json:"tls_versions"`
	ALPN     []string           `json:"alpn_protocols"`
}

// DefaultListener has Octavia's defaults.
func DefaultListener() ListenerSpec {
	timeouts := model.DefaultTimeouts()
	return ListenerSpec{ListenerSettings: ListenerSettings{
		Basics:               defaultBasics(),
		ConnectionLimit:      model.Unlimited,
		InsertHeaders:        map[model.Header]string{},
		TimeoutClientData:    int32(timeouts.ClientData.Milliseconds()),
		TimeoutMemberConnect: int32(timeouts.MemberConnect.Milliseconds()),
		TimeoutMemberData:    int32(timeouts.MemberData.Milliseconds()),
		ListenerTLS:          ListenerTLS{SNIRefs: []string{}, ClientAuthentication: model.ClientAuthNone},
	}}
}

// Policy is an L7 policy. Its position is its place among its listener's, from 1.
type Policy struct {
	Object
	PolicySettings
	Rules []*Rule `json:"rules"`
	// PositionBefore is where it was, while a pending update moves it.
	PositionBefore int `json:"position_before,omitempty"`
}

// PolicySettings can be changed.
type PolicySettings struct {
	Basics
	Name             string         `json:"name"`
	Description      string         `json:"description"`
	Action           model.L7Action `json:"action"`
	RedirectPoolID   Optional       `json:"redirect_pool_id"`
	RedirectURL      Optional       `json:"redirect_url"`
	RedirectPrefix   Optional       `json:"redirect_prefix"`
	RedirectHTTPCode *int           `json:"redirect_http_code"`
}

// DefaultPolicy has Octavia's defaults.
func DefaultPolicy() PolicySettings { return PolicySettings{Basics: defaultBasics()} }

// Rule is one of a policy's.
type Rule struct {
	Object
	RuleSettings
}

// RuleSettings can be changed.
type RuleSettings struct {
	Basics
	Type        model.RuleType    `json:"type"`
	CompareType model.CompareType `json:"compare_type"`
	Key         Optional          `json:"key"`
	Value       string            `json:"value"`
	Invert      bool              `json:"invert"`
}

// DefaultRule has Octavia's defaults.
func DefaultRule() RuleSettings { return RuleSettings{Basics: defaultBasics()} }
