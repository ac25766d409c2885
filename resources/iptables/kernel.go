package iptables

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// The functions here ask the kernel, about the calling thread's namespace,
// what can spare a run of iptables-save.

// nftChain is a chain that nftables has.
type nftChain struct{ table, name string }

// nftChains lists the chains of one family.
func nftChains(ipv6 bool) ([]nftChain, error) {
	protocol := uint8(unix.NFPROTO_IPV4)
	if ipv6 {
		protocol = unix.NFPROTO_IPV6
	}
	replies, err := netns.Dump(func() ([]attributes, error) {
		return nftRequest(unix.NFT_MSG_GETCHAIN, unix.NLM_F_DUMP, protocol)
	})
	// These come from a kernel without nfnetlink, and one without nftables.
	if errors.Is(err, unix.EPROTONOSUPPORT) || errors.Is(err, unix.EINVAL) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list the chains of nftables: %w", err)
	}
	chains := make([]nftChain, len(replies))
	for i, reply := range replies {
		chains[i] = nftChain{unix.ByteSliceToString(reply[unix.NFTA_CHAIN_TABLE]), unix.ByteSliceToString(reply[unix.NFTA_CHAIN_NAME])}
	}
	return chains, nil
}

// legacyTables names the tables that the legacy back end has in one family.
func legacyTables(ipv6 bool) (string, error) {
	path := "/proc/thread-self/net/ip_tables_names"
	if ipv6 {
		path = "/proc/thread-self/net/ip6_tables_names"
	}
	names, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) { // The module is not loaded.
		return "", nil
	}
	return strings.TrimSpace(string(names)), err
}

// revision identifies one state of nftables in one namespace.
type revision struct {
	cookie     uint64 // unlike a namespace's inode, never reused
	generation uint32 // raised by every commit
}

// currentRevision reports false on a kernel that cannot tell: one without
// nftables, or older than 5.14.
func currentRevision() (revision, bool) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return revision{}, false
	}
	defer unix.Close(socket)
	cookie, err := unix.GetsockoptUint64(socket, unix.SOL_SOCKET, unix.SO_NETNS_COOKIE)
	if err != nil {
		return revision{}, false
	}
	replies, err := nftRequest(unix.NFT_MSG_GETGEN, 0, unix.NFPROTO_UNSPEC)
	if err != nil || len(replies) != 1 || len(replies[0][unix.NFTA_GEN_ID]) != 4 {
		return revision{}, false
	}
	return revision{cookie, binary.BigEndian.Uint32(replies[0][unix.NFTA_GEN_ID])}, true
}

type attributes map[uint16][]byte

func nftRequest(message, flags int, protocol uint8) ([]attributes, error) {
	request := nl.NewNetlinkRequest(unix.NFNL_SUBSYS_NFTABLES<<8|message, flags)
	request.AddData(&nl.Nfgenmsg{NfgenFamily: protocol, Version: unix.NFNETLINK_V0})
	payloads, err := request.Execute(unix.NETLINK_NETFILTER, 0)
	if err != nil {
		return nil, err
	}
	replies := make([]attributes, len(payloads))
	for i, payload := range payloads {
		parsed, err := nl.ParseRouteAttr(payload[nl.SizeofNfgenmsg:])
		if err != nil {
			return nil, err
		}
		replies[i] = attributes{}
		for _, attribute := range parsed {
			replies[i][attribute.Attr.Type] = attribute.Value
		}
	}
	return replies, nil
}
