package neutron

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// The metadata agent's options. docs/options.md lists them too.
var (
	optNovaHost     = config.Declare(config.DefaultSection, "nova_metadata_host", "127.0.0.1")
	optNovaPort     = config.Declare(config.DefaultSection, "nova_metadata_port", "8775")
	optNovaProtocol = config.Declare(config.DefaultSection, "nova_metadata_protocol", "http")
	optNovaInsecure = config.Declare(config.DefaultSection, "nova_metadata_insecure", "false")
	optSharedSecret = config.Declare(config.DefaultSection, "metadata_proxy_shared_secret", "")
	optNovaCA       = config.Declare(config.DefaultSection, "auth_ca_cert", "")
	optNovaCert     = config.Declare(config.DefaultSection, "nova_client_cert", "")
	optNovaKey      = config.Declare(config.DefaultSection, "nova_client_priv_key", "")

	optProxyUser  = config.Declare(config.DefaultSection, "metadata_proxy_user", "")
	optProxyGroup = config.Declare(config.DefaultSection, "metadata_proxy_group", "")
	optBacklog    = config.Declare(config.DefaultSection, "metadata_backlog", "4096")
	optDownTime   = config.Declare(config.DefaultSection, "agent_down_time", "75")

	optConnectTimeout   = config.Declare("metadata_haproxy", "timeout_connect", "30")
	optClientTimeout    = config.Declare("metadata_haproxy", "timeout_client", "32")
	optServerTimeout    = config.Declare("metadata_haproxy", "timeout_server", "32")
	optRequestTimeout   = config.Declare("metadata_haproxy", "timeout_http_request", "30")
	optKeepAliveTimeout = config.Declare("metadata_haproxy", "timeout_http_keep_alive", "30")

	optRateLimited = config.Declare("metadata_rate_limiting", "rate_limit_enabled", "false")
	optRateFamily  = config.Declare("metadata_rate_limiting", "ip_versions", "4")
	optBaseWindow  = config.Declare("metadata_rate_limiting", "base_window_duration", "10")
	optBaseLimit   = config.Declare("metadata_rate_limiting", "base_query_rate_limit", "10")
	optBurstWindow = config.Declare("metadata_rate_limiting", "burst_window_duration", "10")
	optBurstLimit  = config.Declare("metadata_rate_limiting", "burst_query_rate_limit", "10")
)

func metadataOptions() []config.Option {
	return []config.Option{
		optNovaHost, optNovaPort, optNovaProtocol, optNovaInsecure, optSharedSecret, optNovaCA, optNovaCert, optNovaKey,
		optProxyUser, optProxyGroup, optBacklog, optDownTime, optExtensions,
		optConnectTimeout, optClientTimeout, optServerTimeout, optRequestTimeout, optKeepAliveTimeout,
		optRateLimited, optRateFamily, optBaseWindow, optBaseLimit, optBurstWindow, optBurstLimit,
	}
}

// MetadataSettings is what Neutron's configuration files tell a metadata agent.
type MetadataSettings struct {
	// Intent has the endpoints and [model.Intent.Metadata].
	Intent   model.Intent
	Agent    ovn.Agent // the packaging that it stands in for
	DownTime time.Duration
	Logging
}

// ReadMetadataSettings is [ReadSettings] for the metadata agent.
func ReadMetadataSettings(program string, paths []ConfigPath) (MetadataSettings, error) {
	files, err := config.Load(config.WithDefaults("neutron", program, paths), slices.Concat(declaredOptions(), metadataOptions()))
	if err != nil {
		return MetadataSettings{}, err
	}
	r := &settingsReader{files: files}
	s := MetadataSettings{Agent: r.packaging(), DownTime: r.seconds(optDownTime), Logging: r.logging()}
	s.Intent.OVS, s.Intent.OVSTLS = r.localSwitch()
	s.Intent.Cluster.Southbound, s.Intent.Cluster.TLS = r.southbound()
	// Whether a network has metadata is the server's business, and shows in its port.
	s.Intent.Metadata = &model.Metadata{Enabled: true, Sync: model.SyncOff, Nova: r.nova(), RateLimit: r.rateLimit(), Proxy: r.proxy()}
	r.refuseValue(configSourceLimit)
	return s, errors.Join(r.faults...)
}

// packaging takes the metadata extension for a sign that neutron-ovn-agent is what we replace.
func (r *settingsReader) packaging() ovn.Agent {
	value, _ := r.value(optExtensions)
	if !slices.Contains(value.List(), "metadata") {
		return ovn.MetadataAgent
	}
	if len(value.List()) > 1 {
		r.check(value.Faultf("only the metadata extension is provided, and the others would stop with neutron-ovn-agent"))
	}
	return ovn.NeutronAgent
}

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

const maxHostName = 254

func (r *settingsReader) nova() model.Nova {
	host, ok := r.line(optNovaHost)
	if address, err := netip.ParseAddr(host.Text); ok && (err != nil || address.Zone() != "") && (len(host.Text) > maxHostName || !hostName.MatchString(host.Text)) {
		r.check(host.Faultf("expected a host name or an IP address, and nothing after it"))
	}
	protocol, ok := r.line(optNovaProtocol)
	if ok && protocol.Text != "http" && protocol.Text != "https" {
		r.check(protocol.Faultf("expected http or https"))
	}
	nova := model.Nova{
		URL:          protocol.Text + "://" + net.JoinHostPort(host.Text, strconv.Itoa(r.positive(optNovaPort, 65535))),
		SharedSecret: secret.New(r.text(optSharedSecret)),
	}
	insecure, files := r.boolean(optNovaInsecure), model.TLS{CA: r.text(optNovaCA), Certificate: r.text(optNovaCert), Key: r.text(optNovaKey)}
	if files.Certificate == "" || files.Key == "" {
		files.Certificate, files.Key = "", ""
	}
	if insecure {
		files.CA = ""
	}
	if protocol.Text == "https" {
		nova.TLS, nova.Insecure = files, insecure
	}
	return nova
}

func (r *settingsReader) proxy() model.MetadataProxy {
	return model.MetadataProxy{
		User: r.text(optProxyUser), Group: r.text(optProxyGroup), Backlog: r.positive(optBacklog, 1<<20),
		Timeouts: model.MetadataTimeouts{
			Connect: r.seconds(optConnectTimeout), Client: r.seconds(optClientTimeout), Server: r.seconds(optServerTimeout),
			Request: r.seconds(optRequestTimeout), KeepAlive: r.seconds(optKeepAliveTimeout),
		},
	}
}

func (r *settingsReader) rateLimit() *model.RateLimit {
	if !r.boolean(optRateLimited) {
		return nil
	}
	value, ok := r.line(optRateFamily)
	versions := value.List()
	if ok && (len(versions) == 0 || slices.ContainsFunc(versions, func(v string) bool { return v != "4" && v != "6" })) {
		r.check(value.Faultf("expected 4, 6 or both"))
	}
	return &model.RateLimit{
		IPv4: slices.Contains(versions, "4"), IPv6: slices.Contains(versions, "6"),
		Base:  model.RateWindow{Duration: r.seconds(optBaseWindow), Requests: r.positive(optBaseLimit, 1<<30)},
		Burst: model.RateWindow{Duration: r.seconds(optBurstWindow), Requests: r.positive(optBurstLimit, 1<<30)},
	}
}

func (r *settingsReader) positive(option config.Option, most int) int {
	value, ok := r.line(option)
	number, err := strconv.Atoi(value.Text)
	if ok && (err != nil || number < 1 || number > most) {
		r.check(value.Faultf("expected a number from 1 to %d", most))
	}
	return number
}
