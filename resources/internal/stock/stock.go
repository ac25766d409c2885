// Package stock knows the names that Neutron's own agents give their work. A
// name alone proves nothing, so each kind looks at the thing itself too.
package stock

import (
	"regexp"
	"strings"
)

const uuid = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var (
	namespaceName   = regexp.MustCompile(`^qvpn-(` + uuid + `)$`)
	l3NamespaceName = regexp.MustCompile(`^(?:qrouter|snat)-(` + uuid + `)$`)
	metadataName    = regexp.MustCompile(`^ovnmeta-(` + uuid + `)$`)
	metadataEnd     = regexp.MustCompile(`^tap[0-9a-f]{8}-[0-9a-f]0$`)
	// A port is named by the start of its id, to 14 characters in all.
	portName = regexp.MustCompile(`^v[gr][0-9a-f]{8}-[0-9a-f]{3}$`)
)

// Router returns the id of the router that a namespace is named for, if any.
func Router(netns string) string {
	if match := namespaceName.FindStringSubmatch(netns); match != nil {
		return match[1]
	}
	return ""
}

// L3Router is [Router] for the L3 agent's namespaces, in which its VPN extension runs daemons.
func L3Router(netns string) string {
	if match := l3NamespaceName.FindStringSubmatch(netns); match != nil {
		return match[1]
	}
	return ""
}

// IsNamespace reports whether a name is that of a gateway's or a metadata namespace.
func IsNamespace(netns string) bool { return Router(netns) != "" || metadataName.MatchString(netns) }

// IsPort reports whether a link has the name and place of a gateway, transit or metadata port.
func IsPort(netns, name string) bool {
	if match := metadataName.FindStringSubmatch(netns); match != nil {
		return name == "tap"+match[1][:10]+"1"
	}
	return Router(netns) != "" && portName.MatchString(name)
}

// IsMetadataEnd reports whether a name is like that of a metadata port's host
// end. It is named for the network; a guest's port can have such a name too.
func IsMetadataEnd(name string) bool { return metadataEnd.MatchString(name) }

// IsSwitchPort reports whether a port of the switch is named for a logical
// port. Under ovs_use_veth, "tap" stands in place of the first two letters.
func IsSwitchPort(name, logical string) bool {
	if id, isVeth := strings.CutPrefix(name, "tap"); isVeth {
		name = "vg" + id
	}
	return portName.MatchString(name) && strings.HasPrefix(logical, name[len("vg"):])
}

// IsInternal reports whether a link's type is that of an internal port, of the
// kernel's datapath or of the userspace one.
func IsInternal(linkType string) bool { return linkType == "openvswitch" || linkType == "tuntap" }
