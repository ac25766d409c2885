package neutron

import (
	"slices"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
)

// The options that are used. docs/options.md lists them too.
var (
	optHost            = declare(config.DefaultSection, "host", hostname())
	optStatePath       = declare(config.DefaultSection, "state_path", "/var/lib/neutron")
	optUseVeth         = declare(config.DefaultSection, "ovs_use_veth", "false")
	optDebug           = declare(config.DefaultSection, "debug", "false")
	optLogFile         = declare(config.DefaultSection, "log_file", "", "logfile")
	optLogDir          = declare(config.DefaultSection, "log_dir", "", "logdir")
	optDeviceDriver    = declare("vpnagent", "vpn_device_driver", "")
	optExtensions      = declare("agent", "extensions", "")
	optConfigBaseDir   = declare("ipsec", "config_base_dir", "$state_path/ipsec")
	optStrictProposals = declare("plumbline", "strict_proposals", "false")

	optTransportURL   = declare(config.DefaultSection, "transport_url", "rabbit://")
	optExchange       = declare(config.DefaultSection, "control_exchange", "neutron")
	optCallTimeout    = declare(config.DefaultSection, "rpc_response_timeout", "60")
	optMaxCallTimeout = declare(config.DefaultSection, "rpc_response_max_timeout", "600")
	optPing           = declare(config.DefaultSection, "rpc_ping_enabled", "false")

	optIntegrationBridge = declare("ovs", "integration_bridge", "br-int")

	optOVS = remoteOptions{
		endpoints:   declare("ovs", "ovsdb_connection", ""),
		certificate: declare("ovs", "ssl_cert_file", ""),
		key:         declare("ovs", "ssl_key_file", ""),
		ca:          declare("ovs", "ssl_ca_cert_file", ""),
	}
	optSouthbound = remoteOptions{
		endpoints:   declare("ovn", "ovn_sb_connection", "tcp:127.0.0.1:6642"),
		certificate: declare("ovn", "ovn_sb_certificate", ""),
		key:         declare("ovn", "ovn_sb_private_key", ""),
		ca:          declare("ovn", "ovn_sb_ca_cert", ""),
	}
	optNorthbound = remoteOptions{
		endpoints:   declare("ovn", "ovn_nb_connection", ""),
		certificate: declare("ovn", "ovn_nb_certificate", ""),
		key:         declare("ovn", "ovn_nb_private_key", ""),
		ca:          declare("ovn", "ovn_nb_ca_cert", ""),
	}
)

func declare(section, name, fallback string, formerNames ...string) config.Option {
	option := config.Option{Key: config.Key{Section: section, Name: name}, Default: fallback}
	for _, former := range formerNames {
		option.Formerly = append(option.Formerly, config.Key{Section: section, Name: former})
	}
	return option
}

func declaredOptions() []config.Option {
	options := []config.Option{
		optHost, optStatePath, optUseVeth, optDebug, optLogFile, optLogDir, optDeviceDriver, optExtensions, optConfigBaseDir,
		optStrictProposals, optIntegrationBridge,
		optTransportURL, optExchange, optCallTimeout, optMaxCallTimeout, optPing,
	}
	for _, remote := range []remoteOptions{optOVS, optSouthbound, optNorthbound} {
		options = append(options, remote.endpoints, remote.certificate, remote.key, remote.ca)
	}
	for _, limit := range optionLimits {
		options = append(options, limit.option)
	}
	return slices.Concat(options, db.Options(), rabbitOptions())
}
