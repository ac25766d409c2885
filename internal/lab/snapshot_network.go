package lab

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

var (
	// The kernel adds these IPv6 routes by itself, once there is carrier or
	// duplicate address detection has ended.
	belatedRoute = regexp.MustCompile(`^(fe80::/64|(local|anycast|multicast) \S*:\S*) .*proto kernel`)
	routeState   = regexp.MustCompile(` (linkdown|expires -?\d+sec)`)
)

func (s survey) links(namespace string) (lines []string) {
	must(s.t, netns.Netlink(namespace, func(handle *netlink.Handle) error {
		links, err := netns.Dump(handle.LinkList)
		if err != nil {
			return err
		}
		sysfs, err := mountSysfs()
		if err != nil {
			return err
		}
		defer sysfs.Close()
		names := map[int]string{}
		for _, link := range links {
			names[link.Attrs().Index] = link.Attrs().Name
			lines = append(lines, s.link(link, links, macWasSet(sysfs, link)))
		}
		addresses, err := netns.Dump(func() ([]netlink.Addr, error) { return handle.AddrList(nil, netlink.FAMILY_ALL) })
		for _, address := range addresses {
			if !kernelLinkLocal(address.IP) {
				lines = append(lines, fmt.Sprintf("link %s address %v", names[address.LinkIndex], address))
			}
		}
		return err
	}))
	slices.Sort(lines)
	return lines
}

func (s survey) link(link netlink.Link, all []netlink.Link, withMAC bool) string {
	attrs := link.Attrs()
	line := fmt.Sprintf("link %s (%s) up %t mtu %d group %d alias %q",
		attrs.Name, link.Type(), attrs.Flags&net.FlagUp != 0, attrs.MTU, attrs.Group, attrs.Alias)
	if i := slices.IndexFunc(all, func(l netlink.Link) bool { return l.Attrs().Index == attrs.MasterIndex }); i >= 0 {
		line += " master " + all[i].Attrs().Name
	}
	if withMAC {
		line += " mac " + attrs.HardwareAddr.String()
	}
	return line + s.detail(" index %d", attrs.Index)
}

// mountSysfs returns the sysfs of the thread's namespace, attached nowhere.
func mountSysfs() (*os.File, error) {
	config, err := unix.Fsopen("sysfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("open sysfs: %w", err)
	}
	defer func() { _ = unix.Close(config) }()
	if err := unix.FsconfigCreate(config); err != nil {
		return nil, fmt.Errorf("create sysfs: %w", err)
	}
	mount, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("mount sysfs: %w", err)
	}
	return os.NewFile(uintptr(mount), "sysfs"), nil
}

// macWasSet tells a MAC that somebody chose from one that the kernel drew at
// random or a bridge took from a port. Only sysfs knows.
func macWasSet(sysfs *os.File, link netlink.Link) bool {
	const netAddrSet = "3\n"
	origin, _ := os.ReadFile(fmt.Sprintf("/proc/self/fd/%d/class/net/%s/addr_assign_type", sysfs.Fd(), link.Attrs().Name))
	return string(origin) == netAddrSet
}

// kernelLinkLocal recognises the link-local addresses that the kernel makes, from
// a MAC or, on a TUN device, at random. One that a person wrote is short.
func kernelLinkLocal(ip net.IP) bool {
	return ip.To4() == nil && ip.IsLinkLocalUnicast() && [4]byte(ip[8:]) != [4]byte{}
}

func (s survey) routes(namespace string) (lines []string) {
	for _, family := range []string{"-4", "-6"} {
		for _, route := range s.read(namespace, "ip", "-oneline", family, "route", "show", "table", "all") {
			if !belatedRoute.MatchString(route) {
				lines = append(lines, "route "+family+" "+routeState.ReplaceAllString(route, ""))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func (s survey) rules(namespace string) (lines []string) {
	for _, family := range []string{"-4", "-6"} {
		for _, rule := range s.read(namespace, "ip", "-details", family, "rule", "show") {
			lines = append(lines, "rule "+family+" "+strings.ReplaceAll(rule, "\t", " "))
		}
	}
	slices.Sort(lines)
	return lines
}

func (s survey) xfrm(namespace string) (lines []string) {
	must(s.t, netns.Netlink(namespace, func(handle *netlink.Handle) error {
		policies, err := netns.Dump(func() ([]netlink.XfrmPolicy, error) { return handle.XfrmPolicyList(netlink.FAMILY_ALL) })
		if err != nil {
			return err
		}
		for _, policy := range policies {
			line := fmt.Sprintf("xfrm policy %v %v to %v %v priority %d", policy.Dir, policy.Src, policy.Dst, policy.Action, policy.Priority)
			for _, template := range policy.Tmpls {
				line += fmt.Sprintf(", %v %v %v to %v", template.Proto, template.Mode, template.Src, template.Dst)
			}
			lines = append(lines, line)
		}
		states, err := netns.Dump(func() ([]netlink.XfrmState, error) { return handle.XfrmStateList(netlink.FAMILY_ALL) })
		for _, state := range states {
			lines = append(lines, fmt.Sprintf("xfrm state %v %v %v to %v%s", state.Proto, state.Mode, state.Src, state.Dst, s.detail(" spi %08x", state.Spi)))
		}
		return err
	}))
	// Equal lines are the old and the new SA of a rekey.
	slices.Sort(lines)
	return slices.Compact(lines)
}

// read returns the lines that a program prints in a namespace.
func (s survey) read(namespace string, argv ...string) (lines []string) {
	text, err := output(namespace, argv...)
	must(s.t, err)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
