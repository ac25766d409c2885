package model

import (
	"maps"
	"strings"
)

// Service is a part of an instance with a source and a lock of its own. One
// process may run several, or several processes one each.
type Service string

// The services.
const (
	// MainService has all but metadata: VPNs, load balancers, plain namespaces and the
	// bridges that they share. In a Neutron cloud that is only the VPNs, hence its word.
	MainService     Service = "vpn"
	MetadataService Service = "metadata"
	// MetadataControllerService has nothing on the host: it writes to OVN and Neutron.
	MetadataControllerService Service = "metadata-controller"
)

// Services lists them all. The order is that of their bytes in an instance's lock.
func Services() []Service { return []Service{MainService, MetadataService, MetadataControllerService} }

// MetadataProxyScope owns the proxy that all networks share.
const MetadataProxyScope = "proxy/metadata"

// MetadataScope names the scope that serves metadata on a network.
func MetadataScope(network string) string { return "metadata/" + network }

// ServiceOf returns the service that a scope belongs to.
func ServiceOf(scope string) Service {
	if scope == MetadataProxyScope || strings.HasPrefix(scope, MetadataScope("")) {
		return MetadataService
	}
	if scope == NetworksScope || strings.HasPrefix(scope, NetworkScope("")) {
		return MetadataControllerService
	}
	return MainService
}

// Hostless reports whether all that a scope has is in OVN or Neutron.
func Hostless(scope string) bool {
	return strings.HasPrefix(scope, RouterScope("")) || ServiceOf(scope) == MetadataControllerService
}

// With returns the intent with a service's part of another added. The main
// service's part is all that no other has, and so must come first.
func (i Intent) With(service Service, other Intent) Intent {
	switch service {
	case MainService:
		return other
	case MetadataService:
		i.MetadataHost = other.MetadataHost
	case MetadataControllerService:
		i.Networks = other.Networks
	}
	return i.WithUnknown(other.Unknown)
}

// WithUnknown returns the intent with more in [Intent.Unknown].
func (i Intent) WithUnknown(more map[string]string) Intent {
	if len(more) > 0 {
		all := maps.Clone(more)
		maps.Copy(all, i.Unknown)
		i.Unknown = all
	}
	return i
}
