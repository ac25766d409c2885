package metadata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// ProxyCommand is the program's command that calls [RunProxy].
	ProxyCommand = "metadata-proxy"

	processName = "proxy"
	nobody      = "65534"
)

// RunProxy is the proxy's process, given the arguments that follow [ProxyCommand].
func RunProxy(ctx context.Context, userID, groupID string) error {
	uid, badUser := strconv.Atoi(userID)
	gid, badGroup := strconv.Atoi(groupID)
	if err := errors.Join(badUser, badGroup); err != nil {
		return err
	}
	return proxy.Run(ctx, uid, gid, slog.New(slog.NewTextHandler(os.Stderr, nil)))
}

// Daemons is for the supervisor.
func Daemons() map[string]process.Daemon { return map[string]process.Daemon{ProxyCommand: daemon{}} }

func proxyOf(instance string) proxy.Client {
	return proxy.Client{Dir: file.Dir(instance, model.MetadataProxyScope)}
}

// CompileProxy compiles the proxy. It runs also while no network needs it, so
// that the first guest does not wait for it.
func (dr Driver) CompileProxy() (*engine.Desired, error) {
	uid, gid, err := identity(dr.Host.Proxy)
	if err != nil {
		return nil, engine.Invalid.Errorf("the proxy's user: %w", err)
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	config := file.File{Name: proxy.ConfigName, Mode: 0o600, Secret: true}
	if config.Content, err = proxy.Render(dr.Host); err != nil {
		return nil, engine.Waiting.Errorf("%w", err)
	}
	p := process.Process{Name: processName, Daemon: ProxyCommand, Command: []string{program, ProxyCommand, uid, gid}, ReloadOn: []file.File{config}}

	dr.Switches.Secure(dr.Host.OVS, ovsdb.TLS(dr.Host.OVSTLS))
	d := &engine.Desired{}
	d.Add(file.DirectoryOf(dr.Instance, model.MetadataProxyScope))
	d.Add(leftover{name: "search", search: search{served: lists.Map(dr.Host.Networks, model.MetadataNetwork.Netns), ovs: dr.Host.OVS}})
	d.Add(config)
	d.Add(p)
	d.TendWith(func(context.Context) time.Duration {
		_ = process.TrimLog(engine.Scope{Instance: dr.Instance, Name: model.MetadataProxyScope}, p) // The next pass tries again.
		return 0
	})
	return d, nil
}

// identity takes root, which is what the stock agent's files often say, for nobody.
func identity(p model.MetadataProxy) (uid, gid string, err error) {
	isNumber := func(text string) bool { _, err := strconv.ParseUint(text, 10, 31); return err == nil }
	uid, gid = cmp.Or(p.User, nobody), nobody
	if !isNumber(uid) {
		account, err := user.Lookup(uid)
		if err != nil {
			return "", "", err
		}
		uid, gid = account.Uid, account.Gid
	}
	if gid = cmp.Or(p.Group, gid); !isNumber(gid) {
		group, err := user.LookupGroup(gid)
		if err != nil {
			return "", "", err
		}
		gid = group.Gid
	}
	unlessRoot := func(id string) string {
		if number, _ := strconv.Atoi(id); number == 0 {
			return nobody
		}
		return id
	}
	return unlessRoot(uid), unlessRoot(gid), nil
}

// daemon implements [process.Daemon].
type daemon struct{}

func (daemon) Obstacle(string) (string, error) { return "", nil }

func (daemon) Sweep(s engine.Scope, _ string) error {
	return proxyOf(s.Instance).Clear(context.Background())
}

func (daemon) Ping(ctx context.Context, s engine.Scope) error {
	_, err := proxyOf(s.Instance).Report(ctx)
	return err
}

// Defect has the proxy follow an upgrade, or it would stay as old as the boot.
func (daemon) Defect(s engine.Scope, _ string) (process.State, error) {
	report, err := proxyOf(s.Instance).Report(context.Background())
	if err != nil {
		return "", err
	}
	if installed, err := proxy.ProgramAt(report.Path); err == nil && installed != report.Program {
		return "running a program that has since been replaced", nil
	}
	return "", nil
}

func (daemon) Reload(ctx context.Context, s engine.Scope) error {
	if err := proxyOf(s.Instance).Reload(ctx); err != nil {
		return fmt.Errorf("give the proxy its new settings: %w", err)
	}
	return nil
}
