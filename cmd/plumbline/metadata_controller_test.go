package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestMetadataSwitch shows the switch and the metadata port on plain OVN.
func TestMetadataSwitch(t *testing.T) {
	lab.Need(t, "ovn-nbctl", "busybox", "ethtool")
	addHelpers(t, "testdata/switch")
	lab.Scripts(t, "testdata/switch")
}

// controlHost has a real Northbound database and a stand-in for Neutron.
type controlHost struct {
	*standIn
	conf string
}

func newControlHost(t *testing.T, extended bool, networks ...string) *controlHost {
	lab.StartOVNDatabases(t)
	h := &controlHost{startStandIn(t, extended), filepath.Join(t.TempDir(), "neutron.conf")}
	for _, id := range networks {
		h.do(func() { h.addNetwork(id) })
	}
	h.configure("ovn_metadata_enabled = true")
	return h
}

// configure takes further lines, which begin in the section [ovn].
func (h *controlHost) configure(lines ...string) {
	text := fmt.Sprintf("[neutron]\nauth_type = none\nendpoint_override = %s\n[ovn]\novn_nb_connection = %s\n%s\n", h.URL, lab.OVNNorthbound, strings.Join(lines, "\n"))
	if err := os.WriteFile(h.conf, []byte(text), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// plumbline demands an exit status, and that the output holds each text.
func (h *controlHost) plumbline(status int, command string, texts ...string) {
	h.t.Helper()
	cmd := exec.Command(lab.Binary(h.t), append(strings.Fields(command), "--config-file", h.conf)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(out), text) }) {
		h.t.Fatalf("plumbline %s: %v, want status %d and %q in:\n%s", command, cmd.ProcessState, status, texts, out)
	}
}

const controlOnce = "reconcile --service metadata-controller"

// start runs a controller until the test ends, and returns what reads its log.
func (h *controlHost) start(instance string) (log func() string) {
	file, err := os.Create(filepath.Join(h.t.TempDir(), "log"))
	cmd := exec.Command(lab.Binary(h.t), "run", "--service", "metadata-controller", "--config-file", h.conf, "--instance", instance, "--resync", "1s")
	cmd.Stderr = file
	if err := errors.Join(err, cmd.Start(), file.Close()); err != nil {
		h.t.Fatal(err)
	}
	log = func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
	h.t.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil || h.t.Failed() {
			h.t.Errorf("controller %s: %v\n%s", instance, err, log())
		}
	})
	return log
}

// state is a network's ports in Neutron, and after a bar what its switch and local ports publish.
func (h *controlHost) state(network string) string {
	published := lab.Sh(h.t, fmt.Sprintf(`key='external_ids:"neutron:metadata_enabled"'
		echo switch=$(ovn-nbctl --if-exists get Logical_Switch neutron-%[1]s $key)
		for port in $(ovn-nbctl --bare --columns=ports list Logical_Switch neutron-%[1]s); do
			echo port=$(ovn-nbctl --if-exists get Logical_Switch_Port $port $key)
		done`, network))
	return strings.TrimSpace(h.portsOf(network) + " | " + strings.Join(strings.Fields(published), " "))
}

func (h *controlHost) has(network, want string) {
	h.t.Helper()
	lab.Eventually(h.t, "network "+network, func() error {
		if got := h.state(network); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func (h *controlHost) says(log func() string, text string) {
	h.t.Helper()
	lab.Eventually(h.t, "the controller to log "+text, func() error {
		if !strings.Contains(log(), text) {
			return errors.New("it has not")
		}
		return nil
	})
}

func TestControllerFollowsTheAttribute(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl") {
		return
	}
	h := newControlHost(t, true, "on", "off", "unset")
	h.do(func() {
		h.all["networks"]["unset"]["tags"] = []string{"metadata_enabled=false"} // The attribute alone counts.
		h.addPort("theirs", "unset")
	})
	h.plumbline(0, "metadata enable on", "true (attribute)")
	h.plumbline(0, "metadata disable off -o json", `"metadata_enabled": false`)
	h.do(func() { h.writes = nil })
	h.plumbline(2, controlOnce+" --dry-run", "+ neutron-metadata-port ovnmeta-on", "logical_switch = (none) -> False")
	if h.has("off", "| switch="); h.writes != nil {
		t.Errorf("a dry run wrote %q", h.writes)
	}

	h.plumbline(0, controlOnce)
	h.has("on", "made/1 | switch=True port=True")
	h.has("off", "| switch=False")
	h.has("unset", "theirs/1 | switch= port=")
	h.plumbline(0, controlOnce+" --dry-run")

	h.configure("neutron_sync_mode = repair")
	h.plumbline(0, controlOnce, "no file sets [ovn] ovn_metadata_enabled")
	h.has("unset", "theirs/1 | switch= port=")
	h.configure("ovn_metadata_enabled = false")
	h.plumbline(0, controlOnce, "sync mode repair would remove")
	h.has("on", "made/1 | switch=True port=True")
	h.has("off", "| switch=False")
	h.has("unset", "theirs/1 | switch= port=False")

	h.configure("ovn_metadata_enabled = false", "neutron_sync_mode = repair")
	h.plumbline(0, "metadata inherit on")
	h.plumbline(0, controlOnce)
	h.has("on", "| switch=")
	h.has("unset", "| switch=")

	h.do(func() { delete(h.all["networks"]["off"], "metadata_enabled") })
	h.plumbline(1, controlOnce, "does not show its metadata_enabled")
	h.has("off", "| switch=False")
}

func TestControllerMeetsErrors(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl") {
		return
	}
	h := newControlHost(t, false, "full", "sound", "twins", "raced", "doomed", "typed")
	h.do(func() {
		h.all["subnets"]["full-v4"]["full"] = true
		h.all["subnets"]["typed-v4"]["service_types"] = []string{"compute:nova"}
		h.addPort("earlier", "typed")
		h.addPort("first", "twins")
		h.addPort("second", "twins")
		h.addPort("fleeting", "raced")
		h.all["networks"]["raced"]["tags"] = []string{"Metadata_Enabled=False", "metadata_enabled=true"}
		// A port and a network each go just before we would write to them.
		h.intercept = func(r *http.Request) (int, string) {
			if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "fleeting") {
				h.deletePort("fleeting")
			} else if r.Method == http.MethodPut && h.all["ports"][filepath.Base(r.URL.Path)]["network_id"] == "doomed" {
				h.deletePort(filepath.Base(r.URL.Path))
				delete(h.all["networks"], "doomed")
			}
			return 0, ""
		}
	})
	h.plumbline(1, controlOnce, "10.0.0.0/24 has no free address", "1 problem", "second metadata port, second", "it has both tags")
	h.has("sound", "made/1 | switch= port=")
	h.has("twins", "first/1 second/1 | switch= port= port=")
	h.has("raced", "| switch=False")
	h.has("typed", "earlier/1 | switch= port=")
	h.has("doomed", "| switch=")

	h.configure("ovn_metadata_enabled = true", "neutron_sync_mode = repair")
	h.do(func() { h.all["subnets"]["full-v4"]["full"] = false })
	h.plumbline(0, controlOnce)
	h.has("full", "made/1 | switch= port=")
	h.has("twins", "first/1 | switch= port=")

	h.plumbline(0, "metadata enable raced", "true (tags)")
	h.do(func() {
		h.intercept = func(*http.Request) (int, string) { return http.StatusForbidden, "PolicyNotAuthorized" }
	})
	h.plumbline(1, "metadata disable raced", "403 Forbidden: PolicyNotAuthorized")
	h.plumbline(1, controlOnce, "the networks cannot be read")
}

func TestControllersAgreeAndOutlastOutages(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl") {
		return
	}
	h := newControlHost(t, false, "a", "b", "c")
	h.configure("ovn_metadata_enabled = false", "neutron_sync_mode = repair")
	h.plumbline(0, "metadata enable a b c")
	logs := []func() string{h.start("one"), h.start("two")}
	h.has("a", "made/1 | switch=True port=True")
	h.has("b", "made/1 | switch=True port=True")
	h.has("c", "made/1 | switch=True port=True")
	h.plumbline(0, "metadata inherit c")
	h.has("c", "| switch=")
	lab.Eventually(t, "the host routes", func() (err error) {
		h.do(func() {
			if got := fmt.Sprint(h.all["subnets"]["a-v4"]["host_routes"], h.all["subnets"]["c-v4"]["host_routes"], h.all["subnets"]["c-v4"]["tags"]); got != "[map[destination:169.254.169.254/32 nexthop:10.0.0.2]] [] []" {
				err = errors.New(got)
			}
		})
		return err
	})

	// With the default off and repair, an outage that read as "no tags" would remove every port.
	outages := map[string]func(*http.Request) (int, string){
		"is no list of networks": func(r *http.Request) (int, string) {
			return map[bool]int{true: http.StatusOK}[strings.HasSuffix(r.URL.Path, "networks")], ""
		},
		"503 Service Unavailable": func(r *http.Request) (int, string) { // only after the first page
			return map[bool]int{true: http.StatusServiceUnavailable}[r.URL.Query().Has("marker")], ""
		},
	}
	for complaint, outage := range outages {
		h.do(func() { h.intercept = outage })
		h.says(logs[0], complaint)
	}
	lab.Sh(t, "ovs-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/remove-remote p"+lab.OVNNorthbound)
	h.do(func() { h.intercept = nil })
	h.says(logs[0], "OVN_Northbound database")
	lab.Sh(t, "ovs-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/add-remote p"+lab.OVNNorthbound)
	h.says(logs[0], "the source is usable again")

	h.do(func() {
		for id, port := range h.all["ports"] {
			if port["network_id"] == "a" {
				h.deletePort(id)
			}
		}
	})
	h.has("a", "made/1 | switch=True port=True")
	h.has("b", "made/1 | switch=True port=True")
	h.do(func() {
		if h.serial != 4 {
			t.Errorf("%d ports were made, want one for each network and one more for the deleted", h.serial)
		}
	})
}

// The table is as the proposal has it, beside the columns of Neutron's own that are read.
const switchSchema = `CREATE DATABASE neutron; USE neutron;
CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'reader'; GRANT SELECT ON neutron.* TO reader@'127.0.0.1';
CREATE TABLE networks (id VARCHAR(36) PRIMARY KEY, name VARCHAR(255), project_id VARCHAR(255), standard_attr_id BIGINT);
CREATE TABLE tags (standard_attr_id BIGINT, tag VARCHAR(255));
CREATE TABLE networkmetadata (network_id VARCHAR(36) PRIMARY KEY, metadata_enabled BOOLEAN NULL,
	FOREIGN KEY (network_id) REFERENCES networks (id) ON DELETE CASCADE);
INSERT INTO networks VALUES ('on', NULL, 'lab', 1), ('off', '', 'lab', 2), ('null', '', 'lab', 3), ('norow', '', 'lab', 4);
INSERT INTO networkmetadata VALUES ('on', TRUE), ('off', FALSE), ('null', NULL);
INSERT INTO tags VALUES (3, 'metadata_enabled=false'), (3, 'metadata_enabled=true'), (4, 'Metadata_Enabled=True'), (4, 'other');`

func TestControllerReadsTheTable(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl", "mariadbd") {
		return
	}
	db := lab.StartMariaDB(t)
	db.SQL(switchSchema)
	h := newControlHost(t, false, "on", "off", "null", "norow")
	const database = "[database]\nconnection = mysql+pymysql://reader:reader@127.0.0.1/neutron"
	h.configure("ovn_metadata_enabled = true", database)
	h.plumbline(0, controlOnce+" --source db")
	h.has("on", "made/1 | switch=True port=True")
	h.has("off", "| switch=False")
	h.has("null", "made/1 | switch= port=")
	h.has("norow", "made/1 | switch= port=")
	h.plumbline(0, "metadata list off --source db", "false (attribute)")

	// With the API away the switch is still published. Without the table, tags count.
	db.SQL("DROP TABLE neutron.networkmetadata")
	h.do(func() { h.intercept = func(*http.Request) (int, string) { return http.StatusBadGateway, "" } })
	h.plumbline(1, controlOnce+" --source db", "502 Bad Gateway")
	h.has("on", "made/1 | switch= port=")
	h.has("null", "made/1 | switch=False port=False")
	h.has("norow", "made/1 | switch=True port=True")

	db.Stop()
	h.do(func() { h.intercept = nil })
	h.configure("ovn_metadata_enabled = false", "neutron_sync_mode = repair", database)
	h.plumbline(1, controlOnce+" --source db", "the networks cannot be read: database neutron")
	h.has("norow", "made/1 | switch=True port=True")
}
