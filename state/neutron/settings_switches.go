package neutron

import (
	"os"
	"strings"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// remoteOptions are the options that lead to one OVSDB server.
type remoteOptions struct{ endpoints, certificate, key, ca config.Option }

func (r *settingsReader) switches(s *Settings) {
	s.IntegrationBridge, s.UseVeth = r.name(optIntegrationBridge), r.boolean(optUseVeth)
	s.OVS, s.OVSTLS = r.localSwitch()
	s.Southbound, s.SouthboundTLS = r.southbound()
	// Only the audit reads Northbound, and an agent's host often has no key for it.
	s.Northbound, s.NorthboundTLS = r.remote(optNorthbound)
}

func (r *settingsReader) localSwitch() (string, model.TLS) {
	endpoint, files := r.remote(optOVS)
	if endpoint == "" {
		endpoint = localSwitch()
	}
	r.needTLS(endpoint, optOVS)
	return endpoint, files
}

func (r *settingsReader) southbound() (string, model.TLS) {
	endpoints, files := r.remote(optSouthbound)
	if value, ok := r.value(optSouthbound.endpoints); ok && len(value.List()) == 0 {
		r.check(value.Faultf("the value is empty"))
	}
	r.needTLS(endpoints, optSouthbound)
	return endpoints, files
}

func (r *settingsReader) remote(options remoteOptions) (string, model.TLS) {
	value, _ := r.value(options.endpoints)
	endpoints := value.List()
	for i, endpoint := range endpoints {
		if !ovsdb.WellFormed(endpoint) {
			r.check(value.Faultf("endpoint %d is not unix:/PATH, tcp:HOST:PORT or ssl:HOST:PORT", i+1))
		}
	}
	return strings.Join(endpoints, ","),
		model.TLS{Certificate: r.text(options.certificate), Key: r.text(options.key), CA: r.text(options.ca)}
}

func (r *settingsReader) needTLS(endpoints string, options remoteOptions) {
	if !strings.Contains(","+endpoints, ",ssl:") {
		return
	}
	remote, _ := r.value(options.endpoints)
	for _, option := range []config.Option{options.certificate, options.key, options.ca} {
		if value, ok := r.value(option); ok && value.Text == "" {
			r.check(remote.Faultf("an ssl: endpoint needs %s", option.Key))
		}
	}
}

// localSwitch stands in for an unset ovsdb_connection. The stock agent then
// needs both the socket of a build from source and tcp:127.0.0.1:6640, which
// lead to one database. A packaged Open vSwitch has its socket under /run.
func localSwitch() string {
	const fromSource = "/usr/local/var/run/openvswitch/db.sock"
	if _, err := os.Stat(fromSource); err == nil {
		return "unix:" + fromSource
	}
	return "unix:/run/openvswitch/db.sock"
}
