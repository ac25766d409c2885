package model

import (
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxNetworkName = 255
	maxRateWindow  = 24 * time.Hour
)

func checkMetadata(f *field, m *Metadata) {
	if m == nil {
		return
	}
	checkNova(f.at("nova"), m.Nova)
	if limit := m.RateLimit; limit != nil {
		checkRateWindow(f.at("rate_limit"), "base", limit.Base)
		checkRateWindow(f.at("rate_limit"), "burst", limit.Burst)
	}
	ids := seen[string]{}
	for _, name := range slices.Sorted(maps.Keys(m.Networks)) {
		network := f.at("networks").at(name)
		switch {
		case name == "" || strings.ContainsFunc(name, unicode.IsControl) || len(name) > maxNetworkName:
			network.refuse("%q is not a network's name: it has 1 to %d bytes and no control characters", name, maxNetworkName)
		case ids.again(NetworkID(name)):
			network.refuse("%q is named twice: by its id and by its logical switch", name)
		}
		checkMetadataAddresses(network.at("addresses"), m.Networks[name].Addresses)
	}
}

func checkMetadataAddresses(f *field, addresses []netip.Addr) {
	given := seen[netip.Addr]{}
	for index, address := range addresses {
		if !address.Is4() || !address.IsGlobalUnicast() {
			f.item(index).refuse("%q is not a unicast IPv4 address", address)
		} else if given.again(address) {
			f.item(index).refuse("%q is listed twice", address)
		}
	}
}

func checkNova(f *field, nova Nova) {
	scheme := checkNovaURL(f.at("url"), nova.URL)
	if len(nova.SharedSecret.Reveal()) > MaxPSK {
		f.at("shared_secret").refuse("the secret has more than %d bytes", MaxPSK)
	}
	if (nova.TLS.Certificate == "") != (nova.TLS.Key == "") {
		f.at("tls").refuse("a certificate and its key come together")
	}
	switch {
	case scheme == "http" && nova.TLS != TLS{}:
		f.at("tls").refuse("is only for an https URL")
	case scheme == "http" && nova.Insecure:
		f.at("insecure").refuse("is only for an https URL")
	case nova.Insecure && nova.TLS.CA != "":
		f.at("insecure").refuse("would leave tls.ca unused: give one or the other")
	}
}

// checkNovaURL returns the scheme of a URL that is sound.
func checkNovaURL(f *field, text string) string {
	parsed, err := url.Parse(text)
	switch {
	case strings.Contains(text, "@"): // It may hold a password, and so is not quoted.
		f.refuse("the URL takes no user or password")
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || !isPortOrNone(parsed.Port()):
		f.refuse("%q is not http://HOST:PORT or https://HOST:PORT", text)
	case strings.Trim(parsed.Path, "/") != "" || strings.ContainsAny(text, "?#"):
		f.refuse("%q has a path or a query: each request brings its own", text)
	default:
		return parsed.Scheme
	}
	return ""
}

func isPortOrNone(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || (err == nil && port != 0)
}

func checkRateWindow(f *field, name string, window RateWindow) {
	if window.Duration < time.Second || window.Duration > maxRateWindow {
		f.at(name+"_window_duration").refuse("%s is out of range: give 1s to 24h", window.Duration)
	}
	if window.Requests < 1 {
		f.at(name+"_query_rate_limit").refuse("%d would refuse every request: give at least 1", window.Requests)
	}
}
