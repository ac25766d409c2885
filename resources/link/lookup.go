package link

import (
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// Info is what a driver may want to know of a host interface.
type Info struct {
	Exists   bool
	IsBridge bool   // a Linux bridge
	Instance string // that made it, if one did
	Scope    string
	MTU      int
}

// Lookup reads a host interface, whoever owns it.
func Lookup(name string) (Info, error) {
	i, err := read(netns.Host, name)
	if i == nil {
		return Info{}, err
	}
	owner, _ := mark.ParseAlias(i.Alias)
	return Info{Exists: true, IsBridge: is(i, Bridge), Instance: owner.Instance, Scope: owner.Scope, MTU: i.MTU}, err
}

// read returns nil if the interface or its namespace is missing.
func read(namespace, name string) (i *iface.Interface, err error) {
	err = netns.Do(namespace, func() (err error) {
		i, err = iface.ByName(name)
		return err
	})
	return i, netns.IgnoreMissing(err)
}

func is(i *iface.Interface, t Type) bool { return i != nil && i.Type == string(t) }

// isOpenVSwitch knows ovs-system, the master of every port of the kernel's datapath.
func isOpenVSwitch(i *iface.Interface) bool { return is(i, "openvswitch") }
