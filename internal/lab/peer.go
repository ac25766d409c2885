package lab

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

const (
	charon        = "/usr/lib/ipsec/charon"
	charonPlugins = "/usr/lib/ipsec/plugins"

	// Debian's AppArmor profiles let charon and swanctl read only their usual
	// files, so the peer's are bound onto those.
	peerLauncher = `
mount -n -t tmpfs run /run
mount -n --bind "$1" /etc/strongswan.conf
mount -n --bind "$2" /etc/swanctl/swanctl.conf
exec ` + charon

	peerSettings = `
swanctl {
	load = pem
}
charon {
	load = %s
	i_dont_care_about_security_and_use_aggressive_mode_psk = yes
	retransmit_timeout = 1
	retransmit_base = 1.2
	retransmit_tries = 8
	filelog {
		stderr {
			default = 1
			time_format = %%T
			ike_name = yes
		}
	}
	%s
}
`
)

// Peer is an IKE daemon that Plumbline has no hand in: Debian's charon,
// configured with swanctl as another site's operator would.
type Peer struct {
	*daemon
	dir string
}

// StartPeer runs a charon in an existing namespace until the test ends, and
// loads the swanctl.conf at the given path. Each of settings is one more line
// in the charon section of its strongswan.conf. ESP is the kernel's if it has it.
func StartPeer(t testing.TB, namespace, swanctlConf string, settings ...string) *Peer {
	t.Helper()
	Need(t, charon, "swanctl", "unshare", "nsenter", "mount")
	swanctlConf, err := filepath.Abs(swanctlConf)
	must(t, err)
	strongswanConf := filepath.Join(t.TempDir(), "strongswan.conf")
	text := fmt.Sprintf(peerSettings, strings.Join(peerPlugins(), " "), strings.Join(settings, "\n\t"))
	must(t, os.WriteFile(strongswanConf, []byte(text), 0o600))

	cmd := exec.Command("unshare", "--mount", "sh", "-ec", peerLauncher, "sh", strongswanConf, swanctlConf)
	peer := &Peer{startDaemon(t, "the peer in "+label(namespace), namespace, cmd), filepath.Dir(swanctlConf)}
	peer.await(func() error {
		conn, err := net.Dial("unix", fmt.Sprintf("/proc/%d/root/run/charon.vici", cmd.Process.Pid))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	peer.Swanctl("--load-all")
	return peer
}

func peerPlugins() []string {
	// Which of these exist differs between strongSwan 5.9 and 6.
	plugins := slices.DeleteFunc(strings.Fields(`random nonce openssl aes des sha1 sha2 md5 gcrypt gmp curve25519
		chapoly xcbc cmac hmac kdf ctr ccm gcm drbg pem pkcs1 pkcs8 x509 pubkey`), func(name string) bool {
		_, err := os.Stat(filepath.Join(charonPlugins, "libstrongswan-"+name+".so"))
		return err != nil
	})
	if !KernelESP() {
		plugins = append(plugins, "kernel-libipsec!")
	}
	return append(plugins, "kernel-netlink", "socket-default!", "vici!")
}

// Swanctl runs swanctl against the peer and returns its standard output. To
// reconfigure the peer, overwrite its file in place and pass --load-all.
func (p *Peer) Swanctl(args ...string) string {
	p.t.Helper()
	stdout, err := output(netns.Host, p.SwanctlCommand(args...)...)
	must(p.t, err)
	return stdout
}

// SwanctlCommand is the command line of [Peer.Swanctl], for calls that may fail.
func (p *Peer) SwanctlCommand(args ...string) []string {
	return append([]string{"nsenter", "--target", strconv.Itoa(p.cmd.Process.Pid), "--mount", "--wd=" + p.dir, "swanctl"}, args...)
}

// Stop ends the peer politely: it tells the other side that its SAs are gone.
func (p *Peer) Stop() {
	p.t.Helper()
	p.end(unix.SIGTERM)
}

// Kill ends the peer as a crash would.
func (p *Peer) Kill() {
	p.t.Helper()
	p.end(unix.SIGKILL)
}
