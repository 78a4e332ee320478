// Package alias holds the states that manage mail aliases.
package alias

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ fs *files.FS }

// New returns the module's states.
func New(view *files.FS) []*state.Function {
	m := module{view}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Send a local name's mail elsewhere.", Example: "postmaster:\n  alias.present:\n    - target: root"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Remove a mail alias.", Example: "webmaster:\n  alias.absent"}),
	}
}

type absentArgs struct {
	Name string `arg:"name,required" doc:"The local name."`
}

type presentArgs struct {
	absentArgs
	Target []string `arg:"target,required" doc:"Where its mail goes: an address, or several."`
}

func (m module) planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	target := strings.TrimSpace(strings.Join(a.Target, ", "))
	if target == "" || strings.ContainsAny(a.Name+target, "\r\n") {
		return state.Plan{}, fmt.Errorf("the alias '%s' and its target must each be one line of text", a.Name)
	}
	return m.plan(ctx, run, a.Name, target)
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a absentArgs) (state.Plan, error) {
	return m.plan(ctx, run, a.Name, "")
}

// plan gives name a target, or with "" none.
func (m module) plan(ctx context.Context, run *state.Run, name, target string) (state.Plan, error) {
	option, err := run.Job.Call(ctx, "config.option", bind.Positional("aliases.file"))
	if err != nil {
		return state.Plan{}, err
	}
	path, _ := option.(string)
	info, err := m.fs.Stat(cmp.Or(path, "/etc/aliases"))
	var before string
	if info.Exists() {
		before, err = file.ReadText(m.fs, info)
	}
	if err != nil {
		return state.Plan{}, err
	}
	after := edit(before, name, target)
	if after == before {
		return state.Settled("The alias %s is as it should be", name), nil
	}
	return state.Steps(
		state.Step{
			Would: "Would update the alias " + name, Did: "Updated the alias " + name, Changes: value.DictOf("alias", name),
			Effect: files.Write{FS: m.fs, Path: info.Path, Content: files.Text(after)},
		},
		state.Step{Effect: reindex{}},
	), nil
}

// edit changes one entry of an aliases(5) file, and leaves the others as they are written.
func edit(text, name, target string) string {
	var edited strings.Builder
	placed := target == ""
	for _, entry := range entries(text) {
		key, rest, _ := strings.Cut(entry, ":")
		current, remark, commented := strings.Cut(rest, " #")
		switch {
		case strings.TrimSpace(key) != name:
			edited.WriteString(entry)
			continue
		case placed:
		case strings.Join(strings.Fields(current), " ") == strings.Join(strings.Fields(target), " "):
			edited.WriteString(entry)
		case commented:
			edited.WriteString(name + ": " + target + " #" + remark)
		default:
			edited.WriteString(name + ": " + target + "\n")
		}
		placed = true
	}
	if placed {
		return edited.String()
	}
	return file.AppendLines(edited.String(), name+": "+target)
}

// entries splits text into lines, each with the indented lines that continue it.
func entries(text string) []string {
	var list []string
	for line := range strings.Lines(text) {
		if last := len(list) - 1; last >= 0 && strings.ContainsAny(line[:1], " \t") && strings.HasSuffix(strings.TrimSpace(list[last]), ",") {
			list[last] += line
		} else {
			list = append(list, line)
		}
	}
	return list
}

// reindex tells the mail server, if there is one, that the aliases have changed.
type reindex struct{}

func (reindex) Apply(ctx context.Context) error {
	if proc.Which(ctx, "newaliases") == "" {
		return nil
	}
	return proc.Tool("newaliases").Do(ctx)
}

func (reindex) Assume() {}
