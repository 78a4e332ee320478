// Package sysrc is the execution module for the settings in FreeBSD's rc.conf.
package sysrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// defaults is the file that sysrc reads last, and never changes.
const defaults = "/etc/defaults/rc.conf"

// Place is the arguments that say which settings are meant.
type Place struct {
	File string `arg:"file,keyword" doc:"A file to use instead of rc.conf and its kin."`
	Jail string `arg:"jail,keyword" doc:"The name or id of a jail."`
}

func (p Place) sysrc(args ...string) proc.Command {
	tool := proc.Tool("sysrc")
	if p.File != "" {
		tool.Args = append(tool.Args, "-f", p.File)
	}
	if p.Jail != "" {
		tool.Args = append(tool.Args, "-j", p.Jail)
	}
	tool.Args = append(tool.Args, args...)
	return tool
}

// Text is a value as rc.conf has it, where YAML's booleans are YES and NO.
type Text string

// UnmarshalValue implements bind.Unmarshaler.
func (t *Text) UnmarshalValue(v value.Value) error {
	switch v.(type) {
	case bool:
		*t = map[value.Value]Text{true: "YES", false: "NO"}[v]
	case string, int, float64:
		*t = Text(value.Str(v))
	default:
		return fmt.Errorf("must be text, a number or a boolean, not %s", value.Describe(v))
	}
	// sysrc quotes nothing, and the shell reads the file at every boot.
	if strings.ContainsAny(string(*t), "\"`\\\n\r\x00") || strings.Contains(string(*t), "$(") {
		return errors.New(`must have no ", backquote, backslash, $( or line break, which sysrc would write as shell code; edit the file with file.keyvalue`)
	}
	return nil
}

// Setting is a variable, and the file that has the last word on it.
type Setting struct{ File, Name, Text string }

// IsDefault reports whether only the system's defaults set it.
func (s Setting) IsDefault() bool { return strings.HasSuffix(s.File, defaults) }

// Describe gives settings in Salt's shape, which is None for none.
func Describe(settings ...Setting) value.Value {
	if len(settings) == 0 {
		return nil
	}
	byFile := &value.Dict{}
	for _, s := range settings {
		if !byFile.Has(s.File) {
			byFile.Set(s.File, &value.Dict{})
		}
		byFile.Dict(s.File).Set(s.Name, s.Text)
	}
	return byFile
}

// checkName also keeps out the suffixes that would make sysrc add to a value.
func checkName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) {
		return fmt.Errorf("'%s' is not the name of a variable, which has only letters, digits and _", name)
	}
	return nil
}

// list reads lines of "file: name: value". Any other goes on with the value before it.
func (p Place) list(ctx context.Context, args ...string) (settings []Setting, _ error) {
	out, err := p.sysrc(append([]string{"-v"}, args...)...).Output(ctx)
	form := regexp.MustCompile(`^(\S*): (\w+): ?(.*)$`)
	for _, line := range machine.Lines(out) {
		if match := form.FindStringSubmatch(line); match != nil {
			settings = append(settings, Setting{match[1], match[2], match[3]})
		} else if len(settings) > 0 {
			settings[len(settings)-1].Text += "\n" + line
		}
	}
	return settings, err
}

// Get returns a variable's setting, with any other variables in it expanded, or none.
func (p Place) Get(ctx context.Context, name string) ([]Setting, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	settings, err := p.list(ctx, "-i", name)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr == "" { // with -i it says nothing of an unknown one
		return nil, nil
	}
	return settings, err
}

// Set gives a variable a value.
func (p Place) Set(ctx context.Context, name string, text Text) error {
	if err := checkName(name); err != nil {
		return err
	}
	return p.sysrc(name + "=" + string(text)).Do(ctx)
}

// Remove takes a variable out of the files.
func (p Place) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return p.sysrc("-x", name).Do(ctx)
}

// New returns the module's functions. None is read-only, as sysrc has the shell run the files that it reads.
func New() []*fn.Function {
	doc := fn.Docs("sysrc")
	return []*fn.Function{
		fn.Acting("get", get, doc("Return settings, by the file that they are in; None for an unknown one.", "get name=sshd_enable")),
		fn.Acting("set", set, doc("Set a variable, and return it as sysrc.get does.", "set name=sshd_enable value=YES")),
		fn.Acting("remove", remove, doc("Remove a variable.", "remove name=sshd_enable")),
	}
}

type getArgs struct {
	Name     string `arg:"name" doc:"The variable; by default all that are set."`
	Defaults bool   `arg:"includeDefaults,keyword" doc:"Without name, add those that have their default."`
	Place
}

func get(ctx context.Context, _ *fn.Job, a getArgs) (value.Value, error) {
	if a.Name != "" {
		settings, err := a.Get(ctx, a.Name)
		return Describe(settings...), err
	}
	settings, err := a.list(ctx, map[bool]string{false: "-a", true: "-A"}[a.Defaults])
	return cmp.Or[value.Value](Describe(settings...), &value.Dict{}), err
}

// NameArgs name one variable.
type NameArgs struct {
	Name string `arg:"name,required" doc:"The variable."`
	Place
}

// SetArgs give it a value.
type SetArgs struct {
	NameArgs
	Value Text `arg:"value,required" doc:"Its value; True is YES, and False is NO."`
}

func set(ctx context.Context, job *fn.Job, a SetArgs) (value.Value, error) {
	if err := a.Set(ctx, a.Name, a.Value); err != nil {
		return nil, err
	}
	return get(ctx, job, getArgs{Name: a.Name, Place: a.Place})
}

func remove(ctx context.Context, _ *fn.Job, a NameArgs) (string, error) {
	return a.Name + " removed", a.Remove(ctx, a.Name)
}
