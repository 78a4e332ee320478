package flags

import (
	"context"
	"io"
	"log/slog"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/value"
)

// isOwnOutputter reports whether the chosen outputter is one that was synced from the tree's _output.
func isOwnOutputter(opts *value.Dict) bool {
	name := opts.Text("output")
	return name != "" && python.New(opts, nil).Provides("output", name)
}

// ShowResult is output.WriteResult, or the tree's own outputter if that was chosen.
func ShowResult(w io.Writer, format string, data value.Value, opts *value.Dict, retcode int) error {
	return Shower(opts)(w, format, data, opts, retcode)
}

// A Show is a function such as ShowResult.
type Show func(w io.Writer, format string, data value.Value, opts *value.Dict, retcode int) error

// Shower returns ShowResult for many results with these options. It looks for the tree's outputter only once.
func Shower(opts *value.Dict) Show {
	if isOwnOutputter(opts) {
		return showByOwn
	}
	return output.WriteResult
}

func showByOwn(w io.Writer, _ string, data value.Value, opts *value.Dict, _ int) error {
	job, err := builtin.NewJob(builtin.Environment{Opts: opts, Pillar: &value.Dict{}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer job.Close()
	call := fn.PluginCall{Kind: "output", Name: opts.Text("output") + ".output", Args: bind.Positional(data)}
	text, err := job.Plugins.Call(context.Background(), job, call)
	if err != nil {
		return err
	}
	return output.WriteText(w, value.Str(text), opts)
}
