package ovsdb

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/trust"
)

// MaxEndpoints is far above any cluster, and allows for many relays.
const MaxEndpoints = 64

// Remote says where a database is served.
type Remote struct {
	// Endpoints is unix:/PATH, tcp:HOST:PORT or ssl:HOST:PORT, or a list of them
	// with commas: the members of a cluster, or its relays. Each must lead to one
	// server, since a member's health is asked over a second connection.
	Endpoints string
	TLS       TLS // for ssl: endpoints
	// Timeout bounds a call, after which its server is given up. Zero is 5 seconds.
	Timeout time.Duration `json:"-"`
}

// TLS names PEM files, which are read for each connection.
type TLS struct{ Certificate, Key, CA string }

// endpointForm excludes what the library would complete with a default of its
// own, or would decode as a URL.
var endpointForm = regexp.MustCompile(`^(?:unix:/[^/?#%[:cntrl:]][^?#%[:cntrl:]]*|(?:tcp|ssl):([^/?#\s]+))$`)

func (r Remote) endpoints() ([]string, error) {
	endpoints := strings.Split(r.Endpoints, ",")
	if len(endpoints) > MaxEndpoints {
		return nil, fmt.Errorf("there are %d endpoints, and the limit is %d", len(endpoints), MaxEndpoints)
	}
	for i := range endpoints {
		endpoints[i] = strings.TrimSpace(endpoints[i])
		if !WellFormed(endpoints[i]) {
			return nil, fmt.Errorf("the endpoint %q is not unix:/PATH, tcp:HOST:PORT or ssl:HOST:PORT", endpoints[i])
		}
	}
	if i := slices.IndexFunc(endpoints, encrypted); i >= 0 && (r.TLS.Certificate == "" || r.TLS.Key == "" || r.TLS.CA == "") {
		return nil, fmt.Errorf("the endpoint %q needs a certificate, its key and a CA certificate", endpoints[i])
	}
	return endpoints, nil
}

// WellFormed reports whether a client would take the endpoint.
func WellFormed(endpoint string) bool {
	parts := endpointForm.FindStringSubmatch(endpoint)
	if parts == nil || local(endpoint) {
		return parts != nil
	}
	host, port, err := net.SplitHostPort(parts[1])
	number, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && host != "" && number != 0
}

func local(endpoint string) bool { return strings.HasPrefix(endpoint, "unix:") }

func encrypted(endpoint string) bool { return strings.HasPrefix(endpoint, "ssl:") }

// load trusts any server that the CA has signed, whatever its name, as Open
// vSwitch does. The certificates of ovs-pki name no address.
func (t TLS) load() (*tls.Config, error) {
	own, err := trust.KeyPair(t.Certificate, t.Key)
	if err != nil {
		return nil, fmt.Errorf("the certificate %s with the key %s: %w", t.Certificate, t.Key, err)
	}
	if t.CA == "" { // With no name to check, the system's authorities would admit anyone.
		return nil, errors.New("the CA certificate is not named")
	}
	authorities, err := trust.Authorities(t.CA)
	if err != nil {
		return nil, fmt.Errorf("the CA certificate: %w", err)
	}
	return &tls.Config{
		// Go would withhold a certificate whose issuer the server has not named.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
		InsecureSkipVerify:   true, // in favour of VerifyConnection
		VerifyConnection: func(server tls.ConnectionState) error {
			if err := trust.Signed(server, authorities); err != nil {
				return fmt.Errorf("checking the server against %s: %w", t.CA, err)
			}
			return nil
		},
	}, nil
}
