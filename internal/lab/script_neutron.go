package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// recordedCloud is what a script has started of the recorded cloud.
type recordedCloud struct {
	replay   *replay
	stop     func()
	rabbitMQ *RabbitMQ
	mariaDB  *MariaDB
}

func (s *session) neutron(args []string) {
	is := func(verb string, length int) bool { return len(args) == length && args[0] == verb }
	switch c := &s.cloud; {
	case is("load", 1):
		s.loadRecordings()
	case is("serve", 1):
		ctx, cancel := context.WithCancel(context.Background())
		var serving sync.WaitGroup
		serving.Go(func() { c.replay.serve(ctx) })
		c.stop = func() { cancel(); serving.Wait() }
		s.Cleanup(c.stop)
	case is("stop", 1):
		c.stop()
	case is("send", 3):
		c.replay.notify(args[1], args[2], 1)
	case is("send", 4):
		times, err := strconv.Atoi(args[3])
		must(s, err)
		c.replay.notify(args[1], args[2], times)
	default:
		s.Fatal("usage: neutron load | serve | stop | send MESSAGE ROUTER [TIMES]")
	}
}

func (s *session) rabbitMQ(args []string) {
	switch verb, c := s.name(args), &s.cloud; {
	case verb == "start" && c.rabbitMQ == nil:
		c.rabbitMQ = StartRabbitMQ(s)
	case verb == "start":
		c.rabbitMQ.Start()
	case verb == "stop":
		c.rabbitMQ.Stop()
	default:
		s.Fatal("usage: rabbitmq start | stop")
	}
}

func (s *session) mariaDB(args []string) {
	switch verb, c := s.name(args), &s.cloud; {
	case verb == "start" && c.mariaDB == nil:
		c.mariaDB = StartMariaDB(s)
		c.mariaDB.SQL("CREATE DATABASE neutron; USE neutron;\n" + s.script.ReadFile("neutron/neutron.sql") +
			"\nGRANT SELECT ON neutron.* TO reader@'127.0.0.1' IDENTIFIED BY 'db-password';")
	case verb == "start":
		c.mariaDB.Start()
	case verb == "stop":
		c.mariaDB.Stop()
	default:
		s.Fatal("usage: mariadb start | stop")
	}
}

// loadRecordings copies them for the script to edit, names their ids, and gives
// OVN, if it runs, the routers and VPN ports that the server had made.
func (s *session) loadRecordings() {
	r := &replay{t: s, url: "amqp://127.0.0.1", dir: s.script.MkAbs("neutron")}
	s.cloud.replay = r
	must(s, os.CopyFS(r.dir, os.DirFS(filepath.Join(repository(s), "state", "neutron", "testdata", "recorded"))))
	must(s, os.Mkdir(filepath.Join(r.dir, "status"), 0o700))
	services, err := r.recordedServices()
	must(s, err)

	name := func(prefix string, rec record, key string) {
		s.script.Setenv(prefix+strings.ToUpper(regexp.MustCompile(`\W+`).ReplaceAllString(rec.text("name"), "_")), rec.text(key))
	}
	if s.ovn != nil {
		Sh(s, "ovn-nbctl ls-add public")
	}
	plugged := map[string]bool{}
	for _, service := range services {
		name("SERVICE_", service, "id")
		name("ROUTER_", service, "router_id")
		name("ADDRESS_", service, "external_v4_ip")
		for _, conn := range service.connections() {
			name("CONNECTION_", conn, "id")
		}
		if router := service.text("router_id"); s.ovn != nil && !plugged[router] {
			plugged[router] = true
			s.plugRouter(router)
		}
	}
}

func (s *session) plugRouter(router string) {
	var links struct {
		Gateway record `json:"gw_port"`
		Transit record `json:"transit_port"`
	}
	must(s, json.Unmarshal([]byte(s.script.ReadFile("neutron/transit-"+router+".json")), &links))
	Sh(s, fmt.Sprintf(`ovn-nbctl lr-add neutron-%[1]s -- ls-add transit-%[1]s -- lrp-add neutron-%[1]s lrp-%[1]s fa:16:3e:00:00:01 169.254.0.1/28 \
		-- lsp-add transit-%[1]s rp-%[1]s -- set Logical_Switch_Port rp-%[1]s type=router addresses=router options:router-port=lrp-%[1]s`, router))
	for onSwitch, p := range map[string]record{"public": links.Gateway, "transit-" + router: links.Transit} {
		Sh(s, fmt.Sprintf(`ovn-nbctl lsp-add %[1]s %[2]s -- set Logical_Switch_Port %[2]s addresses=unknown options:requested-chassis=%[3]s \
			'external_ids={"neutron:port_name"="%[4]s", "neutron:device_id"="%[5]s", "neutron:device_owner"="%[6]s", "neutron:project_id"=""}'`,
			onSwitch, p.text("id"), OVNHostname, p.text("name"), p.text("device_id"), p.text("device_owner")))
	}
}
