package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

const (
	defaultPort = 5672 // with TLS too
	guest       = "guest"
	// maxName is the length of AMQP's short string, which holds every name.
	maxName = 255
)

var (
	hostName   = regexp.MustCompile(`^[\w.-]+$`)
	optionName = regexp.MustCompile(`^\w+$`)
)

// Broker is one RabbitMQ node, and the account to use on it.
type Broker struct {
	Host     string
	Port     int
	User     string
	Password secret.Secret
}

func (b Broker) address() string { return net.JoinHostPort(b.Host, strconv.Itoa(b.Port)) }

// URL is a transport_url.
type URL struct {
	Brokers []Broker
	VHost   string
	// Options is the query, repeats joined by commas.
	Options map[string]string
}

// ParseURL reads rabbit://[USER:PASSWORD@]HOST[:PORT][,...]/[VHOST][?OPTIONS]
// and fills in the defaults. Its errors quote no part of the text: a password
// with a stray delimiter turns up in any of them.
func ParseURL(text secret.Secret) (URL, error) {
	scheme, rest, _ := strings.Cut(text.Reveal(), "://")
	if !strings.EqualFold(scheme, "rabbit") && !strings.EqualFold(scheme, "kombu") {
		return URL{}, errors.New("must begin with rabbit://")
	}
	hosts := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		hosts = rest[:end]
	}
	rest = rest[len(hosts):]
	if strings.ContainsAny(rest, "@#") {
		return URL{}, errors.New("has a stray @ or #: write / ? # and @ in a password or virtual host as %2F %3F %23 and %40")
	}
	path, query, _ := strings.Cut(rest, "?")
	vhost, err := url.PathUnescape(strings.TrimPrefix(path, "/"))
	if err != nil || len(vhost) > maxName {
		return URL{}, fmt.Errorf("the virtual host must be percent-encoded, and %d bytes at most", maxName)
	}
	u := URL{VHost: cmp.Or(vhost, "/")}
	if u.Brokers, err = parseBrokers(hosts); err != nil {
		return URL{}, err
	}
	if u.Options, err = parseQuery(query); err != nil {
		return URL{}, err
	}
	return u, nil
}

func parseBrokers(list string) ([]Broker, error) {
	var brokers []Broker
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		broker, err := parseBroker(item)
		if err != nil {
			return nil, fmt.Errorf("broker %d: %w", len(brokers)+1, err)
		}
		brokers = append(brokers, broker)
	}
	if brokers == nil {
		return parseBrokers("localhost")
	}
	return brokers, nil
}

func parseBroker(text string) (Broker, error) {
	at := strings.LastIndexByte(text, '@')
	user, password, _ := strings.Cut(text[:max(at, 0)], ":")
	broker := Broker{User: cmp.Or(config.PercentDecoded(user), guest), Password: secret.New(cmp.Or(config.PercentDecoded(password), guest))}

	address := text[at+1:]
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":" + strconv.Itoa(defaultPort)
	}
	host, port, err := net.SplitHostPort(address)
	if _, notIP := netip.ParseAddr(host); err != nil || (notIP != nil && !hostName.MatchString(host)) {
		return Broker{}, errors.New("the host must be a name, an IPv4 address, or an IPv6 address in brackets")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Broker{}, errors.New("the port must be a number from 1 to 65535 (write a comma in a password as %2C)")
	}
	broker.Host, broker.Port = host, int(number)
	return broker, nil
}

func parseQuery(query string) (map[string]string, error) {
	errQuery := errors.New("the query must be NAME=VALUE pairs, percent-encoded and joined by &")
	pairs, err := url.ParseQuery(query)
	if err != nil {
		return nil, errQuery
	}
	var options map[string]string
	for name, values := range pairs {
		if !optionName.MatchString(name) {
			return nil, errQuery
		}
		// Python drops a blank value.
		if value := strings.Join(values, ","); value != "" {
			if options == nil {
				options = map[string]string{}
			}
			options[name] = value
		}
	}
	return options, nil
}
