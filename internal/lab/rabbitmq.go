package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// The programs in /usr/sbin are wrappers that change user and directory.
const (
	rabbitServer = "/usr/lib/rabbitmq/bin/rabbitmq-server"
	rabbitCtl    = "/usr/lib/rabbitmq/bin/rabbitmqctl"
)

// erlangFlags keep Erlang small, off any fixed core, and from spinning while idle.
const erlangFlags = "+S 1:1 +SDcpu 1:1 +SDio 2 +stbt u +sbwt none +sbwtdcpu none +sbwtdio none -setcookie lab -start_epmd false"

// rabbits counts the brokers that this lab has had.
var rabbits atomic.Int32

// RabbitMQ is a broker on the lab's loopback interface, with the account
// guest:guest. A lab's first has the port 5672.
type RabbitMQ struct {
	// URL is its transport_url.
	URL string
	// Address is its host and port, and Node its name in a cluster.
	Address, Node string

	t      testing.TB
	env    []string
	server *daemon
}

// StartRabbitMQ runs a broker until the test ends. Each of settings is one more
// line of its rabbitmq.conf. A boot takes seconds, so let subtests share it.
func StartRabbitMQ(t testing.TB, settings ...string) *RabbitMQ {
	t.Helper()
	Need(t, rabbitServer, rabbitCtl, "epmd")
	port := 5671 + int(rabbits.Add(1))
	dir := "/var/lib/rabbitmq" + strconv.Itoa(port) // in memory
	must(t, os.Mkdir(dir, 0o700))
	r := &RabbitMQ{t: t, Address: "127.0.0.1:" + strconv.Itoa(port), Node: fmt.Sprintf("rabbit%d@localhost", port)}
	r.URL = "rabbit://guest:guest@" + r.Address + "/"
	config := filepath.Join(dir, "rabbitmq.conf")
	if len(settings) > 0 { // reading even an empty one takes a second
		must(t, os.WriteFile(config, []byte(strings.Join(settings, "\n")+"\n"), 0o600))
	}
	r.env = []string{
		"HOME=" + dir,
		"LANG=C.UTF-8",
		"RABBITMQ_NODENAME=" + r.Node,
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1",
		"RABBITMQ_NODE_PORT=" + strconv.Itoa(port),
		"RABBITMQ_DIST_PORT=" + strconv.Itoa(20000+port),
		"RABBITMQ_CONFIG_FILE=" + config,
		"RABBITMQ_CONF_ENV_FILE=" + filepath.Join(dir, "none"),
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + filepath.Join(dir, "none.config"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + filepath.Join(dir, "plugins"),
		"RABBITMQ_MNESIA_BASE=" + dir,
		"RABBITMQ_LOG_BASE=" + dir,
		"RABBITMQ_LOGS=-",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=" + erlangFlags,
		"RABBITMQ_CTL_ERL_ARGS=" + erlangFlags,
		"ERL_CRASH_DUMP_SECONDS=0",
	}
	Sh(t, "epmd -daemon")
	r.Start()
	return r
}

// Start brings the broker back, with what was durable. It returns once the
// broker has booted.
func (r *RabbitMQ) Start() {
	r.t.Helper()
	// With input allowed the script becomes Erlang, so that signals reach it.
	// Erlang yields the processor so often that on a busy one its boot takes ten times as long.
	cmd := exec.Command("nice", "-n", "-15", rabbitServer, "-noinput")
	cmd.Env = append(append(cmd.Environ(), r.env...), "RABBITMQ_ALLOW_INPUT=1")
	r.server = startDaemon(r.t, r.Node, netns.Host, cmd)
	// It listens sooner, but RabbitMQ 4 then takes its own queues for down, and deletes one without telling its consumers.
	r.server.await(func() error {
		if !strings.Contains(contents(r.server.log), "Server startup complete") {
			return errors.New("it is still booting")
		}
		return nil
	})
}

// Stop ends the broker politely.
func (r *RabbitMQ) Stop() {
	r.t.Helper()
	r.server.end(unix.SIGTERM)
}

// Kill ends the broker as a crash would.
func (r *RabbitMQ) Kill() {
	r.t.Helper()
	r.server.end(unix.SIGKILL)
}

// Ctl runs rabbitmqctl against the broker and returns its standard output.
func (r *RabbitMQ) Ctl(args ...string) string {
	r.t.Helper()
	argv := append(append([]string{"env"}, r.env...), rabbitCtl, "--quiet")
	stdout, err := output(netns.Host, append(argv, args...)...)
	must(r.t, err)
	return stdout
}
