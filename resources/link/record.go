package link

import (
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// The notes in a bridge's alias, each followed by the name of a port.
const (
	wasUpNote   = "up:"
	wasDownNote = "down:"
)

// portRecord is which interfaces we attached to a bridge, and how we found them.
type portRecord struct {
	owner  mark.Owner
	bridge *iface.Interface
	wasUp  map[string]bool
}

// readRecord runs on the host. It returns nil unless the scope has that bridge.
func readRecord(s engine.Scope, name string) (*portRecord, error) {
	bridge, err := iface.ByName(name)
	if !is(bridge, Bridge) {
		return nil, err
	}
	owner, notes := mark.ParseAlias(bridge.Alias)
	if owner != mark.Of(s) {
		return nil, nil
	}
	r := &portRecord{owner, bridge, map[string]bool{}}
	for _, note := range notes {
		if port, ok := strings.CutPrefix(note, wasUpNote); ok {
			r.wasUp[port] = true
		} else if port, ok := strings.CutPrefix(note, wasDownNote); ok {
			r.wasUp[port] = false
		}
	}
	return r, nil
}

// recordedPorts lists what all of the scope's bridges on the host record.
func recordedPorts(s engine.Scope) (ports []BridgePort, err error) {
	for _, key := range s.Owned(KindName) {
		if key.Netns != netns.Host {
			continue
		}
		record, err := readRecord(s, key.Name)
		if err != nil {
			return nil, err
		} else if record == nil {
			continue
		}
		for _, port := range slices.Sorted(maps.Keys(record.wasUp)) {
			ports = append(ports, BridgePort{Bridge: key.Name, Name: port})
		}
	}
	return ports, nil
}

// add keeps an earlier entry, which tells how the port was before we came.
func (r *portRecord) add(port string, up bool) error {
	if _, recorded := r.wasUp[port]; recorded {
		return nil
	}
	r.wasUp[port] = up
	return r.write()
}

func (r *portRecord) remove(port string) error {
	delete(r.wasUp, port)
	return r.write()
}

func (r *portRecord) write() error {
	var notes []string
	for _, port := range slices.Sorted(maps.Keys(r.wasUp)) {
		if r.wasUp[port] {
			notes = append(notes, wasUpNote+port)
		} else {
			notes = append(notes, wasDownNote+port)
		}
	}
	alias, err := r.owner.Alias(notes...)
	if err != nil {
		return err
	}
	return r.bridge.Set(iface.Alias(alias))
}
