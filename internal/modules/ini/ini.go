// Package ini is the execution module that reads and edits INI files. It also
// holds the document that the ini states edit.
package ini

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ fs *files.FS }

// New returns the module's functions.
func New(view *files.FS) []*fn.Function {
	m := module{view}
	doc := fn.Docs("ini")
	return []*fn.Function{
		fn.ReadOnly("get_ini", m.getINI, doc("Return a file's options and sections.", "get_ini /etc/shop.ini")),
		fn.ReadOnly("get_section", m.getSection, doc("Return a section's options.", "get_section /etc/shop.ini server")),
		fn.ReadOnly("get_option", m.getOption, doc("Return an option's value, or None.", "get_option /etc/shop.ini server port")),
		fn.Acting("set_option", m.setOption, doc("Set options, and return what changed.", "set_option /etc/shop.ini '{server: {port: 80}}'")),
		fn.Acting("remove_option", m.removeOption, doc("Delete an option, and return its value.", "remove_option /etc/shop.ini server port")),
		fn.Acting("remove_section", m.removeSection, doc("Delete a section, and return its options.", "remove_section /etc/shop.ini server")),
	}
}

type nameArg struct {
	FileName string `arg:"file_name,required" doc:"Absolute path of the file."`
}

type sectionArg struct {
	Section string `arg:"section,required" doc:"The section; None for the top of the file."`
}

type fileArgs struct {
	nameArg
	Format
}

type sectionArgs struct {
	nameArg
	sectionArg
	Format
}

type optionArgs struct {
	nameArg
	sectionArg
	Option string `arg:"option,required" doc:"The option."`
	Format
}

type setArgs struct {
	nameArg
	Sections *value.Dict `arg:"sections" doc:"Options for the top of the file, and mappings of them for sections."`
	Format
	NoSpaces bool `arg:"no_spaces" doc:"Write no spaces around the separator."`
}

func (m module) getINI(_ context.Context, _ *fn.Job, a fileArgs) (*value.Dict, error) {
	d, err := a.Open(m.fs, a.FileName)
	return d.All(), err
}

func (m module) getSection(_ context.Context, _ *fn.Job, a sectionArgs) (*value.Dict, error) {
	d, err := a.Open(m.fs, a.FileName)
	return cmp.Or(d.Section(a.Section), value.NewDict(0)), err
}

func (m module) getOption(_ context.Context, _ *fn.Job, a optionArgs) (value.Value, error) {
	d, err := a.Open(m.fs, a.FileName)
	return d.Section(a.Section).Get(a.Option), err
}

func (m module) setOption(ctx context.Context, _ *fn.Job, a setArgs) (*value.Dict, error) {
	d, err := a.Open(m.fs, a.FileName)
	if err != nil {
		return nil, err
	}
	d.NoSpaces = a.NoSpaces
	changes, err := d.Update(a.Sections)
	if err != nil || changes.Len() == 0 {
		return changes, err
	}
	return changes, d.Write().Apply(ctx)
}

func (m module) removeOption(ctx context.Context, _ *fn.Job, a optionArgs) (value.Value, error) {
	d, err := a.Open(m.fs, a.FileName)
	if held := d.RemoveOption(a.Section, a.Option); held != nil {
		return held, d.Write().Apply(ctx)
	}
	return nil, err
}

func (m module) removeSection(ctx context.Context, _ *fn.Job, a sectionArgs) (value.Value, error) {
	d, err := a.Open(m.fs, a.FileName)
	if held := d.RemoveSection(a.Section); held != nil {
		return held, d.Write().Apply(ctx)
	}
	return nil, err
}
