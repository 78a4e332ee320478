// Package ini holds the states that manage options and sections in INI files.
package ini

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/ini"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ fs *files.FS }

// New returns the module's states.
func New(view *files.FS) []*state.Function {
	m := module{view}
	doc := func(summary, function, sections string) fn.Doc {
		return fn.Doc{Summary: summary, Example: "/etc/shop.ini:\n  ini." + function + ":\n    - sections: " + sections}
	}
	return []*state.Function{
		state.Declare("options_present", m.planOptionsPresent, doc("Set options.", "options_present", "{server: {port: 8080}}")),
		state.Declare("options_absent", m.planOptionsAbsent, doc("Delete options.", "options_absent", "{server: [debug]}")),
		state.Declare("sections_present", m.planSectionsPresent, doc("Add sections that are missing, empty.", "sections_present", "[cache]")),
		state.Declare("sections_absent", m.planSectionsAbsent, doc("Delete sections.", "sections_absent", "[legacy]")),
	}
}

type fileArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	ini.Format
}

// plan edits the document, and saves it if edit reports any changes.
func (m module) plan(a fileArgs, edit func(d *ini.Document, changes *value.Dict) error) (state.Plan, error) {
	d, err := a.Open(m.fs, a.Name)
	changes := value.NewDict(0)
	if err == nil {
		err = edit(d, changes)
	}
	if err != nil || changes.Len() == 0 {
		return state.Settled("File %s is in the correct state", a.Name), err
	}
	if dir, err := m.fs.Stat(filepath.Dir(a.Name)); err == nil && !dir.Exists() {
		return state.Plan{}, state.Missing("%s cannot be created, as there is no directory %s", a.Name, dir.Path)
	}
	// Salt's dry run shows no changes, so the comment names what they touch.
	what := strings.Join(changes.Names(), ", ") + " in " + a.Name
	return state.Steps(state.Step{Would: "Would change " + what, Did: "Changed " + what, Effect: d.Write(), Changes: changes, Preview: value.NewDict(0)}), nil
}

type optionsPresentArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" doc:"Options for the top of the file, and mappings of them for sections."`
	Strict   bool        `arg:"strict" doc:"Delete other options from the top and from these sections."`
	NoSpaces bool        `arg:"no_spaces" doc:"Write no spaces around the separator."`
}

func (m module) planOptionsPresent(_ context.Context, _ *state.Run, a optionsPresentArgs) (state.Plan, error) {
	return m.plan(a.fileArgs, func(d *ini.Document, changes *value.Dict) error {
		d.NoSpaces = a.NoSpaces
		updated, err := d.Update(a.Sections)
		if changes.Update(updated); err != nil || !a.Strict || a.Sections.Len() == 0 {
			return err
		}
		changes.Update(removeOthers(d, "", a.Sections))
		for name, v := range a.Sections.All() {
			if options, isSection := v.(*value.Dict); isSection {
				if removed := removeOthers(d, value.Str(name), options); removed.Len() > 0 {
					removed.Update(changes.Dict(value.Str(name)))
					changes.Set(value.Str(name), removed)
				}
			}
		}
		return nil
	})
}

func removeOthers(d *ini.Document, section string, wanted *value.Dict) *value.Dict {
	others, changes := d.Section(section), value.NewDict(0)
	for key := range wanted.All() {
		others.Delete(value.Str(key))
	}
	for _, key := range others.Names() {
		changes.Set(key, ini.Change(d.RemoveOption(section, key), nil))
	}
	return changes
}

type optionsAbsentArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" doc:"For each section, a list of options. Any other key is an option at the top of the file."`
}

func (m module) planOptionsAbsent(_ context.Context, _ *state.Run, a optionsAbsentArgs) (state.Plan, error) {
	return m.plan(a.fileArgs, func(d *ini.Document, changes *value.Dict) error {
		for key, v := range a.Sections.All() {
			name, removed := value.Str(key), value.NewDict(0)
			options, isSection := value.Sequence(v)
			if mapping, ok := v.(*value.Dict); ok {
				options, isSection = mapping.Keys(), true
			}
			if !isSection {
				if held := d.RemoveOption("", name); held != nil {
					changes.Set(name, held)
				}
			}
			for _, option := range options {
				if held := d.RemoveOption(name, value.Str(option)); held != nil {
					removed.Set(option, held)
					changes.Set(name, removed)
				}
			}
		}
		return nil
	})
}

type sectionsArgs struct {
	fileArgs
	Sections []string `arg:"sections" doc:"The sections' names."`
}

func (m module) planSectionsPresent(_ context.Context, _ *state.Run, a sectionsArgs) (state.Plan, error) {
	return m.plan(a.fileArgs, func(d *ini.Document, changes *value.Dict) error {
		wanted := value.NewDict(len(a.Sections))
		for _, name := range a.Sections {
			wanted.Set(name, value.NewDict(0))
		}
		added, err := d.Update(wanted)
		changes.Update(added)
		return err
	})
}

func (m module) planSectionsAbsent(_ context.Context, _ *state.Run, a sectionsArgs) (state.Plan, error) {
	return m.plan(a.fileArgs, func(d *ini.Document, changes *value.Dict) error {
		for _, name := range a.Sections {
			if held := d.RemoveSection(name); held != nil {
				changes.Set(name, held)
			}
		}
		return nil
	})
}
