package file

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/state/model"
)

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
	return parsed(v, "a UUID such as 3f0b7c1e-5a44-4c0e-9d11-0a0000000001", "", func(text string) (string, error) {
		id, err := uuid.Parse(text)
		if !strings.EqualFold(text, id.String()) { // The library takes other spellings too.
			err = strconv.ErrSyntax
		}
		return id.String(), err
	})
}

// readRange takes one address for a range of one.
func readRange(v *value) model.AddressRange {
	return parsed(v, "a range such as 10.1.0.100-10.1.0.199", model.AddressRange{}, func(text string) (model.AddressRange, error) {
		ends := strings.SplitN(text, "-", 2)
		first, errFirst := netip.ParseAddr(strings.TrimSpace(ends[0]))
		last, errLast := netip.ParseAddr(strings.TrimSpace(ends[len(ends)-1]))
		return model.AddressRange{First: first, Last: last}, errors.Join(errFirst, errLast)
	})
}
