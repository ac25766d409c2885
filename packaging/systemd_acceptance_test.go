//go:build acceptance

package packaging_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	example = "/usr/share/doc/plumbline/examples/two-sites.yaml"
	// Other packages' triggers are slow in an emulator.
	dpkg = "dpkg --no-triggers "
)

// underSystemd is [lab.Guest]. There, the current directory has two versions of the package.
func underSystemd(t *testing.T) bool {
	t.Helper()
	lab.Need(t)
	// Only the guest has systemd. It finds the packages beside the program.
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		lab.Need(t, "nfpm")
		dist := t.TempDir()
		sh(t, `for v in v1.0.0-rc.1 v1.0.0; do VERSION=$v ./build-package "$1"; done`, dist)
		t.Setenv("PLUMBLINE_BINARY", filepath.Join(dist, "plumbline"))
	}
	if !lab.Guest(t, lab.GuestOptions{Systemd: true}) {
		return false
	}
	t.Chdir(filepath.Dir(lab.Binary(t)))
	sh(t, "rm -f /usr/sbin/policy-rc.d")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(sh(t, "journalctl --no-pager -o short-monotonic -u plumbline | grep -E 'systemd|level=' | tail -60"))
		}
	})
	return true
}

func TestAcceptancePackageUnderSystemd(t *testing.T) {
	if !underSystemd(t) {
		return
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"install spares what was brought up by hand", installBesideHandiwork},
		{"install honours policy-rc.d", installUnderPolicy},
		{"install starts the service", installAndStart},
		{"reload", reload},
		{"restart", replacing("systemctl restart plumbline")},
		{"kill -9", replacing("kill -9 $1")},
		{"upgrade", upgrade},
		{"watchdog", watchdog},
		{"remove and purge", removeAndPurge},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func unit(t *testing.T, property string) string {
	t.Helper()
	return sh(t, `systemctl show plumbline --value -p "$1"`, property)
}

func installBesideHandiwork(t *testing.T) {
	sh(t, `printf 'version: 1\nnamespaces: {by-hand: {}}\n' | ./plumbline reconcile -f -`)
	expectIn(t, sh(t, dpkg+"-i plumbline_1.0.0~rc.1_*.deb; systemctl start plumbline"), "put a *.yaml file")
	expect(t, "the service without a file", unit(t, "ActiveState"), "inactive")
	expect(t, "the service", unit(t, "UnitFileState"), "enabled")
	expect(t, "/etc/plumbline", sh(t, "stat -c '%a %U' /etc/plumbline"), "700 root")
	expect(t, "what dpkg finds amiss", sh(t, "dpkg --verify plumbline"), "")
	sh(t, `cd /usr/share; ls man/man8/plumbline{,-run}.8.gz man/man5/plumbline.yaml.5.gz plumbline/{alerts.yaml,plumbline.schema.json} \
		bash-completion/completions/plumbline zsh/vendor-completions/_plumbline fish/vendor_completions.d/plumbline.fish \
		doc/plumbline/{copyright,docs/install.md}`)

	expectIn(t, sh(t, "cp "+example+" /etc/plumbline; "+dpkg+"-i plumbline_1.0.0~rc.1_*.deb"), "not starting")
	expect(t, "the service with a file that differs", unit(t, "ActiveState"), "inactive")
	sh(t, "test -e /run/netns/by-hand; plumbline destroy --yes")
}

func installUnderPolicy(t *testing.T) {
	sh(t, `printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d`)
	expectIn(t, sh(t, dpkg+"-i plumbline_1.0.0~rc.1_*.deb; rm /usr/sbin/policy-rc.d"), "policy-rc.d returned 101")
	expect(t, "the service", unit(t, "ActiveState"), "inactive")
}

func installAndStart(t *testing.T) {
	// The example's VPNs must be merged with those of a second file.
	sh(t, dpkg+`--purge plumbline; printf 'version: 1\nvpns: {}\n' >/etc/plumbline/empty.yml`)
	sh(t, dpkg+"-i plumbline_1.0.0~rc.1_*.deb")
	expect(t, "the service", unit(t, "ActiveState"), "active")
	expectIn(t, sh(t, "/usr/bin/plumbline version"), "plumbline v1.0.0-rc.1 ")
	awaitTunnel(t)
}

func reload(t *testing.T) {
	pid := unit(t, "MainPID")
	undisturbed(t, func() {
		// The agent opens a file that has not changed only when it is told to.
		opens, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		must(t, err)
		defer unix.Close(opens)
		_, err = unix.InotifyAddWatch(opens, "/etc/plumbline/two-sites.yaml", unix.IN_OPEN)
		must(t, err)
		sh(t, "systemctl reload plumbline")
		lab.Eventually(t, "the file to be read", func() error {
			_, err := unix.Read(opens, make([]byte, 4096))
			return err
		})
	})
	expect(t, "the agent's pid", unit(t, "MainPID"), pid)
}

// replacing is a step in which a script, given the agent's pid, must lead to a new agent.
func replacing(script string) func(*testing.T) {
	return func(t *testing.T) {
		pid := unit(t, "MainPID")
		undisturbed(t, func() {
			sh(t, script, pid)
			await(t, "! test -e /proc/"+pid+" && systemctl show plumbline -p SubState -p MainPID | grep -cE '=running|=[1-9]' | grep -x 2")
		})
		sh(t, "plumbline status --check")
	}
}

func upgrade(t *testing.T) {
	sh(t, `echo 'PLUMBLINE_OPTIONS="--metrics 127.0.0.1:9712 --resync 30"' >>/etc/default/plumbline`)
	replacing(dpkg + "--refuse-downgrade -i plumbline_1.0.0_*.deb")(t)
	expectIn(t, sh(t, "busybox wget -qO- http://127.0.0.1:9712/metrics"), `plumbline_build_info{version="v1.0.0"} 1`)
}

func watchdog(t *testing.T) {
	fed := unit(t, "WatchdogTimestampMonotonic")
	await(t, "[ $(systemctl show plumbline --value -p WatchdogTimestampMonotonic) -gt "+fed+" ]")
	expect(t, "the number of restarts of a sound agent", unit(t, "NRestarts"), "0")

	replacing("kill -STOP $1")(t)
	expectIn(t, sh(t, "journalctl --no-pager -u plumbline _PID=1"), "Failed with result 'watchdog'")
}

func removeAndPurge(t *testing.T) {
	undisturbed(t, func() { sh(t, dpkg+"--remove plumbline") })
	sh(t, "! pgrep -x plumbline")

	sh(t, "./plumbline destroy --yes; rm /etc/plumbline/*; "+dpkg+"--purge plumbline")
	left := sh(t, `ip netns list; pgrep -lx charon || true; systemctl list-unit-files --no-legend 'plumbline*' || true
		find /etc/systemd /lib/systemd/system/ /var/lib/systemd /var/lib/dpkg/info -name '*plumbline*'
		shopt -s nullglob; echo /etc/{,default/}plumbline* /usr/{bin,share,share/doc,share/man/man?,share/{bash-completion,zsh,fish}/*}/*plumbline*`)
	expect(t, "what is left", left, "")
}
