// Package logrotate holds the state that sets a directive in logrotate's configuration.
package logrotate

import (
	"context"
	"errors"
	"io/fs"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/logrotate"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type setArgs struct {
	Name string `arg:"name,required" doc:"Any name."`
	logrotate.Setting
}

// New returns the module's states.
func New(view *files.FS) []*state.Function {
	plan := func(_ context.Context, _ *state.Run, a setArgs) (state.Plan, error) {
		config, err := a.Read(view)
		if errors.Is(err, fs.ErrNotExist) {
			err = state.Missing("%s does not exist; is logrotate installed?", a.ConfFile)
		}
		if err != nil {
			return state.Plan{}, err
		}
		_, key, wanted := a.Wanted()
		old, write, err := config.Set(a.Setting)
		if write == nil {
			return state.Settled("%s is set already", key), err
		}
		what := key + " in " + write.Path
		return state.Steps(state.Step{Would: "Would set " + what, Did: "Set " + what, Effect: *write, Changes: value.DictOf("old", old, "new", wanted)}), nil
	}
	return []*state.Function{state.Declare("set", plan, fn.Doc{
		Summary: "Set a directive, globally or for one log.",
		Example: "keep-wtmp:\n  logrotate.set:\n    - key: /var/log/wtmp\n    - value: rotate\n    - setting: 2",
	})}
}
