package openstack

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

const defaultTimeout = time.Minute

// Config is the way to one service: keystoneauth's options. The zero value is no way.
type Config struct {
	// Endpoint stands in place of the catalogue's. Without AuthURL it is called with no token.
	Endpoint string
	AuthURL  string

	identity                   gophercloud.AuthOptions // without its secrets
	password, credentialSecret secret.Secret
	anonymous                  bool // a token was declined, rather than not mentioned
	region                     string
	interfaces                 []string // best first

	ca, certificate, key string
	insecure             bool
	timeout              time.Duration
}

// IsSet reports whether there is a way.
func (c Config) IsSet() bool { return c.Endpoint != "" || c.AuthURL != "" }

// Options declares the names that keystoneauth and Octavia have had for the options of a section.
func Options(section string) []config.Option {
	var options []config.Option
	for _, names := range [][]string{
		{"auth_type", "auth_plugin"},
		{"username", "user_name"},
		{"project_name", "tenant_name"},
		{"project_id", "tenant_id"},
		{"valid_interfaces", "interface", "endpoint_type"},
		{"cafile", "ca_certificates_file"},
		{"endpoint_override", "endpoint"},
	} {
		options = append(options, config.Declare(section, names[0], "", names[1:]...))
	}
	return options
}

// ReadConfig reads a section such as [neutron], whose [Options] were declared.
// Its error has a line for each fault, and quotes no value.
func ReadConfig(files *config.Config, section string) (Config, error) {
	r := &sectionReader{config.Reader{Files: files}, section}
	c := Config{
		Endpoint: r.url("endpoint_override"), region: r.text("region_name"), interfaces: r.interfaces(),
		ca: r.text("cafile"), certificate: r.text("certfile"), key: r.text("keyfile"),
		insecure: r.Bool(r.key("insecure")), timeout: r.seconds("timeout"),
	}
	switch authType := r.value("auth_type"); authType.Text {
	case "":
		if authURL := r.value("auth_url"); authURL.Text != "" {
			r.Check(authURL.Faultf("needs auth_type"))
		}
	case "none", "noauth":
		r.need("endpoint_override")
		c.anonymous = true
	case "password", "v3password":
		r.need("password")
		r.user(&c)
		c.password, c.identity.Scope = secret.New(r.text("password")), r.scope()
	case "v3applicationcredential":
		r.need("application_credential_secret")
		r.need("application_credential_id", "application_credential_name")
		if c.identity.ApplicationCredentialID = r.text("application_credential_id"); c.identity.ApplicationCredentialID == "" {
			r.user(&c)
			c.identity.ApplicationCredentialName = r.text("application_credential_name")
		}
		c.credentialSecret = secret.New(r.text("application_credential_secret"))
	default:
		r.Check(authType.Faultf("only password, v3password, v3applicationcredential and none are supported"))
	}
	if c.password.Reveal()+c.credentialSecret.Reveal() != "" {
		r.need("auth_url")
		c.AuthURL = r.url("auth_url")
	}
	return c, r.Err()
}

// As returns this way with the account of another, unless it has an account itself.
func (c Config) As(other Config) Config {
	if c.AuthURL != "" || c.anonymous {
		return c
	}
	c.AuthURL, c.identity, c.password, c.credentialSecret = other.AuthURL, other.identity, other.password, other.credentialSecret
	c.region, c.ca, c.timeout = cmp.Or(c.region, other.region), cmp.Or(c.ca, other.ca), cmp.Or(c.timeout, other.timeout)
	if c.insecure = c.insecure || other.insecure; c.certificate == "" {
		c.certificate, c.key = other.certificate, other.key
	}
	return c
}

type sectionReader struct {
	config.Reader
	section string
}

func (r *sectionReader) key(name string) config.Key {
	return config.Key{Section: r.section, Name: name}
}

func (r *sectionReader) value(name string) config.Value { return r.Line(r.key(name)) }

func (r *sectionReader) text(name string) string { return r.value(name).Text }

// need demands one of the options.
func (r *sectionReader) need(names ...string) {
	if !slices.ContainsFunc(names, func(name string) bool { return r.text(name) != "" }) {
		r.Check(r.value("auth_type").Faultf("needs %s", strings.Join(names, " or ")))
	}
}

func (r *sectionReader) url(name string) string {
	value := r.value(name)
	if u, err := url.Parse(value.Text); value.Text != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "") {
		r.Check(value.Faultf("expected an http or https URL, with no user and no query"))
	}
	return value.Text
}

func (r *sectionReader) seconds(name string) time.Duration {
	value := r.value(name)
	seconds, err := strconv.ParseUint(cmp.Or(value.Text, "0"), 10, 16)
	if err != nil {
		r.Check(value.Faultf("expected a number of seconds"))
	}
	return time.Duration(seconds) * time.Second
}

func (r *sectionReader) interfaces() []string {
	value := r.value("valid_interfaces")
	names := value.List()
	for i := range names {
		if names[i] = strings.TrimSuffix(names[i], "URL"); !slices.Contains([]string{"internal", "public", "admin"}, names[i]) {
			r.Check(value.Faultf("expected a list of internal, public and admin"))
		}
	}
	if len(names) == 0 {
		return []string{"internal", "public"}
	}
	return names
}

func (r *sectionReader) user(c *Config) {
	r.need("user_id", "username")
	if c.identity.UserID = r.text("user_id"); c.identity.UserID == "" {
		c.identity.Username = r.text("username")
		c.identity.DomainID, c.identity.DomainName = r.domain("user")
	}
}

// domain gives an id or a name, since the library refuses both.
func (r *sectionReader) domain(of string) (id, name string) {
	for _, prefix := range []string{of, "default"} {
		if id := r.text(prefix + "_domain_id"); id != "" {
			return id, ""
		} else if name := r.text(prefix + "_domain_name"); name != "" {
			return "", name
		}
	}
	return "default", ""
}

func (r *sectionReader) scope() *gophercloud.AuthScope {
	r.need("project_id", "project_name", "system_scope")
	scope := &gophercloud.AuthScope{System: r.text("system_scope") != "", ProjectID: r.text("project_id")}
	if !scope.System && scope.ProjectID == "" {
		scope.ProjectName = r.text("project_name")
		scope.DomainID, scope.DomainName = r.domain("project")
	}
	return scope
}

func (c Config) String() string {
	if c.Endpoint != "" {
		return c.Endpoint
	}
	return fmt.Sprintf("the endpoint that %s names", c.AuthURL)
}
