package model

// This file lists the values that each of Octavia's attributes can take,
// whatever the provider.

// Topologies lists them all.
func Topologies() []Topology { return []Topology{Single, ActiveStandby} }

// ListenerProtocols lists what a listener may speak.
func ListenerProtocols() []Protocol {
	return []Protocol{ProtocolHTTP, ProtocolHTTPS, ProtocolTerminatedHTTPS, ProtocolTCP, ProtocolUDP, ProtocolSCTP}
}

// PoolProtocols lists what a pool may speak.
func PoolProtocols() []Protocol {
	return []Protocol{ProtocolHTTP, ProtocolHTTPS, ProtocolProxy, ProtocolProxyV2, ProtocolTCP, ProtocolUDP, ProtocolSCTP}
}

// LBAlgorithms lists them all.
func LBAlgorithms() []LBAlgorithm {
	return []LBAlgorithm{RoundRobin, LeastConnections, SourceIP, SourceIPPort}
}

// PersistenceTypes lists them all.
func PersistenceTypes() []PersistenceType {
	return []PersistenceType{PersistSourceIP, PersistHTTPCookie, PersistAppCookie}
}

// MonitorTypes lists them all.
func MonitorTypes() []MonitorType {
	return []MonitorType{MonitorHTTP, MonitorHTTPS, MonitorPing, MonitorTCP, MonitorTLSHello, MonitorUDPConnect, MonitorSCTP}
}

// HTTPMethods lists those of a health monitor.
func HTTPMethods() []string {
	return []string{"GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH"}
}

// HTTPVersions lists those of a health monitor.
func HTTPVersions() []string { return []string{"1.0", "1.1"} }

// Headers lists them all.
func Headers() []Header {
	return []Header{
		HeaderForwardedFor, HeaderForwardedPort, HeaderForwardedProto, HeaderSSLClientVerify, HeaderSSLClientHasCert, HeaderSSLClientDN,
		HeaderSSLClientCN, HeaderSSLIssuer, HeaderSSLClientSHA1, HeaderSSLClientNotBefore, HeaderSSLClientNotAfter,
	}
}

// L7Actions lists them all.
func L7Actions() []L7Action {
	return []L7Action{ActionReject, ActionRedirectToPool, ActionRedirectToURL, ActionRedirectPrefix}
}

// RuleTypes lists them all.
func RuleTypes() []RuleType {
	return []RuleType{RuleHostName, RulePath, RuleFileType, RuleHeader, RuleCookie, RuleSSLConnHasCert, RuleSSLVerifyResult, RuleSSLDNField}
}

// CompareTypes lists them all.
func CompareTypes() []CompareType {
	return []CompareType{CompareEqualTo, CompareStartsWith, CompareEndsWith, CompareContains, CompareRegex}
}

// TLSVersions lists them all, the oldest first.
func TLSVersions() []TLSVersion { return []TLSVersion{TLS10, TLS11, TLS12, TLS13} }

// ALPNProtocols lists them all, the best first.
func ALPNProtocols() []string { return []string{"h2", "http/1.1", "http/1.0"} }

// ClientAuthentications lists them all.
func ClientAuthentications() []ClientAuthentication {
	return []ClientAuthentication{ClientAuthNone, ClientAuthOptional, ClientAuthMandatory}
}
