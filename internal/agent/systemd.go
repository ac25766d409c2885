package agent

import (
	"context"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/plumbline/plumbline/internal/wait"
)

// notifySystemd reports the end of the start, and then feeds the watchdog while
// the loop is sound. Outside systemd each notice goes nowhere.
func (d *daemon) notifySystemd(ctx context.Context) error {
	notify := func(state string) { _, _ = systemd.SdNotify(false, state) } // systemd notices silence by itself.
	defer notify(systemd.SdNotifyStopping)
	watchdog, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		return err
	}

	// An unusable source does not fail the start: the daemon waits for it to be mended.
	for pause := 10 * time.Millisecond; d.ready() != nil && d.status().SourceError == ""; pause = min(2*pause, time.Second) {
		notify("EXTEND_TIMEOUT_USEC=60000000")
		if !wait.For(ctx, pause) {
			return nil
		}
	}
	notify(systemd.SdNotifyReady)

	for watchdog > 0 && wait.For(ctx, watchdog/3) {
		if err := d.loop.Stuck(); err != nil {
			d.log.Error("the watchdog is no longer fed", "error", err)
		} else {
			notify(systemd.SdNotifyWatchdog)
		}
	}
	<-ctx.Done()
	return nil
}
