package model

// Provider names what implements a load balancer.
type Provider string

// The providers.
const (
	ProviderAmphora Provider = "amphora"
	ProviderOVN     Provider = "ovn"
)

// Providers lists them all, the default first.
func Providers() []Provider { return []Provider{ProviderAmphora, ProviderOVN} }

// Capabilities is what a provider can do. Validation refuses all else by name.
type Capabilities struct {
	Provider    Provider
	Topologies  []Topology
	Protocols   []Protocol    // of listeners and pools
	Algorithms  []LBAlgorithm // the default first
	Persistence []PersistenceType
	Monitors    []MonitorType
	// Amphorae means that traffic passes through appliances. Without them there are
	// no limits, timeouts, allowed CIDRs, weights, backups, monitor addresses or statistics,
	// and a listener is only as well as its pool.
	Amphorae bool
}

// Capabilities is zero for a provider that does not exist. They are declared
// here so that a source can check intent without a driver.
func (p Provider) Capabilities() Capabilities {
	switch p {
	case ProviderAmphora:
		return Capabilities{
			Provider: p, Amphorae: true,
			Topologies:  []Topology{Single, ActiveStandby},
			Protocols:   []Protocol{ProtocolHTTP, ProtocolHTTPS, ProtocolTerminatedHTTPS, ProtocolTCP, ProtocolUDP, ProtocolProxy, ProtocolProxyV2},
			Algorithms:  []LBAlgorithm{RoundRobin, LeastConnections, SourceIP, SourceIPPort},
			Persistence: []PersistenceType{PersistSourceIP, PersistHTTPCookie, PersistAppCookie},
			Monitors:    []MonitorType{MonitorHTTP, MonitorHTTPS, MonitorPing, MonitorTCP, MonitorTLSHello, MonitorUDPConnect},
		}
	case ProviderOVN:
		return Capabilities{
			Provider:    p,
			Topologies:  []Topology{Single},
			Protocols:   []Protocol{ProtocolTCP, ProtocolUDP},
			Algorithms:  []LBAlgorithm{SourceIPPort, SourceIP},
			Persistence: []PersistenceType{PersistSourceIP},
			Monitors:    []MonitorType{MonitorTCP, MonitorUDPConnect},
		}
	}
	return Capabilities{}
}
