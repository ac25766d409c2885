package agent

import (
	"context"
	"log/slog"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/plumbline/plumbline/internal/wait"
)

// notifySystemd reports the end of the start, and then feeds the watchdog while
// nothing is stuck. Outside systemd each notice goes nowhere.
func notifySystemd(ctx context.Context, log *slog.Logger, started func() bool, stuck func() error) error {
	notify := func(state string) { _, _ = systemd.SdNotify(false, state) } // systemd notices silence by itself.
	defer notify(systemd.SdNotifyStopping)
	watchdog, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		return err
	}

	for pause := 10 * time.Millisecond; !started(); pause = min(2*pause, time.Second) {
		notify("EXTEND_TIMEOUT_USEC=60000000")
		if !wait.For(ctx, pause) {
			return nil
		}
	}
	notify(systemd.SdNotifyReady)

	for watchdog > 0 && wait.For(ctx, watchdog/3) {
		if err := stuck(); err != nil {
			log.Error("the watchdog is no longer fed", "error", err)
		} else {
			notify(systemd.SdNotifyWatchdog)
		}
	}
	<-ctx.Done()
	return nil
}

// started holds with an unusable source too: the daemon waits for it to be mended.
func (d *daemon) started() bool { return d.ready() == nil || d.status().SourceError != "" }
