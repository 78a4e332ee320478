package logging

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A style is how the lines of one destination look.
type style struct {
	line, jid  layout
	dateFormat string
}

// handler writes each record in a style, with "key=value" after its message.
type handler struct {
	mu    *sync.Mutex
	out   io.Writer
	level slog.Level
	style style
	group string
	attrs []byte
	jid   string
}

func newHandler(out io.Writer, level slog.Level, s style) *handler {
	return &handler{mu: new(sync.Mutex), out: out, level: level, style: s}
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *handler) Handle(_ context.Context, r slog.Record) error {
	e := &entry{Record: r, dateFormat: h.style.dateFormat, jid: h.jid}
	// Further lines are indented, so that users' text cannot pass for another record.
	text := append([]byte(strings.ReplaceAll(r.Message, "\n", "\n  ")), h.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		text, e.jid = h.appendAttr(text, a), jidOr(a, e.jid)
		return true
	})
	if e.text = string(text); e.jid != "" {
		e.jid = string(h.style.jid.append(nil, e))
	}
	line := h.style.line.append(nil, e)
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := h.out.Write(append(line, '\n'))
	return err
}

func jidOr(a slog.Attr, otherwise string) string {
	if a.Key == "jid" {
		return quoted(a.Value)
	}
	return otherwise
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Clip(h.attrs)
	for _, a := range attrs {
		with.attrs, with.jid = h.appendAttr(with.attrs, a), jidOr(a, with.jid)
	}
	return &with
}

func (h *handler) WithGroup(name string) slog.Handler {
	with := *h
	with.group += name + "."
	return &with
}

func (h *handler) appendAttr(line []byte, a slog.Attr) []byte {
	return fmt.Appendf(line, " %s%s=%s", h.group, a.Key, quoted(a.Value))
}

func quoted(v slog.Value) string {
	text := v.Resolve().String()
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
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
