package file

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

func readOVN(roots []*value) (ovs string, ovsTLS model.TLS, cluster model.Cluster) {
	for _, root := range roots {
		root.get("ovn").fields("ovs", "northbound", "southbound", "tls", "failover")
	}
	local, north, south := ovnSetting(roots, "ovs"), ovnSetting(roots, "northbound"), ovnSetting(roots, "southbound")
	tls, failover := ovnSetting(roots, "tls"), ovnSetting(roots, "failover")
	files, secured := readClientTLS(tls, (*value).require), false
	filesFor := func(given *value, endpoints string) model.TLS {
		if !strings.HasPrefix(endpoints, "ssl:") && !strings.Contains(endpoints, ",ssl:") {
			return model.TLS{}
		}
		if secured = true; tls == nil {
			given.refuse("%q needs ovn.tls, with a certificate, a key and a ca", endpoints)
		}
		return files
	}

	ovs = model.DefaultOVS
	if text, ok := local.scalar(endpointForms); ok {
		ovs = readEndpoint(local, text)
	}
	ovsTLS = filesFor(local, ovs)
	switch {
	case north != nil && south != nil:
		cluster = readFailover(failover)
		cluster.Northbound, cluster.Southbound = readEndpoints(north), readEndpoints(south)
		cluster.TLS = cmp.Or(filesFor(north, cluster.Northbound), filesFor(south, cluster.Southbound))
	case north != nil:
		north.refuseKey("needs ovn.southbound too")
	case south != nil:
		south.refuseKey("needs ovn.northbound too")
	case failover != nil:
		failover.refuseKey("needs ovn.northbound and ovn.southbound")
	}
	if tls != nil && !secured && (north == nil) == (south == nil) {
		tls.refuse("is only for an ssl: endpoint, and the ovn section has none")
	}
	return ovs, ovsTLS, cluster
}

func readFailover(v *value) model.Cluster {
	v.fields("dead_after", "restart_grace", "when_cut_off")
	within := func(key string, fallback, least time.Duration) time.Duration {
		d := v.get(key).duration(fallback)
		if d < least || d > time.Hour {
			v.get(key).refuse("%s is out of range: give %s to 1h", d, least)
			return fallback
		}
		return d
	}
	deadAfter := within("dead_after", model.DefaultDeadAfter, 2*time.Second)
	return model.Cluster{
		DeadAfter:    deadAfter,
		RestartGrace: within("restart_grace", max(model.DefaultRestartGrace, deadAfter), deadAfter),
		Withdraws:    choice(v.get("when_cut_off"), "keep", "withdraw") == "withdraw",
	}
}

func readEligibility(vpn *value) model.Eligibility {
	names := func(key string) []string {
		v := vpn.get(key)
		all := each(v.items(), (*value).name)
		if v != nil && len(all) == 0 {
			v.refuseKey("is empty, which would allow no host: leave it out to allow all")
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	return model.Eligibility{Chassis: names("chassis"), Zones: names("availability_zones")}
}

// ovnSetting returns a key of the ovn section, which one file may give.
func ovnSetting(roots []*value, key string) *value { return givenOnce(roots, "ovn", key) }

func givenOnce(roots []*value, section, key string) (given *value) {
	for _, root := range roots {
		if v := root.get(section).get(key); v != nil && given != nil {
			given.refuseRepeat(v)
		} else if v != nil {
			given = v
		}
	}
	return given
}

const endpointForms = "unix:PATH, tcp:HOST:PORT or ssl:HOST:PORT"

// readEndpoints reads the members of a cluster, with commas between them.
func readEndpoints(v *value) string {
	text, ok := v.scalar(endpointForms + ", or several with commas between them")
	if !ok {
		return "?"
	}
	endpoints := strings.Split(text, ",")
	if len(endpoints) > ovsdb.MaxEndpoints {
		v.refuse("there are %d endpoints, and the limit is %d", len(endpoints), ovsdb.MaxEndpoints)
	}
	for i, endpoint := range endpoints {
		endpoints[i] = readEndpoint(v, strings.TrimSpace(endpoint))
	}
	return strings.Join(endpoints, ",")
}

func readEndpoint(v *value, written string) string {
	endpoint := written
	if path, local := strings.CutPrefix(written, "unix:"); local && path != "" {
		endpoint = "unix:" + v.doc.absolutePath(path)
	}
	if !ovsdb.WellFormed(endpoint) {
		v.refuse("%q is not %s", written, endpointForms)
	}
	return endpoint
}
