package neutron

import (
	"slices"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
)

// The options that are used. docs/options.md lists them too.
var (
	optHost            = config.Declare(config.DefaultSection, "host", hostname())
	optStatePath       = config.Declare(config.DefaultSection, "state_path", "/var/lib/neutron")
	optUseVeth         = config.Declare(config.DefaultSection, "ovs_use_veth", "false")
	optDebug           = config.Declare(config.DefaultSection, "debug", "false")
	optLogFile         = config.Declare(config.DefaultSection, "log_file", "", "logfile")
	optLogDir          = config.Declare(config.DefaultSection, "log_dir", "", "logdir")
	optDeviceDriver    = config.Declare("vpnagent", "vpn_device_driver", "")
	optExtensions      = config.Declare("agent", "extensions", "")
	optConfigBaseDir   = config.Declare("ipsec", "config_base_dir", "$state_path/ipsec")
	optStrictProposals = config.Declare("plumbline", "strict_proposals", "false")

	optTransportURL   = config.Declare(config.DefaultSection, "transport_url", "rabbit://")
	optExchange       = config.Declare(config.DefaultSection, "control_exchange", "neutron")
	optCallTimeout    = config.Declare(config.DefaultSection, "rpc_response_timeout", "60")
	optMaxCallTimeout = config.Declare(config.DefaultSection, "rpc_response_max_timeout", "600")
	optPing           = config.Declare(config.DefaultSection, "rpc_ping_enabled", "false")

	optIntegrationBridge = config.Declare("ovs", "integration_bridge", "br-int")

	optOVS = remoteOptions{
		endpoints:   config.Declare("ovs", "ovsdb_connection", ""),
		certificate: config.Declare("ovs", "ssl_cert_file", ""),
		key:         config.Declare("ovs", "ssl_key_file", ""),
		ca:          config.Declare("ovs", "ssl_ca_cert_file", ""),
	}
	optSouthbound = remoteOptions{
		endpoints:   config.Declare("ovn", "ovn_sb_connection", "tcp:127.0.0.1:6642"),
		certificate: config.Declare("ovn", "ovn_sb_certificate", ""),
		key:         config.Declare("ovn", "ovn_sb_private_key", ""),
		ca:          config.Declare("ovn", "ovn_sb_ca_cert", ""),
	}
	optNorthbound = remoteOptions{
		endpoints:   config.Declare("ovn", "ovn_nb_connection", ""),
		certificate: config.Declare("ovn", "ovn_nb_certificate", ""),
		key:         config.Declare("ovn", "ovn_nb_private_key", ""),
		ca:          config.Declare("ovn", "ovn_nb_ca_cert", ""),
	}
)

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
