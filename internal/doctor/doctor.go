// Package doctor finds what a host lacks. It tries each feature in a namespace
// that nobody else can see, rather than guessing from versions.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/libreswan"
	"github.com/plumbline/plumbline/drivers/strongswan"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/state/model"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // some uses are affected
	Missing Level = "missing" // no gateway will work
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}

// check makes a finding of the given level from a failure.
func check(subject string, level Level, err error, remedy string) Finding {
	if err == nil {
		return Finding{Level: OK, Subject: subject}
	}
	return Finding{Level: level, Subject: subject, Detail: err.Error(), Remedy: remedy}
}

// Examine runs every check that the caller's privileges allow, for some services or with none named for all.
func Examine(ctx context.Context, services ...model.Service) []Finding {
	privileges := check("privileges", Missing, netns.Fresh(func() error { return nil }),
		"run as root; a container needs CAP_SYS_ADMIN and CAP_NET_ADMIN. The kernel's features cannot be checked without")
	findings, privileged := []Finding{privileges, check("pidfd", Missing, tryPidfd(), "use Linux 5.4 or later")}, privileges.Level == OK
	if privileged {
		findings = append(findings, links()...)
	}
	if len(services) == 0 || slices.Contains(services, model.MainService) {
		findings = append(findings, mainService(ctx, privileged)...)
	}
	if len(services) == 0 || slices.Contains(services, model.MetadataService) {
		findings = append(findings, metadataService(ctx, privileged)...)
	}
	return findings
}

func mainService(ctx context.Context, privileged bool) (findings []Finding) {
	kernel := gateway.Kernel{ESP: true} // Unprobed, ask only for what every host needs.
	if privileged {
		var err error
		kernel, err = gateway.ProbeKernel()
		findings = esp(kernel, err)
	}
	return slices.Concat(findings, backends(kernel), amphorae(ctx, privileged), firewall(ctx, kernel, privileged))
}

func tryPidfd() error {
	fd, err := unix.PidfdOpen(os.Getpid(), 0)
	if err == nil {
		err = unix.Close(fd)
	}
	return err
}

func esp(kernel gateway.Kernel, err error) []Finding {
	if err != nil || kernel.ESP {
		return []Finding{check("kernel ESP", Missing, err, "")}
	}
	_, err = os.Stat("/dev/net/tun")
	return []Finding{
		check("kernel ESP", Note, errors.New("absent, so charon's slower userspace ESP is used, without AH or transport mode"),
			"boot a kernel with CONFIG_INET_ESP, such as Debian's own"),
		check("TUN devices", Missing, err, "modprobe tun; give a container /dev/net/tun"),
	}
}

func links() []Finding {
	parent := netlink.LinkAttrs{Name: "parent"}
	try := func(module string, level Level, add func(*netlink.Handle) error) Finding {
		return check(module+" links", level, netns.Fresh(func() error {
			handle, err := netlink.NewHandle(unix.NETLINK_ROUTE)
			if err != nil {
				return err
			}
			defer handle.Close()
			return add(handle)
		}), "modprobe "+module)
	}
	return []Finding{
		try("veth", Missing, func(h *netlink.Handle) error { return h.LinkAdd(&netlink.Veth{LinkAttrs: parent, PeerName: "peer"}) }),
		try("bridge", Missing, func(h *netlink.Handle) error { return h.LinkAdd(&netlink.Bridge{LinkAttrs: parent}) }),
		try("macvlan", Note, func(h *netlink.Handle) error {
			bridge := &netlink.Bridge{LinkAttrs: parent}
			if err := h.LinkAdd(bridge); err != nil {
				return err
			}
			return h.LinkAdd(&netlink.Macvlan{LinkAttrs: netlink.LinkAttrs{Name: "child", ParentIndex: bridge.Index}})
		}),
	}
}

// backends is content with one, since their packages conflict.
func backends(kernel gateway.Kernel) []Finding {
	charon := strongSwan(kernel)
	if len(libreswan.Missing()) > 0 {
		return []Finding{charon}
	} else if !kernel.ESP {
		return []Finding{charon, check("Libreswan", Note, errors.New("it needs the kernel's ESP"), "use backend: strongswan")}
	}
	if charon.Level == Missing {
		charon.Level, charon.Remedy = Note, "give each VPN backend: libreswan"
	}
	return []Finding{charon, check("Libreswan", OK, nil, "")}
}

func strongSwan(kernel gateway.Kernel) Finding {
	var paths, packages []string
	for _, part := range strongswan.Missing(kernel) {
		paths, packages = append(paths, part.Path), append(packages, part.Package)
	}
	if len(paths) == 0 {
		return check("strongSwan", OK, nil, "")
	}
	return check("strongSwan", Missing, fmt.Errorf("no %s", strings.Join(paths, ", ")), "apt-get install "+strings.Join(packages, " "))
}

// firewall tries the matches and targets that a gateway's rules use.
func firewall(ctx context.Context, kernel gateway.Kernel, privileged bool) []Finding {
	restore, err := iptables.Program("iptables-restore")
	if err != nil || !privileged {
		return []Finding{check("iptables", Missing, err, "apt-get install iptables")}
	}
	rules := "*filter\n-A FORWARD -m comment --comment probe -p tcp --syn -j TCPMSS --set-mss 1000\n" +
		"-A FORWARD -m u32 --u32 0=0 -m addrtype --src-type LOCAL\n"
	if kernel.ESP {
		rules += "-A FORWARD -m policy --dir in --pol none\n"
	}
	err = tryRules(ctx, restore, rules)
	return []Finding{
		check("iptables", Missing, err, "modprobe -a xt_comment xt_TCPMSS xt_u32 xt_addrtype xt_policy"),
		check("forwarding on the host", Note, hostForwards(ctx),
			"accept that traffic in FORWARD; for bridges, sysctl net.bridge.bridge-nf-call-iptables=0 will do too"),
	}
}

func tryRules(ctx context.Context, restore, rules string) error {
	return netns.Fresh(func() error {
		cmd := exec.CommandContext(ctx, restore)
		cmd.Stdin = strings.NewReader(rules + "COMMIT\n")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(string(out)), " "))
		}
		return nil
	})
}

// hostForwards notices the policy that Docker and ufw leave.
func hostForwards(ctx context.Context) error {
	save, err := iptables.Program("iptables-save")
	if err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, save).Output()
	if err == nil && strings.Contains(string(out), "\n:FORWARD DROP") {
		err = errors.New("the FORWARD policy is DROP, which stops a VPN with namespace: host, and with br_netfilter all bridged traffic")
	}
	return err
}
