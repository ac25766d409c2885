package file

import (
	"net"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

func readOVS(roots []*value) string {
	var given *value
	for _, root := range roots {
		ovn := root.get("ovn")
		ovn.fieldsExcept([]string{"northbound", "southbound", "tls"}, "ovs")
		if ovs := ovn.get("ovs"); ovs != nil && given != nil {
			given.refuseRepeat(ovs)
		} else if ovs != nil {
			given = ovs
		}
	}
	endpoint, ok := given.scalar("unix:PATH or tcp:HOST:PORT")
	if !ok {
		return model.DefaultOVS
	}
	switch scheme, address, _ := strings.Cut(endpoint, ":"); {
	case scheme == "unix" && address != "":
		return "unix:" + given.doc.absolutePath(address)
	case scheme == "ssl":
		given.refuse("%q: ssl %s; use unix: or tcp:", endpoint, notSupported)
	case scheme != "tcp" || !isHostAndPort(address):
		given.refuse("%q is not unix:PATH or tcp:HOST:PORT", endpoint)
	}
	return endpoint
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && host != "" && number != 0
}
