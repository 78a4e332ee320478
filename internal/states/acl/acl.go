// Package acl holds the states that manage POSIX access control lists, through getfacl and setfacl.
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
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/acl"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	fs *files.FS
	db *accounts.DB
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB) []*state.Function {
	m, doc := module{view, db}, fn.StateDocs("acl")
	const entry = ":\n    - acl_type: user\n    - acl_name: deploy"
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Give a user or group permissions on a path.", Example: "/srv/shop:\n  acl.present" + entry + "\n    - perms: rwx"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Delete a user's or group's entry from a path.", Example: "/srv/shop:\n  acl.absent" + entry}),
		state.Declare("list_present", m.planListPresent, doc("Give several users or groups permissions on a path.", "/srv/shop", "list_present", "acl_type: user", "acl_names: [deploy, backup]", "perms: rX")),
		state.Declare("list_absent", m.planListAbsent, doc("Delete the entries of several users or groups from a path.", "/srv/shop", "list_absent", "acl_type: user", "acl_names: [deploy, backup]")),
	}
}

type entryArgs struct {
	Name    string `arg:"name,required" doc:"Absolute path."`
	Type    string `arg:"acl_type,required" doc:"user, group, other or mask, perhaps after default: or d:."`
	Who     string `arg:"acl_name" doc:"The user or group; without one, the file's own."`
	Perms   string `arg:"perms" doc:"Some of r, w, x and X."`
	Recurse bool   `arg:"recurse" doc:"Include all that is in a directory."`
}

// holding is one file's entry. perms is "" if it has none.
type holding struct {
	file  files.Info
	perms string
}

// tag returns the entry's name as getfacl --numeric prints it, such as "default:user:1000:".
func (m module) tag(ctx context.Context, a entryArgs) (string, error) {
	prefix, kind := "", a.Type
	if before, after, found := strings.Cut(a.Type, ":"); found && (before == "d" || before == "default") {
		prefix, kind = "default:", after
	}
	var owner files.Attrs
	var err error
	switch kind {
	case "u", "user":
		kind = "user"
		owner, err = file.Owner(ctx, m.db, a.Who, "")
	case "g", "group":
		kind = "group"
		owner, err = file.Owner(ctx, m.db, "", a.Who)
	case "other", "mask":
	default:
		return "", fmt.Errorf("acl_type must be user, group, other or mask, perhaps after 'default:', not '%s'", a.Type)
	}
	if id := cmp.Or(owner.UID, owner.GID); id != nil {
		return prefix + kind + ":" + strconv.Itoa(*id) + ":", nil
	}
	return prefix + kind + "::", err
}

// survey returns what each file that can have the entry holds, the top one first.
func (m module) survey(ctx context.Context, a entryArgs, tag string) (held []holding, top files.Info, err error) {
	switch top, err = m.fs.Stat(a.Name); {
	case err != nil:
		return nil, top, err
	case proc.Which(ctx, "getfacl") == "":
		return nil, top, state.Missing("the program 'getfacl' is not installed; it is in the package acl")
	case !top.Exists() || !files.Accessible(top.Path, 0): // getfacl cannot see what a dry run has assumed
		return nil, top, state.Missing("%s does not exist", a.Name)
	}
	output, err := a.tool("getfacl", top, "--absolute-names", "--numeric", "--no-effective").Output(ctx)
	for block := range strings.SplitSeq(strings.TrimSpace(output), "\n\n") {
		heading, entries, _ := strings.Cut(block, "\n")
		path := acl.Unescape(strings.TrimPrefix(heading, "# file: "))
		info, _ := m.fs.Lstat(path) // one that has gone since is passed over
		_, perms, _ := strings.Cut(entries, "\n"+tag)
		if perms, _, _ = strings.Cut(perms, "\n"); info.Kind == files.Dir || info.Exists() && !strings.HasPrefix(tag, "default:") {
			held = append(held, holding{info, perms})
		}
	}
	return held, top, err
}

func (a entryArgs) tool(program string, top files.Info, options ...string) proc.Command {
	return acl.Tool(program, a.Recurse, append(options, "--physical"), top.Path)
}

// satisfies reports whether an entry gives just perms. X is x for a directory, and leaves a file's open.
func (h holding) satisfies(perms string) bool {
	for _, bit := range "rwx" {
		conditional := bit == 'x' && strings.Contains(perms, "X")
		wanted := strings.ContainsRune(perms, bit) || conditional
		if strings.ContainsRune(h.perms, bit) != wanted && (!conditional || h.file.Kind == files.Dir) {
			return false
		}
	}
	return h.perms != ""
}

func setting(would, did string, changes *value.Dict, command proc.Command) state.Plan {
	return state.Steps(state.Step{Would: would, Preview: changes, Report: func(ctx context.Context) (state.Outcome, error) {
		if err := command.Do(ctx); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: did, Changes: changes}, nil
	}})
}

func (a entryArgs) described(perms string) *value.Dict {
	return value.DictOf("acl_name", a.Who, "acl_type", a.Type, "perms", perms)
}

type presentArgs struct {
	entryArgs
	Force bool `arg:"force" doc:"If the entry has to be set, delete the others first."`
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	if strings.Trim(a.Perms, "rwxX-") != "" {
		return state.Plan{}, fmt.Errorf("perms must be made of r, w, x, X and -, not '%s'", a.Perms)
	}
	tag, err := m.tag(ctx, a.entryArgs)
	if errors.Is(err, file.ErrNoAccount) {
		err = state.Missing("%v", err)
	}
	if err != nil {
		return state.Plan{}, err
	}
	held, top, err := m.survey(ctx, a.entryArgs, tag)
	if err == nil && len(held) == 0 {
		err = fmt.Errorf("%s is %s, and only a directory has default entries", a.Name, top.Kind)
	}
	if err != nil || !slices.ContainsFunc(held, func(h holding) bool { return !h.satisfies(a.Perms) }) {
		return state.Settled("The permissions on %s are as they should be", a.Name), err
	}
	changes, what := value.DictOf("new", a.described(a.Perms)), a.Type+":"+a.Who+":"+a.Perms+" on "+a.Name
	if held[0].perms != "" {
		changes.Set("old", a.described(held[0].perms))
	}
	options := []string{"--modify=" + tag + cmp.Or(a.Perms, "-")}
	if a.Force {
		options = slices.Insert(options, 0, "--remove-all")
	}
	return setting("Would set "+what, "Set "+what, changes, a.tool("setfacl", top, options...)), nil
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a entryArgs) (state.Plan, error) {
	tag, err := m.tag(ctx, a)
	if errors.Is(err, file.ErrNoAccount) {
		return state.Settled("%s has no such entry, as %v", a.Name, err), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	held, top, err := m.survey(ctx, a, tag)
	i, what := slices.IndexFunc(held, func(h holding) bool { return h.perms != "" }), a.Type+":"+a.Who+" from "+a.Name
	if err != nil || i < 0 {
		return state.Settled("%s has no such entry", a.Name), err
	}
	return setting("Would delete "+what, "Deleted "+what, value.DictOf("old", a.described(held[i].perms)), a.tool("setfacl", top, "--remove="+tag)), nil
}
