package file

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/state/model"
)

// Reader is a command that takes the input. One with subnets is the API's.
type Reader int

// The readers.
const (
	AgentReader Reader = iota
	APIReader
	AnyReader
)

// checkReader refuses the sections that the reader would have to ignore.
func (l *loader) checkReader(roots []*value) {
	at := slices.IndexFunc(roots, func(root *value) bool { return root.get("subnets") != nil })
	switch {
	case at < 0 && l.options.Reader == APIReader && !l.unusable:
		roots[0].refuse("the input has no subnets, on which plumbline serve puts its load balancers")
	case at < 0:
	case l.options.Reader == AgentReader:
		roots[at].get("subnets").refuseKey("an input with subnets is for plumbline serve")
	default:
		for _, root := range roots {
			for _, key := range []string{"vpns", "loadbalancers", "metadata"} {
				if section := root.get(key); section != nil && len(section.children) > 0 {
					section.refuseKey("cannot stand beside subnets: give it a file of its own, for plumbline run")
				}
			}
		}
	}
}

func readSubnet(v *value) model.Subnet {
	v.fields("description", "id", "network_id", "bridge", "switch", "cidr", "allocation", "gateway", "routes", "mtu")
	v.get("description").remark()
	s := model.Subnet{
		Name: v.step, ID: readUUID(v.require("id")), NetworkID: readUUID(v.get("network_id")),
		Bridge: v.get("bridge").name(), Switch: v.get("switch").name(),
		CIDR:       readNetwork(v.require("cidr")),
		Allocation: each(v.require("allocation").items(), readRange),
		Gateway:    readAddress(v.get("gateway")),
		Routes:     each(v.get("routes").items(), readRoute),
		MTU:        readMTU(v.get("mtu")),
	}
	if v.get("network_id") == nil {
		s.NetworkID = uuid.NewSHA1(uuid.NameSpaceURL, []byte("plumbline:network/"+s.Bridge+"/"+s.Switch)).String()
	}
	return s
}

func readUUID(v *value) string {
	const expected = "a UUID such as 3f0b7c1e-5a44-4c0e-9d11-0a0000000001"
	text, ok := v.scalar(expected)
	if !ok {
		return ""
	}
	id, err := uuid.Parse(text)
	if err != nil || !strings.EqualFold(text, id.String()) {
		v.refuse("%q is not %s", text, expected)
		return ""
	}
	return id.String()
}

// readRange takes one address for a range of one.
func readRange(v *value) model.AddressRange {
	const expected = "a range such as 10.1.0.100-10.1.0.199"
	text, ok := v.scalar(expected)
	if !ok {
		return model.AddressRange{}
	}
	ends := strings.SplitN(text, "-", 2)
	first, errFirst := netip.ParseAddr(strings.TrimSpace(ends[0]))
	last, errLast := netip.ParseAddr(strings.TrimSpace(ends[len(ends)-1]))
	if errFirst != nil || errLast != nil {
		v.refuse("%q is not %s", text, expected)
	}
	return model.AddressRange{First: first, Last: last}
}
