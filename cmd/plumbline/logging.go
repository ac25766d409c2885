package main

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/state/neutron"
)

// logging is how the daemon logs. Its flags win over Neutron's configuration.
type logging struct {
	format, file, dir string
	level             slog.Level
	debug, noDebug    bool
}

func (l *logging) addFlags(cmd *cobra.Command) {
	addFormatFlag(cmd, &l.format, "log-format", "")
	cmd.Flags().TextVar(&l.level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
	cmd.Flags().StringVar(&l.file, "log-file", "", "log to this `FILE` instead of standard error")
	cmd.Flags().StringVar(&l.dir, "log-dir", "", "the `DIRECTORY` of the log file, as for Neutron's agents")
	cmd.Flags().BoolVarP(&l.debug, "debug", "d", false, "the same as --log-level debug")
	cmd.Flags().BoolVar(&l.noDebug, "nodebug", false, "overrule debug in Neutron's configuration")
	cmd.MarkFlagsMutuallyExclusive("debug", "nodebug")
}

func (l *logging) open(cmd *cobra.Command, program string, settings neutron.Logging) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: l.level}
	if l.debug || settings.Debug && !l.noDebug && !cmd.Flags().Changed("log-level") {
		options.Level = slog.LevelDebug
	}
	var out io.Writer = os.Stderr
	if path := l.path(program, settings); path != "" {
		out = logFile(path)
		if _, err := out.Write(nil); err != nil {
			return nil, err
		}
	}
	if l.format == "json" {
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return slog.New(slog.NewTextHandler(out, options)), nil
}

// path is empty for standard error.
func (l *logging) path(program string, settings neutron.Logging) string {
	file, dir := cmp.Or(l.file, settings.LogFile), cmp.Or(l.dir, settings.LogDir)
	if dir == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, cmp.Or(file, program+".log"))
}

// logFile is opened for each line, so that rotating it needs no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}
