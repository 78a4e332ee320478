// Package logging writes logs where and how Salt does: to the console and to log_file, each at its own level.
package logging

import (
	"cmp"
	"io"
	"log/slog"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Salt's levels beyond those of slog.
const (
	LevelTrace    = slog.LevelDebug - 4
	LevelCritical = slog.LevelError + 4
	levelQuiet    = slog.LevelError + 8
)

// ParseLevel reads one of Salt's level names.
func ParseLevel(name string) (slog.Level, error) {
	switch strings.ToLower(name) {
	case "all", "garbage", "trace":
		return LevelTrace, nil
	case "debug":
		return slog.LevelDebug, nil
	case "profile", "info":
		return slog.LevelInfo, nil
	case "warning", "warn":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	case "critical":
		return LevelCritical, nil
	case "quiet":
		return levelQuiet, nil
	}
	return 0, diag.Errorf(diag.Config, diag.Pos{}, "'%s' is not a log level", name).
		WithHint("use one of trace, debug, info, warning, error, critical and quiet")
}

type options struct {
	Level     string `arg:"log_level" default:"warning"`
	FileLevel string `arg:"log_level_logfile"`
	File      string `arg:"log_file"`
	Format    string `arg:"log_format" default:"text"`
}

func (o options) handler(out io.Writer, level slog.Level, stamped bool) slog.Handler {
	if o.Format == "json" {
		return newJSONHandler(out, level)
	}
	return newHandler(out, level, stamped)
}

// New makes a program's logger from its options, and the function that closes its file.
// A log file that cannot be opened costs only a warning on the console.
func New(opts *value.Dict, console io.Writer) (*slog.Logger, func(), error) {
	var o options
	if err := bind.Decode(opts, &o); err != nil {
		return nil, nil, err
	}
	level, err := ParseLevel(o.Level)
	if err != nil {
		return nil, nil, diag.At(diag.Config, opts.Pos("log_level"), err)
	}
	fileLevel, err := ParseLevel(cmp.Or(o.FileLevel, o.Level))
	if err != nil {
		return nil, nil, diag.At(diag.Config, opts.Pos("log_level_logfile"), err)
	}
	if o.Format != "text" && o.Format != "json" {
		return nil, nil, diag.Errorf(diag.Config, opts.Pos("log_format"), "'%s' is not a log format", o.Format).WithHint("use text or json")
	}
	log := slog.New(o.handler(console, level, false))
	if o.File == "" {
		return log, func() {}, nil
	}
	file, err := openLog(o.File)
	if err != nil {
		log.Warn("Logging to the console alone; set log_file or root_dir to a place that this user can write", "error", err)
		return log, func() {}, nil
	}
	both := slog.NewMultiHandler(log.Handler(), o.handler(file, fileLevel, true))
	return slog.New(both), file.close, nil
}
