package logging

import (
	"context"
	"log/slog"
	"strings"
)

// granular drops the records that are below the level of the part that made them, by log_granular_levels.
type granular struct {
	slog.Handler
	levels map[string]slog.Level
}

func (g granular) Handle(ctx context.Context, r slog.Record) error {
	for name := loggerName(r.PC); name != ""; name = name[:max(strings.LastIndex(name, "."), 0)] {
		if level, ok := g.levels[name]; ok && r.Level < level {
			return nil
		} else if ok {
			break
		}
	}
	return g.Handler.Handle(ctx, r)
}

func (g granular) WithAttrs(attrs []slog.Attr) slog.Handler {
	return granular{g.Handler.WithAttrs(attrs), g.levels}
}

func (g granular) WithGroup(name string) slog.Handler {
	return granular{g.Handler.WithGroup(name), g.levels}
}
