package file

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// editable is a file that a state is about to edit.
type editable struct {
	path string
	info files.Info
	text string
}

// editable reads a file to edit. If it is missing and may be, its info says so.
func (m module) editable(ctx context.Context, name string, mayBeMissing bool) (e editable, err error) {
	e.path, e.info, err = m.find(ctx, name, true)
	switch {
	case err != nil:
	case e.info.Exists():
		e.text, err = file.ReadText(m.fs, e.info)
	case !mayBeMissing:
		err = state.Missing("%s cannot be edited, as it does not exist", e.path)
	}
	return e, err
}

// rewrite plans to give a file new text, unless the edit failed with err.
func (m module) rewrite(e editable, after string, err error, backup file.Backup, showChanges bool) (state.Plan, error) {
	if err != nil {
		return state.Plan{}, fmt.Errorf("%s: %w", e.path, err)
	}
	if after == e.text {
		return planOf("File", e.path, nil), nil
	}
	var steps []state.Step
	for _, write := range file.Rewrite(m.fs, e.info, e.text, after, backup) {
		steps = append(steps, state.Step{Effect: write})
	}
	last := &steps[len(steps)-1]
	*last = step("edit", "Edited", e.path, last.Effect, value.DictOf("diff", file.Shown(showChanges, e.text, after)))
	return state.Steps(steps...), nil
}

type lineArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	file.LineEdit
	Create bool `arg:"create" doc:"Create the file if it is missing."`
	ownerArgs
	FileMode file.Mode `arg:"file_mode" doc:"Permissions in octal."`
}

func (m module) planLine(ctx context.Context, run *state.Run, a lineArgs) (state.Plan, error) {
	e, err := m.editable(ctx, a.Name, a.Create)
	if err != nil {
		return state.Plan{}, err
	}
	attrs, err := m.attrs(ctx, a.ownerArgs, a.FileMode)
	if err != nil {
		return state.Plan{}, err
	}
	after, err := a.Edit(run.Job, m.patterns, e.text)
	plan, err := m.rewrite(e, after, err, a.Suffix(), a.ShowChanges)
	var first []state.Step
	if e.info.Exists() {
		first = m.attrSteps(&managedArgs{Name: e.path, ownerArgs: a.ownerArgs}, e.info, attrs)
	} else {
		first = []state.Step{step("create", "Created", e.path, files.Write{FS: m.fs, Path: e.info.Path, Attrs: attrs}, nil)}
	}
	plan.Steps = append(first, plan.Steps...)
	return plan, err
}

type uncommentArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	file.Commenting
	Backup file.Backup `arg:"backup" default:".bak" doc:"Suffix for a copy of the old file, or False."`
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" doc:"Succeed though no line matches."`
}

func (m module) planComment(ctx context.Context, run *state.Run, a commentArgs) (state.Plan, error) {
	return m.planCommenting(ctx, run, a, true)
}

func (m module) planUncomment(ctx context.Context, run *state.Run, a uncommentArgs) (state.Plan, error) {
	return m.planCommenting(ctx, run, commentArgs{uncommentArgs: a}, false)
}

func (m module) planCommenting(ctx context.Context, run *state.Run, a commentArgs, comment bool) (state.Plan, error) {
	e, err := m.editable(ctx, a.Name, false)
	if err != nil {
		return state.Plan{}, err
	}
	after, err := a.Edit(run.Job, m.patterns, e.text, comment)
	if err == nil && after == e.text && !a.IgnoreMissing {
		done := `^[ \t]*`
		if comment {
			done = pyre.Escape(a.Char) + `[ \t]*`
		}
		var found bool
		if found, err = m.patterns.Matches(run.Job, done+a.Unanchored(), pyre.Multiline, strings.ReplaceAll(e.text, "\r\n", "\n")); err == nil && !found {
			err = fmt.Errorf("no line matches '%s', with or without '%s' before it", a.Regex, a.Char)
		}
	}
	plan, err := m.rewrite(e, after, err, a.Backup, true)
	if n := len(plan.Steps); n > 0 {
		plan.Steps[n-1].Preview = value.DictOf(e.path, "updated")
	}
	return plan, err
}
