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

// The options that are used. docs/options.md lists them too.
var (
	optHost    = declare(config.DefaultSection, "host", "")
	optDebug   = declare(config.DefaultSection, "debug", "false")
	optLogFile = declare(config.DefaultSection, "log_file", "")
	optLogDir  = declare(config.DefaultSection, "log_dir", "")

	optBindHost        = declare("api_settings", "bind_host", "127.0.0.1")
	optBindPort        = declare("api_settings", "bind_port", "9876")
	optAuthStrategy    = declare("api_settings", "auth_strategy", "keystone")
	optProviders       = declare("api_settings", "enabled_provider_drivers", "amphora:")
	optDefaultProvider = declare("api_settings", "default_provider_driver", "amphora")
	optBaseURL         = declare("api_settings", "api_base_uri", "")
	optImageTag        = declare("controller_worker", "amp_image_tag", "")
	optZone            = declare("nova", "availability_zone", "")
	optTopology        = declare("controller_worker", "loadbalancer_topology", string(model.Single))

	optTokenLife = declare(tokenSection, "token_cache_time", "60")
	optRoles     = declare("plumbline", "roles", "default")

	optVIPByPort    = declare("networking", "allow_vip_port_id", "true")
	optVIPBySubnet  = declare("networking", "allow_vip_subnet_id", "true")
	optVIPByNetwork = declare("networking", "allow_vip_network_id", "true")
	optVIPNetworks  = declare("networking", "valid_vip_networks", "")

	optQuotas = map[record.Kind]config.Option{
		record.KindLoadBalancer: declare("quotas", "default_load_balancer_quota", "-1"),
		record.KindListener:     declare("quotas", "default_listener_quota", "-1"),
		record.KindPool:         declare("quotas", "default_pool_quota", "-1"),
		record.KindMember:       declare("quotas", "default_member_quota", "-1"),
		record.KindMonitor:      declare("quotas", "default_health_monitor_quota", "-1"),
		record.KindPolicy:       declare("quotas", "default_l7policy_quota", "-1"),
		record.KindRule:         declare("quotas", "default_l7rule_quota", "-1"),
	}

	optOVS = remoteOptions{
		declare("ovs", "ovsdb_connection", model.DefaultOVS),
		declare("ovs", "ssl_cert_file", ""), declare("ovs", "ssl_key_file", ""), declare("ovs", "ssl_ca_cert_file", ""),
	}
	optNorthbound = ovnOptions("ovn_nb_", "tcp:127.0.0.1:6641")
	optSouthbound = ovnOptions("ovn_sb_", "tcp:127.0.0.1:6642")
)

// The options that are read only to be refused.
var (
	optCertManager = declare(barbicanSection, "cert_manager", "barbican_cert_manager")
	optPolicyFile  = declare("oslo_policy", "policy_file", "")
	optReservedIPs = declare("networking", "reserved_ips", "")

	unsupportedLimits = []config.Option{
		declare("api_settings", "allow_tls_terminated_listeners", "true"),
		declare("api_settings", "allow_ping_health_monitors", "true"),
		declare("api_settings", "tls_cipher_prohibit_list", ""),
		declare("api_settings", "tls_cipher_allow_list", ""),
		declare("api_settings", "minimum_tls_version", ""),
	}
)

// remoteOptions are the options that lead to one OVSDB server.
type remoteOptions struct{ endpoints, certificate, key, ca config.Option }

func ovnOptions(prefix, endpoint string) remoteOptions {
	return remoteOptions{
		declare("ovn", prefix+"connection", endpoint),
		declare("ovn", prefix+"certificate", ""), declare("ovn", prefix+"private_key", ""), declare("ovn", prefix+"ca_cert", ""),
	}
}

func declare(section, name, fallback string) config.Option {
	return config.Option{Key: config.Key{Section: section, Name: name}, Default: fallback}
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
