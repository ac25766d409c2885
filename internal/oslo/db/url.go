// Package db reaches the MariaDB or MySQL database that an OpenStack service's
// files name, as oslo.db would. No error holds a piece of the password.
package db

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

// Database is the way to one. It is zero if the files name none.
type Database struct {
	Network, Address string // "tcp" and HOST:PORT, or "unix" and a path
	Name, User       string
	Password         secret.Secret
	// Unusable says why [database] connection cannot serve. That is no fault
	// until it is needed: an agent never reads the option.
	Unusable error

	tls                                    databaseTLS
	dialTimeout, readTimeout, writeTimeout time.Duration // zero if unset
	syncWait                               string        // Galera's wsrep_sync_wait, or empty
}

type databaseTLS struct {
	enabled, verifyChain, verifyName bool
	files                            tlsFiles
}

type tlsFiles struct{ Certificate, Key, CA string }

// databaseURL splits a URL where SQLAlchemy does. Unlike net/url, that lets a
// password hold any character but @.
var databaseURL = regexp.MustCompile(`^([\w+]+)://(?:([^:/]*)(?::([^@]*))?@)?` +
	`(?:\[([^/?]+)\]|([^/:?]+))?(?::([^/?]*))?(?:/([^?]*))?(?:\?(.*))?$`)

// Options declares the options that [Read] uses.
func Options() []config.Option {
	var options []config.Option
	for _, name := range []string{"connection", "connection_parameters", "mysql_wsrep_sync_wait"} {
		options = append(options, config.Declare("database", name, ""))
	}
	return options
}

// Read takes the database from the section [database].
func Read(files *config.Config) Database {
	var values []config.Value
	var faults []error
	for _, option := range Options() {
		value, err := files.Get(option.Key)
		if err == nil {
			err = value.OneLine()
		}
		values, faults = append(values, value), append(faults, err)
	}
	connection, parameters, syncWait := values[0], values[1], values[2]
	if faults[0] == nil && connection.Text == "" {
		return Database{}
	}
	if _, err := strconv.ParseUint(cmp.Or(syncWait.Text, "0"), 10, 4); err != nil {
		faults = append(faults, syncWait.Faultf("expected a number from 0 to 15"))
	}
	if err := errors.Join(faults...); err != nil {
		return Database{Unusable: err}
	}
	d, err := parseDatabaseURL(connection.Text, parameters.Text)
	if err != nil {
		return Database{Unusable: connection.Faultf("%w", err)}
	}
	d.syncWait = syncWait.Text
	return d
}

// parseDatabaseURL quotes no value: in a faulty URL, any part may be a piece of the password.
func parseDatabaseURL(text, parameters string) (Database, error) {
	parts := databaseURL.FindStringSubmatch(text)
	if parts == nil {
		return Database{}, errors.New("expected mysql+pymysql://USER:PASSWORD@HOST/DATABASE")
	}
	scheme, user, password, host, port, name, query := parts[1], parts[2], parts[3], parts[4]+parts[5], parts[6], parts[7], parts[8]
	if dialect, _, _ := strings.Cut(scheme, "+"); dialect != "mysql" && dialect != "mariadb" {
		return Database{}, fmt.Errorf("only MySQL and MariaDB are supported, not %s", dialect)
	}
	_, portErr := strconv.ParseUint(cmp.Or(port, "0"), 10, 16)
	switch {
	case strings.Contains(host+port+name+query, "@"):
		return Database{}, errors.New("the URL has a second @; write %40 for one in a password")
	case portErr != nil:
		return Database{}, errors.New("the port is not a number up to 65535")
	case name == "":
		return Database{}, errors.New("the URL names no database")
	case strings.ContainsAny(host+name+query, " \t"):
		return Database{}, errors.New("the URL holds a space; a comment needs a line of its own")
	}
	d := Database{
		Network: "tcp", Address: net.JoinHostPort(cmp.Or(host, "localhost"), cmp.Or(port, "3306")),
		Name: name, User: config.PercentDecoded(user), Password: secret.New(config.PercentDecoded(password)),
	}
	values, err := url.ParseQuery(query + "&" + parameters)
	if err != nil {
		return Database{}, errors.New("the parameters are not NAME=VALUE&NAME=VALUE")
	}
	if err := d.takeParameters(values); err != nil {
		return Database{}, err
	}
	return d, nil
}

// takeParameters gives the parameters the meaning that they have for PyMySQL.
func (d *Database) takeParameters(values url.Values) error {
	texts := map[string]*string{"ssl_ca": &d.tls.files.CA, "ssl_cert": &d.tls.files.Certificate, "ssl_key": &d.tls.files.Key}
	timeouts := map[string]*time.Duration{"connect_timeout": &d.dialTimeout, "read_timeout": &d.readTimeout, "write_timeout": &d.writeTimeout}
	switches := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name][len(values[name])-1]
		if value == "" {
			continue
		}
		switch name {
		case "charset", "use_unicode", "binary_prefix", "plugin", "program_name": // Python's own affairs
		case "unix_socket":
			d.Network, d.Address = "unix", value
		case "ssl_ca", "ssl_cert", "ssl_key":
			*texts[name] = value
		case "ssl_check_hostname", "ssl_verify_cert", "ssl_verify_identity", "ssl_disabled":
			on, err := config.Value{Text: value}.Bool()
			if err != nil {
				return fmt.Errorf("the parameter %s is neither true nor false", name)
			}
			switches[name] = on
		case "connect_timeout", "read_timeout", "write_timeout":
			seconds, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return fmt.Errorf("the parameter %s is not a number of seconds", name)
			}
			*timeouts[name] = time.Duration(seconds) * time.Second
		default:
			return fmt.Errorf("the parameter %q is not supported", name)
		}
	}
	d.tls.decide(switches)
	return nil
}

func (t *databaseTLS) decide(switches map[string]bool) {
	if switches["ssl_disabled"] {
		*t = databaseTLS{}
		return
	}
	delete(switches, "ssl_disabled")
	setting := func(name string, fallback bool) bool {
		on, set := switches[name]
		return on || (!set && fallback)
	}
	_, saysVerify := switches["ssl_verify_cert"]
	t.enabled = len(switches) > 0 || t.files != tlsFiles{}
	t.verifyName = setting("ssl_verify_identity", setting("ssl_check_hostname", t.files.CA != "" && !saysVerify))
	t.verifyChain = t.verifyName || setting("ssl_verify_cert", t.files.CA != "")
}
