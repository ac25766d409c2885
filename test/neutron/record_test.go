//go:build acceptance

package neutron

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

const (
	recorded = "../../state/neutron/testdata/recorded"

	recordedTables = `alembic_version alembic_version_vpnaas externalnetworks ikepolicies ipallocations ipsec_site_connections
		ipsecpeercidrs ipsecpolicies ml2_port_bindings networks ports routerports routerroutes routers routervpnagentbindings
		subnets vpn_endpoint_groups vpn_endpoints vpn_ext_gws vpnservices`
)

var update = flag.Bool("update", false, "replace the recordings of the server")

// TestAcceptanceRecordings shows that the recordings, on which the quick tests
// rest, still have the shape of what the server sends and stores.
func TestAcceptanceRecordings(t *testing.T) {
	if !cloud.Isolate(t) {
		return
	}
	fresh := record(t, cloud.New(t, cloud.Classic))
	old := map[string][]byte{}
	paths, err := filepath.Glob(recorded + "/*")
	must(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) == ".md" }) {
		old[filepath.Base(path)], err = os.ReadFile(path)
		must(t, err)
	}
	if !*update {
		lab.Same(t, shape(t, old), shape(t, fresh))
		return
	}
	for name := range old {
		must(t, os.Remove(filepath.Join(recorded, name)))
	}
	for name, content := range fresh {
		must(t, os.WriteFile(filepath.Join(recorded, name), content, 0o644))
	}
}

// record returns the files that the README beside them describes.
func record(t *testing.T, c *cloud.Cloud) map[string][]byte {
	t.Helper()
	here := c.AddHost(t, "lab")
	agent := startListener(t, "lab", "other")
	pretendAlive(t, c, here)
	routers := buildRecordedCloud(t, c)

	other := c.AddHost(t, "other")
	pretendAlive(t, c, other)
	for _, router := range routers[3:] {
		here.Unschedule(t, router)
		other.Schedule(t, router)
	}

	files := map[string][]byte{}
	call := func(file, method, argument, value string, into any) {
		var result json.RawMessage
		must(t, agent.Call(t.Context(), "ipsec_driver", method, map[string]string{argument: value}, &result))
		var text bytes.Buffer
		must(t, json.Indent(&text, append(result, '\n'), "", " "))
		files[file+".json"] = text.Bytes()
		must(t, json.Unmarshal(result, into))
	}
	call("services", "get_vpn_services_on_host", "host", here.Name, new(any))
	for _, router := range routers[:2] {
		var links struct {
			Gateway cloud.Port `json:"gw_port"`
			Transit cloud.Port `json:"transit_port"`
		}
		call("transit-"+router, "get_vpn_transit_network_details", "router_id", router, &links)
		for _, address := range slices.Concat(links.Gateway.FixedIPs, links.Transit.FixedIPs) {
			call("subnet-"+address.Subnet, "get_subnet_info", "subnet_id", address.Subnet, new(any))
		}
	}
	other.Unschedule(t, routers[4]) // only now, because the fetch would have scheduled it

	maps.Copy(files, agent.bodies(t))
	files["neutron.sql"] = []byte(c.Sh(t, `echo 'SET NAMES utf8mb4; SET FOREIGN_KEY_CHECKS=0;'
		mariadb-dump --compact --skip-no-autocommit neutron `+strings.Join(strings.Fields(recordedTables), " ")+` | grep -v '^/\*'
		echo 'SET FOREIGN_KEY_CHECKS=1;'`))
	files["southbound.txt"] = []byte(c.Sh(t, "for port in gw ns; do ovn-sbctl find Port_Binding external_ids:name=vpn-$port-"+routers[1]+"; echo; done"))
	return files
}

// pretendAlive registers an agent, by the stock agent's id, that is never behind.
func pretendAlive(t *testing.T, c *cloud.Cloud, host *cloud.Host) {
	t.Helper()
	chassis := host.Name + "-chassis"
	id := uuid.NewSHA1(uuid.NewSHA1(uuid.MustParse("e1ce3b12-b1e0-4c81-ba27-07c0fec9c12b"), []byte(chassis)), []byte("vpn_agent"))
	c.Sh(t, fmt.Sprintf(`ovn-sbctl set Chassis_Private %s 'external_ids:"neutron:ovn-vpnagent-id"=%s' 'external_ids:"neutron:ovn-vpnagent-sb-cfg"=1000000'`, chassis, id))
	lab.Eventually(t, "a live agent", host.Alive)
}

// shape lists what no id, address or time changes: the JSON files' keys with the
// types of their values, and the tables' definitions.
func shape(t *testing.T, files map[string][]byte) string {
	t.Helper()
	lines := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		lines[fmt.Sprintf("%s %T", path, value)] = true
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			for _, item := range value {
				walk(path+"[]", item)
			}
		case string:
			if strings.HasSuffix(path, ".oslo.message") {
				walk(path, decode(t, []byte(value)))
			}
		}
	}
	for name, content := range files {
		if filepath.Ext(name) == ".json" {
			walk(regexp.MustCompile(`-[0-9a-f-]{36}`).ReplaceAllString(name, ""), decode(t, content))
		}
	}
	tables := regexp.MustCompile(`(?ms)^CREATE TABLE.*?;\n`).FindAllString(string(files["neutron.sql"]), -1)
	return strings.Join(slices.Sorted(maps.Keys(lines)), "\n") + "\n" + strings.Join(tables, "")
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	must(t, json.Unmarshal(text, &value))
	return value
}
