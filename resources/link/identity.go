package link

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const (
	hostEndPrefix    = "pl"
	hostEndDigits    = 13
	hostEndMACPrefix = "\xfe\xff"
	// peerNote, in a host end's alias, is followed by NETNS/NAME of the link.
	peerNote = "peer:"
)

// HostEnd names the host's end of a scope's veth. Two of a scope's veths
// therefore cannot share a name, even in different namespaces, unless they
// have a [Link.HostEnd].
func HostEnd(instance, scope, name string) string {
	return hostEndPrefix + hex.EncodeToString(digest(instance, scope, name))[:hostEndDigits]
}

func (l Link) hostEndIn(s engine.Scope) string {
	return cmp.Or(l.HostEnd, HostEnd(s.Instance, s.Name, l.Name))
}

// bornAsHostEnd goes by what the call that makes a veth sets.
func bornAsHostEnd(i *iface.Interface) bool {
	return is(i, Veth) && bytes.HasPrefix(i.HardwareAddr, []byte(hostEndMACPrefix))
}

// hostEndMAC is high, since a bridge without an address of its own takes the
// lowest of its ports'.
func hostEndMAC(s engine.Scope, name string) net.HardwareAddr {
	return append(net.HardwareAddr(hostEndMACPrefix), digest(s.Instance, s.Name, name)[:4]...)
}

// derivedMAC is locally administered, and differs between machines: their
// bridges of the same name may well share a LAN.
func derivedMAC(s engine.Scope, machine string, key engine.Key) net.HardwareAddr {
	return append(net.HardwareAddr{0x02}, digest(machine, s.Instance, s.Name, key.Netns, key.Name)[:5]...)
}

func digest(words ...string) []byte {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return sum[:]
}

// peerKey returns the key of the link whose host end this is, if it says so.
func peerKey(i *iface.Interface) (key engine.Key, noted bool) {
	_, notes := mark.ParseAlias(i.Alias)
	for _, note := range notes {
		if peer, ok := strings.CutPrefix(note, peerNote); ok {
			namespace, name, _ := strings.Cut(peer, "/")
			return Key(namespace, name), true
		}
	}
	return key, false
}

func paired(inner, end *iface.Interface) bool {
	return is(inner, Veth) && is(end, Veth) && inner.ParentIndex == end.Index && end.ParentIndex == inner.Index
}
