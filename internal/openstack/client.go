// Package openstack calls OpenStack's REST APIs, with Keystone's tokens or with none.
//
// It is the one wrapper of gophercloud. It follows no redirect and takes only
// the query from a link to a next page, so that a token goes to no host but the
// one that was configured. A list is whole, or an error.
package openstack

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/trust"
)

const pageSize = 500

// Client calls one service. It authenticates at its first call, and again when
// its token is refused. It is safe for concurrent use.
type Client struct {
	config           Config
	service, version string

	mu       sync.Mutex
	provider *gophercloud.ProviderClient
	base     string
}

// newClient returns a client of a service, such as "network" in "v2.0". It has contacted nothing yet.
func newClient(c Config, service, version string) *Client {
	return &Client{config: c, service: service, version: version}
}

func (c *Client) String() string { return c.config.String() }

// Close ends the idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.provider != nil {
		c.provider.HTTPClient.CloseIdleConnections()
	}
}

func (c *Client) connect(ctx context.Context) (*gophercloud.ProviderClient, string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.provider != nil {
		return c.provider, c.base, nil
	}
	endpoint := c.config.Endpoint
	provider, err := openstack.NewClient(cmp.Or(c.config.AuthURL, endpoint))
	if err != nil {
		return nil, "", err
	} else if provider.HTTPClient, err = c.config.httpClient(); err != nil {
		return nil, "", err
	}
	provider.UserAgent.Prepend("plumbline")
	if c.config.AuthURL != "" {
		if endpoint, err = c.authenticate(ctx, provider); err != nil {
			provider.HTTPClient.CloseIdleConnections()
			return nil, "", fmt.Errorf("keystone at %s: %s", c.config.AuthURL, plain(err).Error()) // It is no Refusal of the service's.
		}
	}
	c.provider, c.base = provider, c.versioned(endpoint)
	return c.provider, c.base, nil
}

func (c *Client) versioned(endpoint string) string {
	return strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/"+c.version) + "/" + c.version + "/"
}

// authenticate returns the service's endpoint.
func (c *Client) authenticate(ctx context.Context, provider *gophercloud.ProviderClient) (string, error) {
	identity := c.config.identity
	identity.Password, identity.ApplicationCredentialSecret = c.config.password.Reveal(), c.config.credentialSecret.Reveal()
	identity.AllowReauth = true
	if err := openstack.AuthenticateV3(ctx, provider, &identity, gophercloud.EndpointOpts{}); err != nil || c.config.Endpoint != "" {
		return c.config.Endpoint, err
	}
	catalogue, err := provider.GetAuthResult().(tokens.CreateResult).ExtractServiceCatalog()
	if err != nil {
		return "", err
	}
	for _, name := range c.config.interfaces {
		wanted := gophercloud.EndpointOpts{Type: c.service, Region: c.config.region, Availability: gophercloud.Availability(name)}
		if endpoint, err := openstack.V3Endpoint(ctx, provider, catalogue, wanted); err == nil {
			return endpoint, nil
		}
	}
	return "", fmt.Errorf("the catalogue has no %s endpoint of the service %q", strings.Join(c.config.interfaces, " or "), c.service)
}

// CheckTLSFiles opens the files as a connection does.
func (c Config) CheckTLSFiles() error {
	_, err := c.httpClient()
	if err == nil && c.certificate != "" {
		_, err = c.clientCertificate()
	}
	return err
}

func (c Config) clientCertificate() (*tls.Certificate, error) {
	pair, err := trust.KeyPair(c.certificate, c.key)
	if err != nil {
		return nil, fmt.Errorf("certfile and keyfile: %w", err)
	}
	return &pair, nil
}

func (c Config) httpClient() (http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: c.insecure}
	var err error
	if c.ca != "" {
		if transport.TLSClientConfig.RootCAs, err = trust.Authorities(c.ca); err != nil {
			return http.Client{}, fmt.Errorf("cafile: %w", err)
		}
	}
	if c.certificate != "" { // It is read for each connection, so that a renewal needs no restart.
		transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return c.clientCertificate()
		}
	}
	return http.Client{
		Transport: transport, Timeout: cmp.Or(c.timeout, defaultTimeout),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// Request is one call. Its bodies are JSON, and either may be nil.
type Request struct {
	Method string
	Path   []string // below the version, not escaped
	Query  url.Values
	// Revision, unless zero, is the revision_number that the resource must still have.
	Revision int
	// As, unless empty, is the token of a user on whose behalf the call is made.
	As           secret.Secret
	Body, Answer any

	headers map[string]string
	raw     bool // leaves the answer's body open
}

// Do makes a call. If the service refuses it, the error is a [Refusal].
func (c *Client) Do(ctx context.Context, r Request) error {
	answer, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	return answer.Body.Close()
}

func (c *Client) send(ctx context.Context, r Request) (*http.Response, error) {
	provider, base, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if token := r.As.Reveal(); token != "" {
		provider = &gophercloud.ProviderClient{TokenID: token, HTTPClient: provider.HTTPClient, UserAgent: provider.UserAgent}
	}
	for _, step := range r.Path {
		base += url.PathEscape(step) + "/"
	}
	where := strings.TrimSuffix(base, "/")
	options := &gophercloud.RequestOpts{
		JSONBody: r.Body, JSONResponse: r.Answer, MoreHeaders: maps.Collect(maps.All(r.headers)), KeepResponseBody: r.raw,
		OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	}
	if r.Revision != 0 {
		options.MoreHeaders["If-Match"] = "revision_number=" + strconv.Itoa(r.Revision)
	}
	answer, err := provider.Request(ctx, r.Method, strings.TrimSuffix(where+"?"+r.Query.Encode(), "?"), options)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, where, plain(err))
	}
	return answer, nil
}

// List reads every page of a collection, such as "ports".
func List[T any](ctx context.Context, c *Client, collection string, query url.Values) ([]T, error) {
	var all []T
	key := strings.ReplaceAll(collection, "-", "_")
	query = maps.Collect(maps.All(query))
	query.Set("limit", strconv.Itoa(pageSize))
	for markers := map[string]bool{"": true}; ; {
		var page map[string]json.RawMessage
		if err := c.Do(ctx, Request{Method: http.MethodGet, Path: []string{collection}, Query: query, Answer: &page}); err != nil {
			return nil, err
		}
		var items []T
		if err := json.Unmarshal(page[key], &items); err != nil || items == nil {
			return nil, fmt.Errorf("the answer of %s is no list of %s", c, collection)
		}
		all = append(all, items...)
		switch marker, more := nextMarker(page[key+"_links"]); {
		case !more || len(items) == 0:
			return all, nil
		case markers[marker]:
			return nil, fmt.Errorf("the pages of %s at %s do not lead on", collection, c)
		default:
			markers[marker] = true
			query.Set("marker", marker)
		}
	}
}

// nextMarker is empty for a next page that cannot be found.
func nextMarker(text json.RawMessage) (marker string, more bool) {
	var links []struct{ Rel, Href string }
	if len(text) > 0 && json.Unmarshal(text, &links) != nil {
		return "", true
	}
	for _, link := range links {
		if link.Rel == "next" {
			_, query, _ := strings.Cut(link.Href, "?")
			values, _ := url.ParseQuery(query)
			return values.Get("marker"), true
		}
	}
	return "", false
}

// Refusal is an answer other than success.
type Refusal struct {
	Status  int
	Type    string // Neutron's name for the fault, if it gave one
	message string
}

func (r Refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), r.message), ": ")
}

// RefusalOf returns the refusal in an error, or the zero value.
func RefusalOf(err error) Refusal {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal
}

// plain words an error of the library's without the URL, and without a body
// that is not the service's own explanation.
func plain(err error) error {
	if again, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		return plain(again.ErrOriginal)
	} else if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return errors.New("keystone gives no new token: " + plain(renewal.ErrReauth).Error())
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return err
	}
	var body struct {
		NeutronError, Error struct{ Type, Message string }
	}
	_ = json.Unmarshal(answer.Body, &body) // The status alone will do.
	message := strings.Join(strings.Fields(cmp.Or(body.NeutronError.Message, body.Error.Message)), " ")
	return Refusal{answer.Actual, body.NeutronError.Type, fmt.Sprintf("%.300s", message)}
}
