// Package libreswan runs one pluto, of version 4 or 5, for each gateway. Its
// control protocol is a C struct that changes with each release, so the
// package's own whack and addconn speak it.
//
// The traps that it guards against:
//   - Version 5 flushes every XFRM state and policy when it starts, and when it
//     ends politely.
//   - Keys and ids go through two parsers, neither of which has an escape.
//   - An IKE SA belongs to one of the conns that use it, and goes with that one.
//   - It binds to the addresses that exist when it is told to listen.
//   - The names of its states change from release to release.
package libreswan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	plutoName = "pluto"
	// Debian and Red Hat agree on these, and pluto has the first compiled in.
	programDir   = "/usr/libexec/ipsec"
	certutilPath = "/usr/bin/certutil"

	// In the gateway's directory, which is pluto's /run.
	socketName    = "pluto.ctl"
	databaseDir   = "nss"
	connectionDir = "connections"
)

// settings do not depend on the connections, so that no edit restarts pluto.
// One helper keeps a large key exchange from holding up the control socket.
const settings = `config setup
	ikev1-policy=accept
	dnssec-enable=no
	audit-log=no
	nhelpers=1
`

// Backend is Libreswan as an [ike.Backend].
type Backend struct{}

// Name implements [ike.Backend].
func (Backend) Name() model.Backend { return model.Libreswan }

// Dataplane implements [ike.Backend].
func (Backend) Dataplane(gateway.Kernel) gateway.Dataplane { return gateway.Dataplane{Unmarked: true} }

// ESP implements [ike.Backend].
func (Backend) ESP(engine.Scope) string { return ike.KernelESP }

// Process implements [ike.Backend].
func (Backend) Process() process.Process {
	return process.Process{Name: plutoName, Daemon: plutoName, OwnRun: true, Command: []string{
		program(plutoName), "--config", "/run/pluto.conf", "--nofork", "--stderrlog", "--rundir", "/run", "--dumpdir", "/run",
		"--secretsfile", "/run/pluto.secrets", "--nssdir", "/run/" + databaseDir, "--ipsecdir", "/run/" + databaseDir,
	}}
}

// AddDaemon implements [ike.Backend].
func (b Backend) AddDaemon(d *engine.Desired, site ike.Site) {
	p := b.Process()
	p.Netns = site.Netns()
	if err := unusable(site.Kernel); err != nil {
		d.Hold(p.Key(), err)
		return
	}
	config := file.File{Name: "pluto.conf", Mode: 0o600, Content: settings}
	secrets := file.File{Name: "pluto.secrets", Mode: 0o600, Content: fmt.Sprintf("include /run/%s/*%s\n", connectionDir, secretsSuffix)}
	d.Add(config)
	d.Add(secrets)
	p.RestartOn, p.ReloadOn = []file.File{config}, []file.File{secrets}
	d.Add(p)
}

const needsESP = "backend libreswan needs the kernel's ESP, and this kernel has none: use strongswan, which has its own"

func unusable(kernel gateway.Kernel) error {
	if !kernel.ESP {
		return engine.Invalid.Errorf(needsESP)
	} else if missing := Missing(); len(missing) > 0 {
		return engine.Waiting.Errorf("%s is missing: install libreswan", missing[0])
	}
	return nil
}

// Missing lists the programs that a gateway needs and that are not installed.
func Missing() []string {
	return slices.DeleteFunc([]string{program(plutoName), program("whack"), program("addconn"), certutilPath}, func(path string) bool {
		_, err := os.Stat(path)
		return !os.IsNotExist(err)
	})
}

func program(name string) string { return filepath.Join(programDir, name) }
