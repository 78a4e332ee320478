// Package log is the execution module that lets a template write to the log.
package log

import (
	"context"
	"log/slog"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{
		declare("debug", slog.LevelDebug),
		declare("info", slog.LevelInfo),
		declare("warning", slog.LevelWarn),
		declare("error", slog.LevelError),
		declare("critical", logging.LevelCritical),
		declare("exception", slog.LevelError),
	}
}

type logArgs struct {
	Message value.Value `arg:"message,required" doc:"What to log."`
}

func declare(name string, level slog.Level) *fn.Function {
	return fn.ReadOnly(name, func(ctx context.Context, job *fn.Job, a logArgs) (bool, error) {
		if job.Log.Enabled(ctx, level) {
			job.Log.Log(ctx, level, value.Str(a.Message))
		}
		return true, nil
	}, fn.Doc{Summary: "Log a message (" + name + ") and return True.", Example: "salt '*' log." + name + " 'rendering the web tier'"})
}
