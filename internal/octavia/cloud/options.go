package cloud

import (
	"maps"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/state/model"
)

// The sections with keystoneauth's options.
const (
	tokenSection    = "keystone_authtoken"
	accountSection  = "service_auth"
	neutronSection  = "neutron"
	barbicanSection = "certificates"
)

// AccountSections lists the sections with keystoneauth's options. Those of Neutron's files are among them.
func AccountSections() []string {
	return []string{tokenSection, accountSection, neutronSection, barbicanSection}
}

// The options that are used. docs/options.md lists them too.
var (
	optHost    = config.Declare(config.DefaultSection, "host", "")
	optDebug   = config.Declare(config.DefaultSection, "debug", "false")
	optLogFile = config.Declare(config.DefaultSection, "log_file", "")
	optLogDir  = config.Declare(config.DefaultSection, "log_dir", "")

	optBindHost        = config.Declare("api_settings", "bind_host", "127.0.0.1")
	optBindPort        = config.Declare("api_settings", "bind_port", "9876")
	optAuthStrategy    = config.Declare("api_settings", "auth_strategy", "keystone")
	optProviders       = config.Declare("api_settings", "enabled_provider_drivers", "amphora:")
	optDefaultProvider = config.Declare("api_settings", "default_provider_driver", "amphora")
	optBaseURL         = config.Declare("api_settings", "api_base_uri", "")
	optImageTag        = config.Declare("controller_worker", "amp_image_tag", "")
	optZone            = config.Declare("nova", "availability_zone", "")
	optTopology        = config.Declare("controller_worker", "loadbalancer_topology", string(model.Single))

	optTokenLife = config.Declare(tokenSection, "token_cache_time", "60")
	optRoles     = config.Declare("plumbline", "roles", "default")

	optVIPByPort    = config.Declare("networking", "allow_vip_port_id", "true")
	optVIPBySubnet  = config.Declare("networking", "allow_vip_subnet_id", "true")
	optVIPByNetwork = config.Declare("networking", "allow_vip_network_id", "true")
	optVIPNetworks  = config.Declare("networking", "valid_vip_networks", "")

	optQuotas = map[record.Kind]config.Option{
		record.KindLoadBalancer: config.Declare("quotas", "default_load_balancer_quota", "-1"),
		record.KindListener:     config.Declare("quotas", "default_listener_quota", "-1"),
		record.KindPool:         config.Declare("quotas", "default_pool_quota", "-1"),
		record.KindMember:       config.Declare("quotas", "default_member_quota", "-1"),
		record.KindMonitor:      config.Declare("quotas", "default_health_monitor_quota", "-1"),
		record.KindPolicy:       config.Declare("quotas", "default_l7policy_quota", "-1"),
		record.KindRule:         config.Declare("quotas", "default_l7rule_quota", "-1"),
	}

	optOVS = remoteOptions{
		config.Declare("ovs", "ovsdb_connection", model.DefaultOVS),
		config.Declare("ovs", "ssl_cert_file", ""), config.Declare("ovs", "ssl_key_file", ""), config.Declare("ovs", "ssl_ca_cert_file", ""),
	}
	optNorthbound = ovnOptions("ovn_nb_", "tcp:127.0.0.1:6641")
	optSouthbound = ovnOptions("ovn_sb_", "tcp:127.0.0.1:6642")
)

// The options that are read only to be refused.
var (
	optCertManager = config.Declare(barbicanSection, "cert_manager", "barbican_cert_manager")
	optPolicyFile  = config.Declare("oslo_policy", "policy_file", "")
	optReservedIPs = config.Declare("networking", "reserved_ips", "")

	unsupportedLimits = []config.Option{
		config.Declare("api_settings", "allow_tls_terminated_listeners", "true"),
		config.Declare("api_settings", "allow_ping_health_monitors", "true"),
		config.Declare("api_settings", "tls_cipher_prohibit_list", ""),
		config.Declare("api_settings", "tls_cipher_allow_list", ""),
		config.Declare("api_settings", "minimum_tls_version", ""),
	}
)

// remoteOptions are the options that lead to one OVSDB server.
type remoteOptions struct{ endpoints, certificate, key, ca config.Option }

func ovnOptions(prefix, endpoint string) remoteOptions {
	return remoteOptions{
		config.Declare("ovn", prefix+"connection", endpoint),
		config.Declare("ovn", prefix+"certificate", ""), config.Declare("ovn", prefix+"private_key", ""), config.Declare("ovn", prefix+"ca_cert", ""),
	}
}

func ownOptions() []config.Option {
	options := []config.Option{
		optHost, optDebug, optLogFile, optLogDir, optBindHost, optBindPort, optAuthStrategy, optProviders, optDefaultProvider, optTopology,
		optBaseURL, optImageTag, optZone, optTokenLife, optRoles,
		optVIPByPort, optVIPBySubnet, optVIPByNetwork, optVIPNetworks, optCertManager, optPolicyFile, optReservedIPs,
	}
	for _, remote := range []remoteOptions{optOVS, optNorthbound, optSouthbound} {
		options = append(options, remote.endpoints, remote.certificate, remote.key, remote.ca)
	}
	return slices.AppendSeq(append(options, unsupportedLimits...), maps.Values(optQuotas))
}

func declaredOptions() []config.Option {
	return slices.Concat(ownOptions(), healthOptions(), housekeepingOptions(), openstack.Options(tokenSection), openstack.Options(accountSection),
		openstack.Options(neutronSection), openstack.Options(barbicanSection))
}
