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

// A setup reads the options that only shape a log. A fault in one of those costs a warning, and the default applies.
type setup struct {
	options
	opts     *value.Dict
	warnings []error
}

func (s *setup) warn(option string, err error) {
	s.warnings = append(s.warnings, diag.Errorf(diag.Config, s.opts.Pos(option), "%s is not honoured: %w", option, err))
}

func (s *setup) layout(option, usual string) layout {
	if text := s.opts.Text(option); text != "" && text != saltFileLayout {
		given, err := parseLayout(text)
		if err == nil {
			return given
		}
		s.warn(option, err)
	}
	parsed, _ := parseLayout(usual)
	return parsed
}

func (s *setup) handler(out io.Writer, level slog.Level, line layout, dateFormat string) slog.Handler {
	if s.Format == "json" {
		return newJSONHandler(out, level)
	}
	return newHandler(out, level, style{line, s.layout("log_fmt_jid", "[JID: %(jid)s]"), dateFormat})
}

// fileHandler returns the handler for log_file, and the function that closes it.
func (s *setup) fileHandler(level slog.Level) (slog.Handler, func(), error) {
	line, dateFormat := s.layout("log_fmt_logfile", fileLayout), cmp.Or(s.opts.Text("log_datefmt_logfile"), "%Y-%m-%d %H:%M:%S")
	if strings.Contains(s.File, "://") {
		server, err := newSyslog(s.File)
		if err != nil {
			return nil, nil, err
		}
		return prioritized{s.handler(server, level, line, dateFormat), server}, server.close, nil
	}
	var r rotation
	if err := bind.Decode(s.opts, &r); err != nil {
		s.warn("log_rotate_max_bytes", err)
	}
	file, err := openLog(s.File, r)
	if err != nil {
		return nil, nil, err
	}
	return s.handler(file, level, line, dateFormat), file.close, nil
}

func (s *setup) withGranularLevels(h slog.Handler) slog.Handler {
	const option = "log_granular_levels"
	levels := map[string]slog.Level{}
	for name, word := range s.opts.Dict(option).All() {
		if level, err := ParseLevel(value.Str(word)); err != nil {
			s.warn(option, err)
		} else {
			levels[value.Str(name)] = level
		}
	}
	if len(levels) == 0 {
		return h
	}
	return granular{h, levels}
}

// New makes a program's logger from its options, and the function that closes its file.
// A log file that cannot be opened costs only a warning on the console.
func New(opts *value.Dict, console io.Writer) (*slog.Logger, func(), error) {
	s := setup{opts: opts}
	if err := bind.Decode(opts, &s.options); err != nil {
		return nil, nil, err
	}
	level, err := ParseLevel(s.Level)
	if err != nil {
		return nil, nil, diag.At(diag.Config, opts.Pos("log_level"), err)
	}
	fileLevel, err := ParseLevel(cmp.Or(s.FileLevel, s.Level))
	if err != nil {
		return nil, nil, diag.At(diag.Config, opts.Pos("log_level_logfile"), err)
	}
	if s.Format != "text" && s.Format != "json" {
		return nil, nil, diag.Errorf(diag.Config, opts.Pos("log_format"), "'%s' is not a log format", s.Format).WithHint("use text or json")
	}
	h, closeLog := s.handler(console, level, s.layout("log_fmt_console", consoleLayout), cmp.Or(opts.Text("log_datefmt"), "%H:%M:%S")), func() {}
	if s.File != "" {
		if file, closeFile, err := s.fileHandler(fileLevel); err != nil {
			slog.New(h).Warn("Logging to the console alone; set log_file or root_dir to a place that this user can write", "error", err)
		} else {
			h, closeLog = slog.NewMultiHandler(h, file), closeFile
		}
	}
	log := slog.New(s.withGranularLevels(h))
	for _, warning := range s.warnings {
		log.Warn(warning.Error())
	}
	return log, closeLog, nil
}
