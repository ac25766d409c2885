package keepalived

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

// advertInterval makes a backup take over after 0.73 s of silence. Intervals
// below a second need VRRP version 3, which has no password.
const advertInterval = 200 * time.Millisecond

// VRRP is one of two routers that share addresses. Whichever has them keeps
// them for as long as it is well.
type VRRP struct {
	Link       string
	Self, Peer netip.Addr     // of one family; they speak by unicast
	Addresses  []netip.Prefix // at least one is of that family
	// Preferred wins when both start at once, and when both have the addresses.
	Preferred bool
	// Deaf is how long after its start it may be unable to hear its peer.
	Deaf time.Duration
	// Refresh is how often, in whole seconds, the addresses are announced again, which mends
	// the caches of whoever has missed that. 0: never.
	Refresh time.Duration
	// Check is a script that is run each second. While it fails, the addresses are given up.
	Check string
}

var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

// Process returns the keepalived, whose ReloadOn are the files to declare.
func (v VRRP) Process(netns, name string) (process.Process, error) {
	check := file.File{Name: name + ".sh", Content: v.Check, Mode: 0o700}
	text, err := v.render(check.Name)
	config := file.File{Name: name + ".conf", Content: text, Mode: 0o600}
	return confined(netns, name, []string{"--vrrp", "--vrrp_pid", childPIDFile}, config, check), err
}

func (v VRRP) render(script string) (string, error) {
	if !plainName.MatchString(v.Link) || !plainName.MatchString(script) {
		return "", fmt.Errorf("keepalived cannot be given the names %q and %q", v.Link, script)
	}
	if !v.Self.IsValid() || v.Self.BitLen() != v.Peer.BitLen() || v.Self.Zone()+v.Peer.Zone() != "" {
		return "", fmt.Errorf("VRRP needs two base addresses of one family, not %q and %q", v.Self, v.Peer)
	}
	// An advertisement holds addresses of its own family only.
	var advertised, others strings.Builder
	for _, prefix := range v.Addresses {
		line := "        " + prefix.String()
		if prefix.Addr().Is6() {
			line += " preferred_lft 0" // Connections to members must not come from an address that may leave.
		}
		if prefix.Addr().BitLen() == v.Self.BitLen() {
			fmt.Fprintln(&advertised, line)
		} else {
			fmt.Fprintln(&others, line)
		}
	}
	if advertised.Len() == 0 {
		return "", fmt.Errorf("no VIP is of the family of the base address %s", v.Self)
	}
	priority := 90
	if v.Preferred {
		priority = 100
	}
	var delay, excluded string
	if v.Deaf > 0 {
		delay = fmt.Sprintf("    vrrp_startup_delay %g\n", v.Deaf.Seconds())
	}
	if others.Len() > 0 {
		excluded = fmt.Sprintf("    virtual_ipaddress_excluded {\n%s    }\n", &others)
	}
	return fmt.Sprintf(vrrpConfig, v.Refresh/time.Second, delay, process.FilesDir+"/"+script, v.Link, priority, advertInterval.Seconds(), v.Self, v.Peer, &advertised, excluded), nil
}

const vrrpConfig = `global_defs {
    router_id plumbline
    vrrp_version 3
    vrrp_check_unicast_src
    vrrp_garp_master_delay 1
    vrrp_garp_master_repeat 2
    vrrp_garp_master_refresh %d
%s}

vrrp_script health {
    script %s
    interval 1
    timeout 10
    fall 1
    rise 1
    init_fail
}

vrrp_instance vip {
    state BACKUP
    nopreempt
    interface %s
    virtual_router_id 1
    priority %d
    advert_int %g
    unicast_src_ip %s
    unicast_peer {
        %s
    }
    virtual_ipaddress {
%s    }
%s    track_script {
        health
    }
}
`
