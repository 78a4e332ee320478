package logging

import (
	"io"
	"log/slog"
	"os"
)

// newJSONHandler writes an object on each line, with time, level, msg, pid and the record's own fields.
func newJSONHandler(out io.Writer, level slog.Level) slog.Handler {
	return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: asText}).
		WithAttrs([]slog.Attr{slog.Int("pid", os.Getpid())})
}

// asText gives levels Salt's names, and anything that JSON has no type for the form that it has in a text log.
func asText(_ []string, a slog.Attr) slog.Attr {
	if level, ok := a.Value.Any().(slog.Level); ok {
		return slog.String(a.Key, levelName(level))
	}
	if kind := a.Value.Kind(); kind == slog.KindAny || kind == slog.KindDuration {
		return slog.String(a.Key, a.Value.String())
	}
	return a
}
