// Package file holds the states that manage files, directories and links.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	fs       *files.FS
	accounts *accounts.DB
	sources  *source.Fetcher
	patterns *file.Patterns
	copied   *sync.Map // the relative paths that each file.recurse copies, by its directory
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB, sources *source.Fetcher) []*state.Function {
	m := module{fs: view, accounts: db, sources: sources, patterns: &file.Patterns{}, copied: &sync.Map{}}
	return []*state.Function{
		state.Declare("managed", m.planManaged, fn.Doc{
			Summary: "Give a file its content, owner and mode.",
			Example: "/etc/motd:\n  file.managed:\n    - source: salt://motd.jinja\n    - template: jinja\n    - mode: '0644'",
		}),
		state.Declare("directory", m.planDirectory, fn.Doc{
			Summary: "Make a directory, and set its owner and mode.",
			Example: "/srv/shop/logs:\n  file.directory:\n    - user: www-data\n    - makedirs: true",
		}),
		state.Declare("recurse", m.planRecurse, fn.Doc{
			Summary: "Copy a directory from the file server.",
			Example: "/srv/shop/static:\n  file.recurse:\n    - source: salt://shop/static\n    - clean: true",
		}),
		state.Declare("symlink", m.planSymlink, fn.Doc{
			Summary: "Make a symbolic link.",
			Example: "/etc/nginx/sites-enabled/shop:\n  file.symlink:\n    - target: ../sites-available/shop",
		}),
		state.Declare("replace", m.planReplace, fn.Doc{
			Summary: "Replace what a regular expression matches in a file.",
			Example: "/etc/ssh/sshd_config:\n  file.replace:\n    - pattern: '^#?UseDNS .*'\n    - repl: UseDNS no",
		}),
		state.Declare("append", m.planAppend, fn.Doc{
			Summary: "Add text at the end of a file, unless the file has it somewhere.",
			Example: "/etc/modules:\n  file.append:\n    - text: [loop, dummy]",
		}),
		state.Declare("prepend", m.planPrepend, fn.Doc{
			Summary: "Add text at the start of a file, unless the file has it somewhere.",
			Example: "/etc/motd:\n  file.prepend:\n    - text: Authorised use only.",
		}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Delete a file, a link, or a directory and all in it.", Example: "/etc/nologin:\n  file.absent"}),
		state.Declare("exists", m.planExists, fn.Doc{Summary: "Fail unless something is at a path.", Example: "/etc/ssl/private/shop.key:\n  file.exists"}),
		state.Declare("missing", m.planMissing, fn.Doc{Summary: "Fail if something is at a path.", Example: "/etc/nologin:\n  file.missing"}),
		state.Declare("touch", m.planTouch, fn.Doc{Summary: "Create an empty file, or update a file's times.", Example: "/srv/shop/tmp/restart.txt:\n  file.touch"}),
	}
}

// path expands a state's name, which must then be absolute.
func (m module) path(ctx context.Context, name string) (string, error) {
	name = file.ExpandHome(ctx, m.accounts, name)
	if !filepath.IsAbs(name) {
		return "", fmt.Errorf("'%s' is not an absolute path; give the path as the state's ID or as its name", name)
	}
	return name, nil
}

// ownerArgs name the owner that a state asks for.
type ownerArgs struct {
	User  string `arg:"user" doc:"Owner, by name or number."`
	Group string `arg:"group" doc:"Group, by name or number."`
}

// attrs resolves the owner. One that does not exist may yet come with a package.
func (m module) attrs(ctx context.Context, who ownerArgs, mode file.Mode) (files.Attrs, error) {
	attrs, err := file.Owner(ctx, m.accounts, who.User, who.Group)
	if errors.Is(err, file.ErrNoAccount) {
		err = state.Missing("%v", err)
	}
	attrs.Mode = mode.Bits
	return attrs, err
}

// changes describes the attributes that are about to be set.
func (who ownerArgs) changes(unmet files.Attrs) *value.Dict {
	changes := value.NewDict(3)
	if unmet.UID != nil {
		changes.Set("user", nameOrNumber(who.User))
	}
	if unmet.GID != nil {
		changes.Set("group", nameOrNumber(who.Group))
	}
	if unmet.Mode != nil {
		changes.Set("mode", unmet.Mode.String())
	}
	return changes
}

func nameOrNumber(text string) value.Value {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return text
}

// parent plans the directory that is to hold path, which is missing.
func (m module) parent(path string, makedirs bool, attrs files.Attrs) ([]state.Step, error) {
	dir := filepath.Dir(path)
	switch info, err := m.fs.Stat(dir); {
	case err != nil || info.Kind == files.Dir:
		return nil, err
	case !makedirs:
		return nil, state.Missing("%s cannot be created, as there is no directory %s; set makedirs to True to make it", path, dir)
	}
	return []state.Step{{Effect: files.MakeDir{FS: m.fs, Path: dir, Attrs: attrs}}}, nil
}

// moveAside plans to keep what is at path under another name.
func (m module) moveAside(path, backupName string, force bool) ([]state.Step, error) {
	if !filepath.IsAbs(backupName) {
		if backupName != filepath.Base(backupName) {
			return nil, fmt.Errorf("the backupname '%s' must be an absolute path or a bare file name", backupName)
		}
		backupName = filepath.Join(filepath.Dir(path), backupName)
	}
	taken, err := m.fs.Lstat(backupName)
	if err != nil {
		return nil, err
	}
	var steps []state.Step
	if taken.Exists() {
		if !force {
			return nil, fmt.Errorf("%s cannot be moved to %s, as %s is there; set force to True to replace that", path, backupName, taken.Kind)
		}
		steps = append(steps, state.Step{Effect: files.Remove{FS: m.fs, Path: backupName}})
	}
	return append(steps, step("move", "Moved", path+" to "+backupName, files.Rename{FS: m.fs, From: path, To: backupName}, nil)), nil
}

// step makes a step whose two comments differ only in the verb.
func step(verb, past, object string, effect state.Effect, changes *value.Dict) state.Step {
	return state.Step{Would: "Would " + verb + " " + object, Did: past + " " + object, Effect: effect, Changes: changes}
}

// planOf is the plan to take steps, or if there are none, to say that all is well.
func planOf(kind, path string, steps []state.Step) state.Plan {
	if len(steps) == 0 {
		return state.Plan{Comment: kind + " " + path + " is in the correct state"}
	}
	return state.Plan{Steps: steps}
}

// pending gives a missing prerequisite the changes to show if a dry run lets it pass.
func pending(err error, key string, change value.Value) error {
	if missing, ok := errors.AsType[*state.MissingError](err); ok {
		missing.Preview = cmp.Or(missing.Preview, value.DictOf(key, change))
	}
	return err
}
