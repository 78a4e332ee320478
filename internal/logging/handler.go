package logging

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// handler writes "[LEVEL   ] message key=value", in a file after a time and before a process id.
type handler struct {
	mu      *sync.Mutex
	out     io.Writer
	level   slog.Level
	stamped bool
	group   string
	attrs   []byte
}

func newHandler(out io.Writer, level slog.Level, stamped bool) *handler {
	return &handler{mu: new(sync.Mutex), out: out, level: level, stamped: stamped}
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *handler) Handle(_ context.Context, r slog.Record) error {
	var line []byte
	if h.stamped {
		line = r.Time.AppendFormat(line, "2006-01-02 15:04:05,000 ")
		line = fmt.Appendf(line, "[brine][%-8s][%d] ", levelName(r.Level), os.Getpid())
	} else {
		line = fmt.Appendf(line, "[%-8s] ", levelName(r.Level))
	}
	// Further lines are indented, so that users' text cannot pass for another record.
	line = append(line, strings.ReplaceAll(r.Message, "\n", "\n  ")...)
	line = append(line, h.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		line = h.appendAttr(line, a)
		return true
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := h.out.Write(append(line, '\n'))
	return err
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Clip(h.attrs)
	for _, a := range attrs {
		with.attrs = h.appendAttr(with.attrs, a)
	}
	return &with
}

func (h *handler) WithGroup(name string) slog.Handler {
	with := *h
	with.group += name + "."
	return &with
}

func (h *handler) appendAttr(line []byte, a slog.Attr) []byte {
	text := a.Value.Resolve().String()
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	return fmt.Appendf(line, " %s%s=%s", h.group, a.Key, text)
}

func levelName(level slog.Level) string {
	switch {
	case level <= LevelTrace:
		return "TRACE"
	case level >= LevelCritical:
		return "CRITICAL"
	case level == slog.LevelWarn:
		return "WARNING"
	}
	return level.String()
}
