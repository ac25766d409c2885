package lab

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

func (s survey) firewall(namespace string) []string {
	lines := slices.Concat(s.iptables(namespace, "iptables"), s.iptables(namespace, "ip6tables"))
	if s.strict {
		must(s.t, netns.Do(namespace, func() error {
			generation, err := nftablesGeneration()
			lines = append(lines, fmt.Sprintf("nftables generation %d", generation))
			return err
		}))
	}
	return lines
}

// iptables lists chains by name, each with its rules in order. A built-in chain
// that accepts is left out, since first use makes it appear for good.
func (s survey) iptables(namespace, program string) (lines []string) {
	var table string
	chains := map[string][]string{}
	for _, line := range s.read(namespace, program+"-save") {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "*"):
			table = program + " " + line[1:] + " "
		case strings.HasPrefix(line, ":") && fields[1] != "ACCEPT":
			chain := table + fields[0][1:]
			chains[chain] = append(chains[chain], chain+" policy "+fields[1])
		case strings.HasPrefix(line, "-A "):
			chain := table + fields[1]
			chains[chain] = append(chains[chain], table+line)
		}
	}
	for _, chain := range slices.Sorted(maps.Keys(chains)) {
		lines = append(lines, chains[chain]...)
	}
	return lines
}

// nftablesGeneration counts the transactions in the thread's namespace.
func nftablesGeneration() (uint32, error) {
	request := nl.NewNetlinkRequest(unix.NFNL_SUBSYS_NFTABLES<<8|unix.NFT_MSG_GETGEN, 0)
	request.AddData(&nl.Nfgenmsg{Version: unix.NFNETLINK_V0})
	replies, err := request.Execute(unix.NETLINK_NETFILTER, 0)
	if err != nil {
		return 0, fmt.Errorf("read the nftables generation: %w", err)
	}
	for _, reply := range replies {
		attributes, err := nl.ParseRouteAttr(reply[nl.SizeofNfgenmsg:])
		if err != nil {
			return 0, err
		}
		for _, attribute := range attributes {
			if attribute.Attr.Type == unix.NFTA_GEN_ID {
				return binary.BigEndian.Uint32(attribute.Value), nil
			}
		}
	}
	return 0, errors.New("the kernel gave no nftables generation")
}
