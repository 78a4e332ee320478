package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type managedArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	sourceArgs
	contentsArgs
	templateArgs
	ownerArgs
	checkArgs
	Mode           file.Mode   `arg:"mode" doc:"Permissions in octal, or keep for the source's."`
	Attrs          *string     `arg:"attrs" doc:"All of its flags, by the letters of chattr, such as i."`
	Makedirs       bool        `arg:"makedirs" doc:"Create missing parent directories."`
	DirMode        file.Mode   `arg:"dir_mode" doc:"Permissions of those directories; by default mode, made searchable."`
	Replace        bool        `arg:"replace" default:"true" doc:"If False, an existing file keeps its content."`
	Backup         value.Value `arg:"backup" doc:"minion, to keep old versions under the cache directory."`
	ShowChanges    bool        `arg:"show_changes" default:"true" doc:"Report a diff."`
	ShowDiff       *bool       `arg:"show_diff" doc:"Another name for show_changes."`
	Create         bool        `arg:"create" default:"true" doc:"If False, manage the file only if it exists."`
	FollowSymlinks bool        `arg:"follow_symlinks" default:"true" doc:"If the name is a link, manage what it leads to instead of replacing it."`
	SELinux        *value.Dict `arg:"selinux" doc:"Parts of its SELinux context: seuser, serole, setype and serange."`
	Extra          *value.Dict `arg:",extra" doc:"More variables for the template."`

	exact *files.Content // the content, when another state has made it
}

func (m module) planManaged(ctx context.Context, run *state.Run, a managedArgs) (state.Plan, error) {
	var err error
	if a.Name, err = m.path(ctx, a.Name); err != nil {
		return state.Plan{}, err
	}
	if a.ShowDiff != nil {
		a.ShowChanges = *a.ShowDiff
	}
	if err := a.validate(); err != nil {
		return state.Plan{}, err
	}
	at, err := m.locate(a.Name, a.FollowSymlinks)
	switch {
	case err != nil:
		return state.Plan{}, err
	case !a.Create && at.current.Kind != files.File:
		return state.Settled("File %s is not present, and create is False", a.Name), nil
	}
	steps, err := m.fileSteps(ctx, run, &a, at)
	if err == nil && a.SELinux.Len() > 0 {
		steps, err = withLabel(ctx, steps, at.entry, a.SELinux)
	}
	if err == nil && a.Attrs != nil {
		steps, err = withFlags(ctx, steps, at.entry, *a.Attrs)
	}
	plan := planOf("File", a.Name, steps)
	if a.Extra.Has("file_mode") {
		plan.Warnings = append(plan.Warnings, "file.managed has no argument 'file_mode'; use 'mode'")
	}
	if value.Truthy(a.Backup) && !keepsBackup(a.Backup) {
		plan.Warnings = append(plan.Warnings, "no backup is kept unless 'backup' is 'minion'")
	}
	if err != nil {
		return state.Plan{}, pending(err, "newfile", a.Name)
	}
	return plan, nil
}

func (a *managedArgs) validate() error {
	inline := a.inlineCount()
	switch {
	case inline > 1 || inline == 1 && len(a.Source) > 0:
		return errors.New("give only one of source, contents, contents_pillar and contents_grains")
	case a.Mode.Keep && inline > 0:
		return errors.New("'mode: keep' takes the mode from a source, and this state has none")
	}
	return a.checkEncoding()
}

// place is where a managed file goes.
type place struct {
	entry   files.Info // what is written, or given an owner and a mode
	current files.Info // what is read; it differs from entry for a link that is to be replaced
}

func (m module) locate(path string, follow bool) (place, error) {
	entry, err := m.fs.Lookup(path, follow)
	at := place{entry: entry, current: entry}
	if entry.Kind == files.Link {
		if at.current, err = m.fs.Stat(path); errors.Is(err, files.ErrUnsafeLink) {
			err = nil // it is replaced unread
		}
	}
	return at, err
}

// fileSteps plans one file, for file.managed and file.recurse.
func (m module) fileSteps(ctx context.Context, run *state.Run, a *managedArgs, at place) ([]state.Step, error) {
	if at.entry.Kind == files.Special || at.current.Kind == files.Dir {
		return nil, fmt.Errorf("%s is %s, so it cannot be managed as a file", a.Name, at.current.Kind)
	}
	attrs, err := m.attrs(ctx, a.ownerArgs, a.Mode)
	if err != nil {
		return nil, err
	}
	exists := at.current.Kind == files.File
	if exists && (!a.Replace || !a.hasContent()) {
		return m.attrSteps(a, at.entry, attrs), nil
	}
	want, err := m.wanted(ctx, run, a, at.current)
	if err != nil {
		return nil, err
	}
	attrs.Mode = cmp.Or(attrs.Mode, want.mode)
	var steps []state.Step
	if exists {
		steps, err = m.updateSteps(run, a, at, want.content, attrs)
	} else {
		steps, err = m.createSteps(ctx, a, at.entry, want.content, attrs)
	}
	return m.thenDiscard(run, want, steps), err
}

func (a *managedArgs) hasContent() bool {
	return a.exact != nil || len(a.Source) > 0 || a.inlineCount() > 0
}

func (m module) attrSteps(a *managedArgs, entry files.Info, attrs files.Attrs) []state.Step {
	unmet := attrs.Unmet(entry)
	if unmet.Empty() {
		return nil
	}
	// The whole of attrs is set, since a new owner clears the set-id bits.
	return []state.Step{step("update", "Updated", "the owner or mode of "+a.Name, files.SetAttrs{FS: m.fs, Path: entry.Path, Attrs: attrs}, a.changes(unmet))}
}

func (m module) createSteps(ctx context.Context, a *managedArgs, entry files.Info, content files.Content, attrs files.Attrs) ([]state.Step, error) {
	dirAttrs := attrs
	if dirAttrs.Mode = a.DirMode.Bits; dirAttrs.Mode == nil && attrs.Mode != nil {
		dirAttrs.Mode = new(attrs.Mode.Searchable())
	}
	parent, err := m.parent(entry.Path, a.Makedirs, dirAttrs)
	if err != nil {
		return nil, err
	}
	changes := value.DictOf("diff", "New file")
	if !a.hasContent() {
		changes = value.DictOf("new", "file "+a.Name+" created")
	}
	// Salt reports how the file differs from a private one of its own, and the mode of any copy.
	shown := attrs
	if shown.Mode == nil && len(a.Source) > 0 {
		shown.Mode = new(files.DefaultMode(ctx, files.File))
	}
	changes.Update(a.changes(shown.Unmet(files.Info{UID: os.Geteuid(), GID: os.Getegid(), Mode: 0o600})))
	write := files.Write{FS: m.fs, Path: entry.Path, Content: content, Attrs: attrs}
	create := step("create", "Created", a.Name, write, changes)
	create.Preview = value.DictOf("newfile", a.Name)
	return slices.Concat(a.checkSteps(write), parent, []state.Step{create}), nil
}

func (m module) updateSteps(run *state.Run, a *managedArgs, at place, content files.Content, attrs files.Attrs) ([]state.Step, error) {
	old, err := m.fs.Content(at.current)
	if err != nil {
		return nil, err
	}
	if same, err := old.Equal(content); same || err != nil {
		return m.attrSteps(a, at.entry, attrs), err
	}
	opts := run.Job.Opts()
	diff := "<show_changes=False>"
	if a.Template != "" && value.Truthy(opts.Get("obfuscate_templates")) {
		diff = "<Obfuscated Template>"
	} else if a.ShowChanges {
		if diff, err = files.Diff(old, content); err != nil {
			return nil, err
		}
	}
	changes := value.DictOf("diff", diff)
	changes.Update(a.changes(attrs.Unmet(at.current)))
	had := at.current.Attrs()
	attrs = files.Attrs{UID: cmp.Or(attrs.UID, had.UID), GID: cmp.Or(attrs.GID, had.GID), Mode: cmp.Or(attrs.Mode, had.Mode)}
	write := files.Write{FS: m.fs, Path: at.entry.Path, Content: content, Attrs: attrs}
	steps := a.checkSteps(write)
	if keepsBackup(a.Backup) || !value.Truthy(a.Backup) && keepsBackup(opts.Get("backup_mode")) {
		steps = append(steps, state.Step{Effect: backup{fs: m.fs, path: at.current.Path, cacheDir: opts.Text("cachedir")}})
	}
	return append(steps, step("update", "Updated", a.Name, write, changes)), nil
}
