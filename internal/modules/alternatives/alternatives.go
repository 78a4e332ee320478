// Package alternatives is the execution module for the links that update-alternatives keeps.
package alternatives

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Group is the alternatives for one name. The zero Group does not exist.
type Group struct {
	Link    string // the generic name, such as /usr/bin/editor
	Current string
	Paths   []string
	Auto    bool
}

// Read returns a group, or what a dry run has made of it.
func Read(ctx context.Context, host *machine.View, name string) (Group, error) {
	if group, ok := machine.Assumed[Group](host, "alternatives "+name); ok {
		return group, nil
	}
	if err := machine.FileName("the name of an alternative", name); err != nil {
		return Group{}, err
	}
	shown, err := tool("--display", name).Run(ctx)
	if err != nil || shown.Code != 0 {
		return Group{}, err
	}
	return parse(shown.Stdout), nil
}

// parse reads what --display prints, in Debian's words or Red Hat's.
func parse(text string) Group {
	heading, _, _ := strings.Cut(text, "\n")
	group := Group{Auto: strings.HasSuffix(heading, " auto mode") || strings.HasSuffix(heading, " is auto.")}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if current, ok := strings.CutPrefix(line, "link currently points to "); ok {
			group.Current = current
		} else if _, link, ok := strings.Cut(line, " is /"); ok && strings.HasPrefix(line, "link ") && !strings.HasPrefix(line, "link best ") {
			group.Link = "/" + link
		} else if end := strings.LastIndex(line, " - "); end > 0 && line[0] == '/' {
			group.Paths = append(group.Paths, line[:end])
		}
	}
	return group
}

func tool(args ...string) proc.Command {
	return proc.Tool(append([]string{"update-alternatives"}, args...)...)
}

// Change is the effect of running update-alternatives, which a dry run takes to leave the group as after.
func Change(host *machine.View, name string, after Group, args ...string) machine.Effect {
	return host.Change("alternatives "+name, after, func(ctx context.Context) error {
		defer host.FS.Forget()
		return tool(args...).Do(ctx)
	})
}

// Named holds the argument that names a group.
type Named struct {
	Name string `arg:"name,required" doc:"The group of alternatives, such as editor."`
}

// Choice holds the arguments that name one alternative.
type Choice struct {
	Named
	Path string `arg:"path,required" doc:"The alternative's own file."`
}

// Registration holds the arguments that describe a new alternative.
type Registration struct {
	Named
	Link     string `arg:"link,required" doc:"The link that users call, such as /usr/bin/editor."`
	Path     string `arg:"path,required" doc:"The alternative's own file."`
	Priority int    `arg:"priority,required" doc:"In automatic mode, the highest wins."`
}

// Args returns update-alternatives' arguments.
func (r Registration) Args() []string {
	return []string{"--install", r.Link, r.Name, r.Path, strconv.Itoa(r.Priority)}
}

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m := module{host}
	doc := fn.Docs("alternatives")
	return []*fn.Function{
		fn.ReadOnly("display", running(m, func(a Named) []string { return []string{"--display", a.Name} }), doc("Describe a group of alternatives.", "display editor")),
		fn.ReadOnly("show_current", m.showCurrent, doc("Return the chosen alternative, or False.", "show_current editor")),
		fn.ReadOnly("show_link", m.showLink, doc("Return the link that users call, or False.", "show_link editor")),
		fn.ReadOnly("check_exists", m.checkExists, doc("Report whether a file is among the alternatives.", "check_exists editor /bin/nano")),
		fn.ReadOnly("check_installed", m.checkInstalled, doc("Report whether a file is the chosen alternative.", "check_installed editor /bin/nano")),
		fn.Acting("install", running(m, Registration.Args), doc("Add an alternative.", "install editor /usr/bin/editor /bin/nano 40")),
		fn.Acting("remove", running(m, func(a Choice) []string { return []string{"--remove", a.Name, a.Path} }), doc("Remove an alternative.", "remove editor /bin/nano")),
		fn.Acting("set", running(m, func(a Choice) []string { return []string{"--set", a.Name, a.Path} }), doc("Choose an alternative.", "set editor /bin/nano")),
		fn.Acting("auto", running(m, func(a Named) []string { return []string{"--auto", a.Name} }), doc("Let the highest priority choose.", "auto editor")),
	}
}

// running makes a function that returns what the program says, even its complaint, as Salt's do.
func running[A any](m module, args func(A) []string) fn.Body[A, string] {
	return func(ctx context.Context, _ *fn.Job, a A) (string, error) {
		defer m.host.FS.Forget()
		out, err := tool(args(a)...).Output(ctx)
		if exit, ok := errors.AsType[*proc.ExitError](err); ok {
			out, err = exit.Stderr, nil
		}
		return strings.TrimSpace(out), err
	}
}

func orFalse(text string) value.Value {
	if text == "" {
		return false
	}
	return text
}

func (m module) showCurrent(ctx context.Context, _ *fn.Job, a Named) (value.Value, error) {
	group, err := Read(ctx, m.host, a.Name)
	return orFalse(group.Current), err
}

func (m module) showLink(ctx context.Context, _ *fn.Job, a Named) (value.Value, error) {
	group, err := Read(ctx, m.host, a.Name)
	if err != nil || group.Link != "" {
		return orFalse(group.Link), err
	}
	record, err := m.host.Read(m.host.Path("/var/lib/alternatives/" + a.Name)) // Red Hat's program does not say
	if len(record.Lines) < 2 {
		return false, err
	}
	return record.Lines[1], err
}

func (m module) checkExists(ctx context.Context, _ *fn.Job, a Choice) (bool, error) {
	group, err := Read(ctx, m.host, a.Name)
	return slices.Contains(group.Paths, a.Path), err
}

func (m module) checkInstalled(ctx context.Context, _ *fn.Job, a Choice) (bool, error) {
	group, err := Read(ctx, m.host, a.Name)
	return group.Current == a.Path, err
}
