package file

import (
	"net"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

func readOVS(roots []*value) (string, model.TLS) {
	for _, root := range roots {
		root.get("ovn").fieldsExcept([]string{"northbound", "southbound"}, "ovs", "tls")
	}
	given, tls := ovnSetting(roots, "ovs"), ovnSetting(roots, "tls")
	endpoint, files := readEndpoint(given), readTLS(tls)
	switch secured := strings.HasPrefix(endpoint, "ssl:"); {
	case secured && tls == nil:
		given.refuse("%q needs ovn.tls, with a certificate, a key and a ca", endpoint)
	case !secured && tls != nil:
		tls.refuse("is only for an ssl: endpoint, and ovn.ovs is not one")
	}
	return endpoint, files
}

// ovnSetting returns a key of the ovn section, which one file may give.
func ovnSetting(roots []*value, key string) (given *value) {
	for _, root := range roots {
		if v := root.get("ovn").get(key); v != nil && given != nil {
			given.refuseRepeat(v)
		} else if v != nil {
			given = v
		}
	}
	return given
}

func readEndpoint(v *value) string {
	const expected = "unix:PATH, tcp:HOST:PORT or ssl:HOST:PORT"
	endpoint, ok := v.scalar(expected)
	if !ok {
		return model.DefaultOVS
	}
	switch scheme, address, _ := strings.Cut(endpoint, ":"); {
	case scheme == "unix" && address != "":
		return "unix:" + v.doc.absolutePath(address)
	case scheme != "tcp" && scheme != "ssl" || !isHostAndPort(address):
		v.refuse("%q is not %s", endpoint, expected)
	}
	return endpoint
}

func readTLS(v *value) model.TLS {
	if v == nil {
		return model.TLS{}
	}
	v.fields("certificate", "key", "ca")
	path := func(key string) string { return v.doc.absolutePath(v.require(key).name()) }
	return model.TLS{Certificate: path("certificate"), Key: path("key"), CA: path("ca")}
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && host != "" && number != 0
}
