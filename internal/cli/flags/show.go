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
	if !isOwnOutputter(opts) {
		return output.WriteResult(w, format, data, opts, retcode)
	}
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
