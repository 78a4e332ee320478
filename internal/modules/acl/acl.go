// Package acl reads and changes POSIX access control lists, through getfacl and setfacl.
package acl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("acl")
	return []*fn.Function{
		fn.ReadOnly("version", version, doc("Return the version of getfacl.", "version")),
		fn.Acting("getfacl", get, doc("Describe the entries of some paths.", "getfacl /srv/shop recursive=True")),
		fn.Acting("modfacl", modify, doc("Set an entry on some paths.", "modfacl user deploy rwx /srv/shop")),
		fn.Acting("delfacl", remove, doc("Delete an entry from some paths.", "delfacl user deploy /srv/shop")),
		fn.Acting("wipefacls", wipe, doc("Delete all extended entries from some paths.", "wipefacls /srv/shop")),
	}
}

// Tool is a run of getfacl or setfacl.
func Tool(program string, recursive bool, options []string, paths ...string) proc.Command {
	if recursive {
		options = append(options, "--recursive")
	}
	return proc.Tool(slices.Concat([]string{program}, options, []string{"--"}, paths)...)
}

// Unescape undoes the octal escapes in a name that getfacl prints.
func Unescape(name string) string {
	if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(name, `"`, `\"`) + `"`); err == nil {
		return plain
	}
	return name
}

func version(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (string, error) {
	out, err := proc.Tool("getfacl", "--version").Output(ctx)
	return strings.TrimSpace(strings.TrimPrefix(out, "getfacl")), err
}

type pathsArgs struct {
	Paths     []string `arg:",rest" doc:"The paths."`
	Recursive bool     `arg:"recursive,keyword" doc:"Include all that is in a directory."`
	RaiseErr  bool     `arg:"raise_err,keyword" doc:"Makes no difference: a failure is always an error."`
}

func (a pathsArgs) run(ctx context.Context, program string, options ...string) (string, error) {
	if len(a.Paths) == 0 {
		return "", errors.New("give at least one path")
	}
	return Tool(program, a.Recursive, options, a.Paths...).Output(ctx)
}

func get(ctx context.Context, _ *fn.Job, a pathsArgs) (*value.Dict, error) {
	out, err := a.run(ctx, "getfacl", "--absolute-names", "--no-effective")
	all := &value.Dict{}
	for block := range strings.SplitSeq(strings.TrimSpace(out), "\n\n") {
		described := describe(machine.Lines(block))
		all.Set(described.Dict("comment").Text("file"), described)
	}
	return all, err
}

// describe reads what getfacl prints of one file.
func describe(lines []string) *value.Dict {
	comment := &value.Dict{}
	file := value.DictOf("comment", comment, "user", value.NewList(), "group", value.NewList())
	for _, line := range lines {
		if heading, isHeading := strings.CutPrefix(line, "# "); isHeading {
			key, text, _ := strings.Cut(heading, ": ")
			comment.Set(key, Unescape(text))
			continue
		}
		entry, isDefault := strings.CutPrefix(line, "default:")
		fields, into := append(strings.Split(entry, ":"), "", ""), file
		if isDefault {
			file.Merge(value.DictOf("defaults", &value.Dict{}), false)
			into = file.Dict("defaults")
		}
		kind, may := fields[0], func(letter string) bool { return strings.Contains(fields[2], letter) }
		who := cmp.Or(Unescape(fields[1]), comment.Text(strings.Replace(kind, "user", "owner", 1)))
		octal, _ := strconv.ParseInt(strings.NewReplacer("r", "1", "w", "1", "x", "1", "-", "0").Replace(fields[2]), 2, 0)
		rights := value.DictOf("permissions", value.DictOf("read", may("r"), "write", may("w"), "execute", may("x")), "octal", int(octal))
		into.Set(kind, value.NewList(append(value.Listed(into.Get(kind)), value.DictOf(who, rights))...))
	}
	for i, flag := range comment.Text("flags") {
		if flag != '-' {
			file.Set([]string{"suid", "sgid", "sticky"}[i], true)
		}
	}
	return file
}

type entry struct {
	Type string `arg:"acl_type,required" doc:"user, group, other or mask, perhaps after default: or d:."`
	Who  string `arg:"acl_name" doc:"The user or group; without one, the file's own."`
}

// set runs setfacl with an option that takes the entry.
func (e entry) set(ctx context.Context, paths pathsArgs, option, suffix string) (bool, error) {
	text := e.Type + ":" + e.Who + suffix
	if strings.Contains(text, ",") {
		return false, fmt.Errorf("%q is more than one entry", text)
	}
	_, err := paths.run(ctx, "setfacl", option+text)
	return true, err
}

type modifyArgs struct {
	entry
	Perms string `arg:"perms" doc:"Some of r, w, x and X."`
	pathsArgs
}

func modify(ctx context.Context, _ *fn.Job, a modifyArgs) (bool, error) {
	return a.set(ctx, a.pathsArgs, "--modify=", ":"+cmp.Or(a.Perms, "-"))
}

type removeArgs struct {
	entry
	pathsArgs
}

func remove(ctx context.Context, _ *fn.Job, a removeArgs) (bool, error) {
	return a.set(ctx, a.pathsArgs, "--remove=", "")
}

func wipe(ctx context.Context, _ *fn.Job, a pathsArgs) (bool, error) {
	_, err := a.run(ctx, "setfacl", "--remove-all")
	return true, err
}
