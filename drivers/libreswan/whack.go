package libreswan

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
)

// For each command, so that a pluto that freezes soon gets the next pass.
const commandTimeout = 20 * time.Second

// session implements [ike.Session]. It keeps what it has read until it writes.
type session struct {
	ctx           context.Context
	instance, dir string // dir holds the socket

	listing *listing
	kernel  *ike.XFRM
}

func newSession(ctx context.Context, s engine.Scope) *session {
	return &session{ctx: ctx, instance: s.Instance, dir: file.Dir(s.Instance, s.Name)}
}

// Session implements [ike.Backend].
func (Backend) Session(ctx context.Context, s engine.Scope) ike.Session { return newSession(ctx, s) }

func (v *session) Close() { v.listing, v.kernel = nil, nil }

// run starts a program in the gateway's directory, since a socket's path holds
// only 107 bytes.
func (v *session) run(path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(v.ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = v.dir, []string{}
	out, err := cmd.CombinedOutput()
	switch said := withoutCodes(string(out)); {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", filepath.Base(path), ctx.Err())
	case err != nil:
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(path), err, strings.Join(strings.Fields(said), " "))
	default:
		return said, nil
	}
}

// replyCode begins each line of version 4.
var replyCode = regexp.MustCompile(`(?m)^\d{3} `)

func withoutCodes(reply string) string { return replyCode.ReplaceAllString(reply, "") }

func (v *session) whack(args ...string) (string, error) {
	return v.run(program("whack"), append([]string{"--ctlsocket", socketName}, args...)...)
}

// order has pluto do something to each of the conns.
func (v *session) order(verb string, names ...string) error {
	for _, name := range names {
		v.Close()
		if _, err := v.whack(verb, "--name", name, "--asynchronous"); err != nil {
			return err
		}
	}
	return nil
}

func (v *session) list() (*listing, error) {
	if v.listing == nil {
		status, err := v.whack("--status")
		if err != nil {
			return nil, err
		}
		if v.listing, err = parseStatus(status); err != nil {
			return nil, err
		}
	}
	return v.listing, nil
}

var versionLine = regexp.MustCompile(`Libreswan v?(\d+)\.`)

// version is the major number of the installed release.
func (v *session) version() (int, error) {
	out, err := v.whack("--version")
	if err != nil {
		return 0, err
	}
	if m := versionLine.FindStringSubmatch(out); len(m) > 0 && (m[1] == "4" || m[1] == "5") {
		return strconv.Atoi(m[1])
	}
	return 0, engine.Invalid.Errorf("backend libreswan needs version 4 or 5, but whack is %q", strings.TrimSpace(out))
}
