package cloud

import (
	"cmp"
	"maps"
	"math"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia"
)

// Settings is what octavia.conf says, but for the database.
type Settings struct {
	Listen   string // HOST:PORT
	BaseURL  string // may be empty
	Keystone bool   // false: every caller is an administrator
	// Providers are those on offer, the default first.
	Providers        []model.Provider
	Topology         model.Topology
	ImageTags, Zones []string            // what a flavor may name; may be empty
	Quotas           map[record.Kind]int // the defaults that are limits
	Health           health.Settings
	Housekeeping     octavia.Housekeeping

	Host    string // what Neutron calls this chassis; empty if it is not set
	OVS     string
	OVSTLS  model.TLS
	Cluster model.Cluster // zero unless the ovn provider is on offer

	Debug           bool
	LogFile, LogDir string

	keystone, neutron, barbican openstack.Config
	roles                       roleScheme
	tokenLife                   time.Duration
	vips                        vipRules
}

// Choices are the command line's, which come before the files.
type Choices struct {
	// Auth, unless empty, is "keystone" or "none".
	Auth string
	// Standalone means that networks and secrets are not the cloud's, and need no account.
	Standalone bool
}

// ReadSettings reads paths, which are in command-line order, as octavia-api
// would. Its error has a line for each fault, and quotes no value.
func ReadSettings(paths []config.Path, choices Choices) (Settings, error) {
	files, err := config.Load(config.WithDefaults("octavia", "octavia-api", paths), declaredOptions())
	if err != nil {
		return Settings{}, err
	}
	r := &reader{config.Reader{Files: files}}
	s := Settings{
		BaseURL: r.baseURL(), Quotas: r.quotas(), Health: r.health(), Housekeeping: r.housekeeping(),
		ImageTags: r.list(optImageTag), Zones: r.list(optZone),
		Listen: r.listen(), Providers: r.providers(),
		Keystone: cmp.Or(choices.Auth, r.choice(optAuthStrategy, "keystone", "noauth")) == "keystone",
		Topology: model.Topology(r.choice(optTopology, string(model.Single), string(model.ActiveStandby))),
		Debug:    r.Bool(optDebug.Key), LogFile: r.text(optLogFile), LogDir: r.text(optLogDir),

		Host:      r.word(optHost),
		roles:     roleSchemes[r.choice(optRoles, "default", "advanced")],
		tokenLife: time.Duration(r.number(optTokenLife, -1, 3600)) * time.Second,
		vips: vipRules{
			byPort: r.Bool(optVIPByPort.Key), bySubnet: r.Bool(optVIPBySubnet.Key), byNetwork: r.Bool(optVIPByNetwork.Key),
			networks: r.networks(),
		},
	}
	s.OVS, s.OVSTLS = r.remote(optOVS)
	if slices.Contains(s.Providers, model.ProviderOVN) {
		s.Cluster = r.cluster()
	}
	r.services(&s, choices.Standalone)
	r.refuse()
	return s, r.Err()
}

type reader struct{ config.Reader }

func (r *reader) text(option config.Option) string { return r.Line(option.Key).Text }

func (r *reader) faultUnless(sound bool, option config.Option, format string, arguments ...any) {
	if !sound {
		r.Check(r.Line(option.Key).Faultf(format, arguments...))
	}
}

func (r *reader) word(option config.Option) string {
	text := r.text(option)
	r.faultUnless(len(strings.Fields(text)) <= 1, option, "expected one word; a comment needs a line of its own")
	return text
}

func (r *reader) choice(option config.Option, choices ...string) string {
	text := r.text(option)
	r.faultUnless(slices.Contains(choices, text), option, "expected %s", strings.Join(choices, " or "))
	return text
}

func (r *reader) number(option config.Option, least, most int) int {
	n, err := strconv.Atoi(r.text(option))
	r.faultUnless(err == nil && least <= n && n <= most, option, "expected a number from %d to %d", least, most)
	return n
}

// list may go on over several lines.
func (r *reader) list(option config.Option) []string {
	value, err := r.Files.Get(option.Key)
	r.Check(err)
	return value.List()
}

func (r *reader) listen() string {
	_, err := netip.ParseAddr(r.text(optBindHost))
	r.faultUnless(err == nil, optBindHost, "expected an IP address")
	return net.JoinHostPort(r.text(optBindHost), strconv.Itoa(r.number(optBindPort, 1, 65535)))
}

func (r *reader) baseURL() string {
	text := r.text(optBaseURL)
	u, err := url.Parse(text)
	r.faultUnless(text == "" || err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "", optBaseURL, "expected an http or https URL")
	return strings.TrimRight(text, "/")
}

func (r *reader) quotas() map[record.Kind]int {
	quotas := map[record.Kind]int{}
	for _, kind := range slices.Sorted(maps.Keys(optQuotas)) {
		if limit := r.number(optQuotas[kind], -1, math.MaxInt32); limit >= 0 {
			quotas[kind] = limit
		}
	}
	return quotas
}

func (r *reader) networks() []string {
	ids := r.list(optVIPNetworks)
	for i := range ids {
		ids[i] = strings.ToLower(ids[i])
		r.faultUnless(isUUID(ids[i]), optVIPNetworks, "item %d is not a network's id", i+1)
	}
	return ids
}

// providers reads NAME:DESCRIPTION pairs.
func (r *reader) providers() []model.Provider {
	named := func(name string) model.Provider {
		if name = strings.Trim(name, `'" `); name == "octavia" || name == "amphorav2" {
			return model.ProviderAmphora
		}
		return model.Provider(name)
	}
	preferred := named(r.text(optDefaultProvider))
	offered, enabled := []model.Provider{preferred}, false
	for i, pair := range r.list(optProviders) {
		name, _, isPair := strings.Cut(pair, ":")
		if !isPair {
			continue // It is the rest of a description that has a comma.
		}
		provider := named(name)
		r.faultUnless(slices.Contains(model.Providers(), provider), optProviders, "item %d names neither amphora nor ovn", i+1)
		if enabled = enabled || provider == preferred; !slices.Contains(offered, provider) {
			offered = append(offered, provider)
		}
	}
	r.faultUnless(enabled, optDefaultProvider, "is not among %s", optProviders.Name)
	return offered
}

func (r *reader) remote(options remoteOptions) (string, model.TLS) {
	endpoints := r.list(options.endpoints)
	files := model.TLS{Certificate: r.text(options.certificate), Key: r.text(options.key), CA: r.text(options.ca)}
	r.faultUnless(len(endpoints) > 0, options.endpoints, "the value is empty")
	for i, endpoint := range endpoints {
		r.faultUnless(ovsdb.WellFormed(endpoint), options.endpoints, "endpoint %d is not unix:/PATH, tcp:HOST:PORT or ssl:HOST:PORT", i+1)
		r.faultUnless(!strings.HasPrefix(endpoint, "ssl:") || files.Certificate != "" && files.Key != "" && files.CA != "", options.endpoints,
			"an ssl: endpoint needs %s, %s and %s", options.certificate.Name, options.key.Name, options.ca.Name)
	}
	return strings.Join(endpoints, ","), files
}

func (r *reader) cluster() model.Cluster {
	north, northTLS := r.remote(optNorthbound)
	south, southTLS := r.remote(optSouthbound)
	files := cmp.Or(northTLS, southTLS)
	r.faultUnless(southTLS == files || southTLS == model.TLS{}, optSouthbound.certificate, "both of OVN's databases must have the same certificate, key and CA")
	return model.Cluster{Northbound: north, Southbound: south, TLS: files}
}

// services lets [service_auth] stand in for a section that has no account.
func (r *reader) services(s *Settings, standalone bool) {
	read := func(section string) (c openstack.Config, sound bool) {
		c, err := openstack.ReadConfig(r.Files, section)
		r.Check(err)
		return c, err == nil
	}
	account, soundAccount := read(accountSection)
	neutron, soundNeutron := read(neutronSection)
	barbican, _ := read(barbicanSection)
	s.neutron, s.barbican = neutron.As(account), barbican.As(account)
	authType := func(section string) config.Option { return config.Declare(section, "auth_type", "") }
	r.faultUnless(standalone || !soundAccount || !soundNeutron || account.AuthURL != "", authType(accountSection), "an account is needed, for Neutron and Barbican")
	if s.Keystone {
		var sound bool
		s.keystone, sound = read(tokenSection)
		r.faultUnless(!sound || s.keystone.AuthURL != "", authType(tokenSection), "an account is needed to validate tokens")
	}
}

// refuse names the settings that would restrict users, and that we would not follow.
func (r *reader) refuse() {
	r.choice(optCertManager, optCertManager.Default)
	r.faultUnless(r.text(optPolicyFile) == "", optPolicyFile, "policy files are not read: choose a scheme with %s", optRoles.Key)
	for _, address := range r.list(optReservedIPs) {
		addr, _ := netip.ParseAddr(address)
		r.faultUnless(addr.IsLinkLocalUnicast(), optReservedIPs, "only link-local addresses can be kept from members, as all of them are")
	}
	for _, option := range unsupportedLimits {
		r.faultUnless(strings.EqualFold(r.text(option), option.Default), option, "is not supported, except at Octavia's default")
	}
	for _, value := range r.Files.Undeclared(optRoles.Section) {
		r.Check(value.Faultf("there is no such option; the section has only %s and %s", optRoles.Name, optEncryptBeats.Name))
	}
}
