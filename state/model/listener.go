package model

import (
	"net/netip"
	"time"
)

// Unlimited is the connection limit of a listener that sets none.
const Unlimited = -1

// Listener takes one protocol on one port of every VIP.
type Listener struct {
	ID              string
	Name            string
	AdminStateUp    bool
	Protocol        Protocol
	ProtocolPort    int
	ConnectionLimit int            // positive, or [Unlimited]
	DefaultPool     string         // a pool's ID, or empty
	InsertHeaders   []Header       // sorted
	AllowedCIDRs    []netip.Prefix // empty: every client
	Timeouts        Timeouts
	TLS             *ListenerTLS // for TERMINATED_HTTPS, and nil otherwise
	L7Policies      []L7Policy   // by position
}

// Timeouts are whole milliseconds. Only TCPInspect may be zero.
type Timeouts struct{ ClientData, MemberConnect, MemberData, TCPInspect time.Duration }

// DefaultTimeouts is Octavia's default.
func DefaultTimeouts() Timeouts {
	return Timeouts{ClientData: 50 * time.Second, MemberConnect: 5 * time.Second, MemberData: 50 * time.Second}
}

// Header is one that a listener can add to requests.
type Header string

// The headers. Those that begin with X-SSL need TERMINATED_HTTPS.
const (
	HeaderForwardedFor       Header = "X-Forwarded-For"
	HeaderForwardedPort      Header = "X-Forwarded-Port"
	HeaderForwardedProto     Header = "X-Forwarded-Proto"
	HeaderSSLClientVerify    Header = "X-SSL-Client-Verify"
	HeaderSSLClientHasCert   Header = "X-SSL-Client-Has-Cert"
	HeaderSSLClientDN        Header = "X-SSL-Client-DN"
	HeaderSSLClientCN        Header = "X-SSL-Client-CN"
	HeaderSSLIssuer          Header = "X-SSL-Issuer"
	HeaderSSLClientSHA1      Header = "X-SSL-Client-SHA1"
	HeaderSSLClientNotBefore Header = "X-SSL-Client-Not-Before"
	HeaderSSLClientNotAfter  Header = "X-SSL-Client-Not-After"
)

// L7Policy acts on the requests that match all of its enabled rules, and with
// none on no request. Rejections come before redirections, and those before
// choices of a pool, whatever their positions.
type L7Policy struct {
	ID               string
	Name             string
	AdminStateUp     bool
	Action           L7Action
	RedirectPool     string // a pool's ID, for REDIRECT_TO_POOL
	RedirectURL      string // for REDIRECT_TO_URL
	RedirectPrefix   string // for REDIRECT_PREFIX
	RedirectHTTPCode int    // for those two, and 0 otherwise
	Rules            []L7Rule
}

// DefaultRedirectHTTPCode is Octavia's default.
const DefaultRedirectHTTPCode = 302

// L7Action is what a policy does.
type L7Action string

// The actions.
const (
	ActionReject         L7Action = "REJECT"
	ActionRedirectToPool L7Action = "REDIRECT_TO_POOL"
	ActionRedirectToURL  L7Action = "REDIRECT_TO_URL"
	ActionRedirectPrefix L7Action = "REDIRECT_PREFIX"
)

// L7Rule is one test of a request.
type L7Rule struct {
	ID           string
	AdminStateUp bool
	Type         RuleType
	CompareType  CompareType
	Key          string // for HEADER, COOKIE and SSL_DN_FIELD
	Value        string // any text without control characters
	Invert       bool
}

// RuleType is the part of a request that a rule looks at.
type RuleType string

// The types of rule.
const (
	RuleHostName        RuleType = "HOST_NAME"
	RulePath            RuleType = "PATH"
	RuleFileType        RuleType = "FILE_TYPE"
	RuleHeader          RuleType = "HEADER"
	RuleCookie          RuleType = "COOKIE"
	RuleSSLConnHasCert  RuleType = "SSL_CONN_HAS_CERT"
	RuleSSLVerifyResult RuleType = "SSL_VERIFY_RESULT"
	RuleSSLDNField      RuleType = "SSL_DN_FIELD"
)

// CompareType is how a rule compares.
type CompareType string

// The comparisons.
const (
	CompareEqualTo    CompareType = "EQUAL_TO"
	CompareStartsWith CompareType = "STARTS_WITH"
	CompareEndsWith   CompareType = "ENDS_WITH"
	CompareContains   CompareType = "CONTAINS"
	CompareRegex      CompareType = "REGEX"
)
