package file

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type pathArgs struct {
	Name  string      `arg:"name,required" doc:"Absolute path."`
	Extra *value.Dict `arg:",extra"`
}

// find expands a state's name and says what is there.
func (m module) find(ctx context.Context, name string, follow bool) (string, files.Info, error) {
	path, err := m.path(ctx, name)
	if err != nil {
		return "", files.Info{}, err
	}
	info, err := m.fs.Lookup(path, follow)
	return path, info, err
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a pathArgs) (state.Plan, error) {
	path, info, err := m.find(ctx, a.Name, false)
	switch {
	case err != nil:
		return state.Plan{}, err
	case files.IsRoot(info.Path):
		return state.Plan{}, errors.New("the root directory is never removed; is a variable in the name empty?")
	case !info.Exists():
		return state.Settled("File %s is not present", path), nil
	}
	return state.Steps(step("remove", "Removed", path, files.Remove{FS: m.fs, Path: path}, value.DictOf("removed", path))), nil
}

func (m module) planExists(ctx context.Context, _ *state.Run, a pathArgs) (state.Plan, error) {
	path, info, err := m.find(ctx, a.Name, true)
	if err == nil && !info.Exists() {
		err = state.Missing("%s does not exist", path)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return state.Settled("Path %s exists", path), nil
}

func (m module) planMissing(ctx context.Context, _ *state.Run, a pathArgs) (state.Plan, error) {
	path, info, err := m.find(ctx, a.Name, true)
	if err == nil && info.Exists() {
		err = fmt.Errorf("%s exists, and must not", path)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return state.Settled("Path %s is missing", path), nil
}

type touchArgs struct {
	Name string `arg:"name,required" doc:"Absolute path."`
	file.Times
	Makedirs bool `arg:"makedirs" doc:"Create missing parent directories."`
}

func (m module) planTouch(ctx context.Context, _ *state.Run, a touchArgs) (state.Plan, error) {
	path, info, err := m.find(ctx, a.Name, true)
	if err != nil {
		return state.Plan{}, err
	}
	stamp := a.Stamp(m.fs, info.Path)
	if info.Exists() {
		return state.Steps(step("update", "Updated", "the times of "+path, stamp, value.DictOf("touched", path))), nil
	}
	steps, err := m.parent(info.Path, a.Makedirs, files.Attrs{})
	if err != nil {
		return state.Plan{}, pending(err, "new", path)
	}
	create := step("create", "Created", "the empty file "+path, files.Write{FS: m.fs, Path: info.Path}, value.DictOf("new", path))
	return state.Steps(append(steps, create, state.Step{Effect: stamp})...), nil
}
