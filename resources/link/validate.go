package link

import (
	"cmp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
)

func validate(want []Link) error {
	veths := map[string]bool{} // by what their host ends are named after
	for _, l := range want {
		var fault string
		end := cmp.Or(l.HostEnd, l.Name)
		switch {
		case l.Name == "" || len(l.Name) >= unix.IFNAMSIZ || strings.ContainsAny(l.Name, "/:% \t\n"):
			fault = "needs a name of 1 to 15 bytes, without spaces or any of / : %"
		case l.Type != Veth && l.Type != Bridge && l.Type != Macvlan:
			fault = "is of no known type"
		case l.Type == Macvlan && l.Parent == "":
			fault = "needs a parent"
		case l.Type == Veth && veths[end]:
			fault = "has the name of another veth of the scope"
		default:
			veths[end] = veths[end] || l.Type == Veth
			continue
		}
		return engine.Invalid.Errorf("%s %s", l.Key(), fault)
	}
	return nil
}
