package serve_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestBadSettingsAreRefused(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	s := serve.NewBridgedSite(t)
	s.Write("vpns.yaml", "version: 1\nvpns: {}\n")
	s.Write("sqlite.conf", "[database]\nconnection = sqlite:///x\n")
	const base = "serve --auth none -f subnets.yaml "
	for command, want := range map[string]string{
		"serve":                                "name the subnets with -f",
		"serve -f subnets.yaml":                "or --auth none",
		"serve --auth none -f vpns.yaml":       "vpns.yaml:1:1: the input has no subnets",
		base + "--listen :9876":                "--allow-remote-without-auth",
		base + "--listen 10.1.0.11:9876":       "--allow-remote-without-auth",
		base + "--listen 127.0.0.1":            "--listen: ",
		base + "--host a/b":                    "a host's name is",
		base + "--no-agent --zone east":        "none of the others can be",
		base + "--tls-cert a":                  "tls-key",
		base + "--tls-cert a --tls-key b":      "open a: no such file",
		base + "--certificates nowhere":        "is not a directory",
		base + "--config-file sqlite.conf":     "sqlite.conf:2: [database] connection: only MySQL and MariaDB",
		base + "--store mysql://u:hunter2@h/d": "--store names a file",
		"reconcile -f subnets.yaml":            "subnets.yaml:2:1: subnets: an input with subnets is for plumbline serve",
		"stuck":                                "store.db: no such file",
	} {
		if out, status := s.Plumbline(strings.Fields(command)...); status != 1 || !strings.Contains(out, want) || strings.Contains(out, serve.Password) {
			t.Errorf("%s: status %d: %s\nwant %s", command, status, out, want)
		}
	}
	if _, err := os.Stat("/var/lib/plumbline"); err == nil {
		t.Error("one of them made a store")
	}
}

func TestCertificates(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s, ca := serve.NewBridgedSite(t), pki.NewCA(t, "ca")
	s.Must(os.Mkdir(s.Dir+"/certificates", 0o700))
	issue := func(file, commonName string) pki.Identity {
		identity := ca.Issue(commonName, "www.example")
		s.Write(file, identity.Certificate+identity.Key)
		return identity
	}
	trusting := &tls.Config{RootCAs: ca.Pool(), ServerName: "www.example"}
	shows := func(address, commonName string) {
		s.Eventually(address+" to show "+commonName, func() error {
			conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: trusting}).Dial("tcp", address)
			if err != nil {
				return err
			}
			defer conn.Close()
			if got := conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName; got != commonName {
				return errors.New("it shows " + got)
			}
			return nil
		})
	}

	issue("api.pem", "api")
	c := s.Prepare("9876", "--listen", "10.1.0.11:9876", "--allow-remote-without-auth", "--tls-cert", "api.pem", "--tls-key", "api.pem", "--certificates", "certificates")
	c.URL, c.HTTP.Transport = "https://10.1.0.11:9876", &http.Transport{TLSClientConfig: trusting}
	c.Start()
	issue("api.pem", "renewed")
	shows("10.1.0.11:9876", "renewed")

	lb, web := c.Create(serve.Web(serve.LANMember)), issue("certificates/web.pem", "web")
	listener := func(reference string) string {
		return fmt.Sprintf(`{"listener": {"loadbalancer_id": %q, "protocol": "TERMINATED_HTTPS", "protocol_port": 443, "default_tls_container_ref": %q}}`, lb.ID, reference)
	}
	c.Refuses(http.StatusBadRequest, "was not found", "POST", serve.Root+"listeners", listener("other.pem"))
	c.Refuses(http.StatusBadRequest, "is not the name of a file", "POST", serve.Root+"listeners", listener("../api.pem"))
	c.Do("POST", serve.Root+"listeners", listener("web.pem"))
	shows(lb.VIP+":443", "web")
	if key := strings.Split(web.Key, "\n")[1]; strings.Contains(lab.Sh(t, "cat /var/lib/plumbline/api/*")+c.Logged(), key) {
		t.Error("the key is in the store or the log")
	}
	issue("certificates/web.pem", "renewed")
	s.Must(c.Process.Signal(syscall.SIGHUP))
	shows(lb.VIP+":443", "renewed")

	t.Log("without its certificate it can be changed, is left as it is by a restart, and can be deleted")
	c.Await(lb.Path(), "ACTIVE")
	s.Must(os.Remove(s.Dir + "/certificates/web.pem"))
	member := lb.MembersPath() + "/" + lb.Pools[0].Members[0].ID
	c.Do("DELETE", member, "")
	c.Await(member, "DELETED")
	c.Kill()
	c.Start()
	s.Stuck(`the certificate file "web.pem" was not found`)
	shows(lb.VIP+":443", "renewed")
	c.Delete(lb)
	if left := lab.Sh(t, "ip netns list"); left != "" {
		t.Errorf("left are: %s", left)
	}
}

func TestAmphoraeOnALogicalSwitch(t *testing.T) {
	if !lab.Isolate(t, "haproxy", "keepalived", "busybox") {
		return
	}
	lab.StartOVN(t)
	lab.Sh(t, `ovn-nbctl ls-add lan -- lsp-add lan host -- lsp-set-addresses host "02:00:00:00:00:11 10.1.0.11"`)
	s := serve.NewSite(t, `version: 1
ovn: {northbound: "`+lab.OVNNorthbound+`", southbound: "`+lab.OVNSouthbound+`"}
subnets:
  lan: {id: `+serve.LANSubnet+`, switch: lan, cidr: 10.1.0.0/16, allocation: 10.1.1.1-10.1.1.250}
namespaces:
  pc:
    ports: {eth0: {ovn_port: host, mac: "02:00:00:00:00:11", addresses: [10.1.0.11/16]}}
    files: {index.html: {content: hello}}
    processes: {web: {command: [busybox, httpd, -f, -p, "8080"]}}
`)
	c := s.Serve("9876")
	profile := c.Do("POST", serve.Root+"flavorprofiles", `{"flavorprofile": {"name": "pair", "provider_name": "amphora", "flavor_data": "{\"loadbalancer_topology\": \"ACTIVE_STANDBY\"}"}}`)
	flavor := c.Do("POST", serve.Root+"flavors", `{"flavor": {"name": "pair", "flavor_profile_id": "`+profile.ID+`"}}`)
	single, pair := c.Create(serve.Web(serve.LANMember)), c.Create(serve.Web(serve.LANMember, `"flavor_id": "`+flavor.ID+`",`))
	for _, lb := range []serve.Object{single, pair} {
		s.Eventually("an answer from "+lb.VIP, func() error {
			return exec.Command("ip", "netns", "exec", "pc", "timeout", "5", "busybox", "wget", "-qO-", lb.URL()).Run()
		})
	}
	ports := func(want string) {
		t.Helper()
		if got := strings.TrimSpace(lab.Sh(t, "ovn-nbctl lsp-list lan | wc -l")); got != want {
			t.Errorf("the switch has %s ports, want %s", got, want)
		}
	}
	ports("4")
	c.Delete(pair)
	ports("2")
	c.Delete(single)
	ports("1")
}
