package cloud

import (
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Service is one of the controller's programs.
type Service string

// Neutron's server is three programs, of which only automatic failover needs Periodic.
const (
	MariaDB    Service = "mariadb"
	RabbitMQ   Service = "rabbitmq"
	Northbound Service = "northbound"
	Southbound Service = "southbound"
	API        Service = "neutron-api"
	RPC        Service = "neutron-rpc-server"
	Periodic   Service = "neutron-periodic-workers"

	northd Service = "ovn-northd"
)

//go:embed periodic.py
var periodicWorkers string

func (s Service) command() []string {
	ovsdb := func(name string, port int) []string {
		return []string{"ovsdb-server", "/tmp/" + name + ".db", "--remote=punix:/run/ovn/" + name + "_db.sock", fmt.Sprint("--remote=ptcp:", port)}
	}
	uwsgi := func(port string, application ...string) []string {
		return append([]string{
			"uwsgi", "--plugins", "python3", "--http-socket", ":" + port, "--master", "--lazy-apps", "--enable-threads", "--add-header", "Connection: close",
		}, application...)
	}
	switch s {
	case Keystone:
		return uwsgi("5000", "--module", "keystone.wsgi.api:application")
	case Barbican:
		return uwsgi("9311", "--wsgi-file", "/usr/bin/barbican-wsgi-api")
	case MariaDB:
		return []string{
			"mariadbd", "--user=root", "--bind-address=0.0.0.0", "--skip-name-resolve", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0",
			"--innodb-snapshot-isolation=OFF", // with it on, creating a VPN service fails
		}
	case RabbitMQ:
		return []string{"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none", "/usr/lib/rabbitmq/bin/rabbitmq-server"}
	case Northbound:
		return ovsdb("ovnnb", 6641)
	case Southbound:
		return ovsdb("ovnsb", 6642)
	case API:
		return append([]string{"OS_NEUTRON_CONFIG_FILES=" + neutronConf + ";" + serverConf},
			uwsgi("9696", "--module", "neutron.wsgi.api:application", "--set", fmt.Sprint("start-time=", time.Now().Unix()))...)
	case RPC:
		return []string{string(s), "--config-file", neutronConf, "--config-file", serverConf}
	case Periodic:
		return []string{"python3", "-c", periodicWorkers, "--config-file", neutronConf, "--config-file", serverConf}
	default:
		return []string{string(s)}
	}
}

func (c *Cloud) ready(s Service) error {
	switch s {
	case MariaDB:
		return listens("3306")
	case RabbitMQ:
		return listens("5672")
	case Northbound:
		return listens("6641")
	case Southbound:
		return listens("6642")
	case Keystone:
		return Call("", http.MethodGet, keystoneURL, nil, nil)
	case Barbican:
		return Call(c.token, http.MethodGet, BarbicanURL+"/v1/secrets", nil, nil)
	case API:
		return c.Call(http.MethodGet, "networks", nil, nil)
	case RPC:
		if c.running[northd] == nil { // The line below is the OVN driver's.
			return c.succeeds("/usr/lib/rabbitmq/bin/rabbitmqctl list_consumers | grep ^ipsec_driver")()
		}
		return c.running[s].said("has finished the post initialization")
	case Periodic:
		return c.running[s].said("periodic workers process starting")
	default:
		return nil
	}
}

func listens(port string) error {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(Controller, port), time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Start starts those of the services that are not running, with their data as
// it was, and returns once they answer.
func (c *Cloud) Start(t testing.TB, services ...Service) {
	t.Helper()
	c.launch(services...)
	for _, s := range services {
		c.running[s].await(t, func() error { return c.ready(s) })
	}
}

func (c *Cloud) launch(services ...Service) {
	for _, s := range services {
		if c.running[s] == nil {
			c.running[s] = c.start(c.t, string(s), packaged(s.command()...)...)
		}
	}
}

// Stop ends services until [Cloud.Start], or until the test ends.
func (c *Cloud) Stop(t testing.TB, services ...Service) {
	t.Helper()
	c.halt(t, services...)
	t.Cleanup(func() { c.Start(t, services...) })
}

func (c *Cloud) halt(t testing.TB, services ...Service) {
	t.Helper()
	for _, s := range services {
		switch p := c.running[s]; {
		case p == nil:
		case s == API, s == RPC, s == Periodic, s == Keystone, s == Barbican: // They have nothing to save, and would take up to a minute.
			p.end(t, unix.SIGKILL)
		default:
			p.Stop(t)
		}
		delete(c.running, s)
		if s == API { // Its worker outlives it by a moment.
			Await(t, "the API's port to be free", c.succeeds("! ss -Hltn sport = :9696 | grep ."))
		}
	}
}

// Reconfigure runs some of Neutron's programs with further settings until the test ends.
func (c *Cloud) Reconfigure(t testing.TB, settings string, services ...Service) {
	t.Helper()
	c.halt(t, services...)
	c.write(t, serverConf, serverSettings+settings)
	t.Cleanup(func() {
		c.halt(t, services...)
		c.write(t, serverConf, serverSettings)
	})
	c.Start(t, services...)
}
