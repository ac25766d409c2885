package strongswan

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	charonName = "charon"
	charonPath = "/usr/lib/ipsec/charon"
	pluginDir  = "/usr/lib/ipsec/plugins"

	// What kernel-libipsec makes for its userspace ESP.
	tunName = "ipsec0"
	tunMTU  = 1400
	// It insists on routes of its own, and on a rule for their table. That
	// rule comes after all others, so that our routes decide.
	charonTable    = gateway.Table + 1
	charonPriority = 40000
)

// Part is a file of strongSwan's that a gateway needs, and its Debian package.
type Part struct{ Path, Package string }

// Missing lists what is not installed of charon and the plugins that it needs
// on this kernel.
func Missing(kernel gateway.Kernel) []Part {
	parts := []Part{
		{charonPath, "strongswan-charon"},
		{pluginPath("vici"), "strongswan-swanctl"},
		{pluginPath("openssl"), "libstrongswan-standard-plugins"},
	}
	if !kernel.ESP {
		parts = append(parts, Part{pluginPath("kernel-libipsec"), "libcharon-extra-plugins"})
	}
	return slices.DeleteFunc(parts, func(p Part) bool { return installed(p.Path) })
}

func pluginPath(name string) string { return filepath.Join(pluginDir, "libstrongswan-"+name+".so") }

func installed(path string) bool {
	_, err := os.Stat(path)
	return !os.IsNotExist(err)
}

// AddDaemon implements [ike.Backend].
func (b Backend) AddDaemon(d *engine.Desired, site ike.Site) {
	vpn, kernel := site.VPN, site.Kernel
	// Two files, because charon reads some settings only at its start.
	startup := file.File{Name: "charon.conf", Mode: 0o600, Content: startupSettings(kernel)}
	live := file.File{Name: "charon.live.conf", Mode: 0o600, Content: liveSettings(vpn)}
	d.Add(startup)
	d.Add(live)

	p := b.Process()
	p.Netns, p.RestartOn, p.ReloadOn = vpn.Netns(), []file.File{startup}, []file.File{live}
	if missing := Missing(kernel); len(missing) > 0 {
		d.Hold(p.Key(), engine.Waiting.Errorf("%s is missing: install %s", missing[0].Path, missing[0].Package))
	} else {
		d.Add(p)
	}
}

// Process implements [ike.Backend].
func (Backend) Process() process.Process {
	return process.Process{
		Name: charonName, Daemon: charonName, Command: []string{charonPath},
		Env: []string{"STRONGSWAN_CONF=/run/charon.conf"}, OwnRun: true,
	}
}

// startupSettings does not depend on the connections, so that no edit to one
// of them restarts charon. Without the optional cmac plugin, it starts anyway.
func startupSettings(kernel gateway.Kernel) string {
	dataplane, table := "kernel-netlink", 0
	if !kernel.ESP {
		dataplane, table = "kernel-libipsec! kernel-netlink", charonTable
	}
	return fmt.Sprintf(`charon {
	load = random nonce openssl kdf xcbc cmac %[1]s socket-default vici
	threads = 10
	install_routes = no
	install_virtual_ip = no
	routing_table = %[2]d
	routing_table_prio = %[3]d
	ignore_routing_tables = %[4]d
	filelog {
		log {
			path = /run/charon.log
			time_format = %%F %%T
			ike_name = yes
			append = yes
			flush_line = yes
			default = 1
			net = 0
		}
	}
	plugins {
		kernel-libipsec {
			allow_peer_ts = yes
		}
		socket-default {
			fwmark = %#[5]x
		}
	}
}
include /run/charon.live.conf
`, dataplane, table, charonPriority, gateway.Table, gateway.OuterMark)
}

// The schedule on which charon repeats a request.
const (
	retransmitFirst = 500 * time.Millisecond
	retransmitBase  = 1.8
	retransmitLimit = 5 * time.Second
)

func liveSettings(vpn model.VPN) string {
	var settings strings.Builder
	fmt.Fprintf(&settings, "charon {\n\tretransmit_timeout = %g\n\tretransmit_base = %g\n\tretransmit_limit = %g\n\tretransmit_tries = %d\n",
		retransmitFirst.Seconds(), retransmitBase, retransmitLimit.Seconds(), retransmitTries(patience(vpn)))
	if slices.ContainsFunc(vpn.Connections, func(c model.Connection) bool { return c.AdminStateUp && c.IKE.Aggressive }) {
		settings.WriteString("\ti_dont_care_about_security_and_use_aggressive_mode_psk = yes\n")
	}
	return settings.String() + "}\n"
}

// patience is how long a request may go unanswered. Under IKEv2 that is the
// only DPD timeout there is, and charon has one for all connections, so the
// shortest applies.
func patience(vpn model.VPN) time.Duration {
	var shortest time.Duration
	for _, c := range vpn.Connections {
		if c.AdminStateUp && c.IKE.Version == 2 && c.DPD.Action != model.DPDDisabled && c.DPD.Interval > 0 {
			shortest = min(cmp.Or(shortest, c.DPD.Timeout), c.DPD.Timeout-c.DPD.Interval)
		}
	}
	return cmp.Or(shortest, model.DefaultDPD().Timeout-model.DefaultDPD().Interval)
}

// retransmitTries is the fewest repeats after which charon has waited that long.
func retransmitTries(patience time.Duration) int {
	tries, wait := 0, retransmitFirst
	for patience -= wait; patience > 0; patience -= wait {
		tries++
		wait = min(time.Duration(float64(wait)*retransmitBase), retransmitLimit)
	}
	return tries
}

// ESP implements [ike.Backend].
func (Backend) ESP(s engine.Scope) string {
	settings, err := os.ReadFile(filepath.Join(file.Dir(s.Instance, s.Name), "charon.conf"))
	if err != nil {
		return ""
	} else if strings.Contains(string(settings), "kernel-libipsec!") {
		return "userspace"
	}
	return ike.KernelESP
}
