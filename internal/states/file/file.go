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
	gathered *accumulators
	copied   *sync.Map // the relative paths that each file.recurse copies, by its directory
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB, sources *source.Fetcher) []*state.Function {
	m := module{fs: view, accounts: db, sources: sources, patterns: &file.Patterns{}, copied: &sync.Map{}, gathered: &accumulators{byFile: map[string]*value.Dict{}}}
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
		state.Declare("line", m.planLine, fn.Doc{
			Summary: "Insert, replace or delete one line.",
			Example: "/etc/hosts:\n  file.line:\n    - mode: ensure\n    - after: ^127\n    - content: 10.0.0.5 db",
		}),
		state.Declare("blockreplace", m.planBlock, fn.Doc{
			Summary: "Keep the text between two markers.",
			Example: "/etc/hosts:\n  file.blockreplace:\n    - content: 10.0.0.5 db\n    - append_if_not_found: true",
		}),
		state.Declare("accumulated", m.planAccumulated, fn.Doc{
			Summary: "Gather text for a later file.blockreplace, or for the variable `accumulator` of a file's template.",
			Example: "peers:\n  file.accumulated:\n    - filename: /etc/hosts\n    - text: 10.0.0.5 db",
		}),
		state.Declare("comment", m.planComment, fn.Doc{
			Summary: "Comment out the lines that a regular expression matches.",
			Example: "/etc/modules:\n  file.comment:\n    - regex: ^pcspkr",
		}),
		state.Declare("uncomment", m.planUncomment, fn.Doc{
			Summary: "Restore the commented lines that a regular expression matches.",
			Example: "/etc/locale.gen:\n  file.uncomment:\n    - regex: en_GB",
		}),
		state.Declare("keyvalue", m.planKeyValue, fn.Doc{
			Summary: "Set keys in a file of keys and values.",
			Example: "/etc/default/shop:\n  file.keyvalue:\n    - key: WORKERS\n    - value: 4",
		}),
		state.Declare("serialize", m.planSerialize, fn.Doc{
			Summary: "Write data to a file, as YAML, JSON or another format.",
			Example: "/etc/docker/daemon.json:\n  file.serialize:\n    - serializer: json\n    - dataset: {live-restore: true}",
		}),
		state.Declare("decode", m.planDecode, fn.Doc{
			Summary: "Give a file content that is held in base64.",
			Example: "/etc/krb5.keytab:\n  file.decode:\n    - contents_pillar: kerberos:keytab",
		}),
		state.Declare("patch", m.planPatch, fn.Doc{
			Summary: "Apply a patch to a file or directory, once.",
			Example: "/srv/shop:\n  file.patch:\n    - source: salt://shop/fix.patch\n    - strip: 1",
		}),
		state.Declare("copy", m.planCopy, fn.Doc{
			Summary: "Copy a file or directory on this host, unless the copy exists.",
			Example: "/etc/motd.orig:\n  file.copy:\n    - source: /etc/motd",
		}),
		state.Declare("rename", m.planRename, fn.Doc{
			Summary: "Move a file or directory, if it is still there.",
			Example: "/etc/motd.orig:\n  file.rename:\n    - source: /etc/motd",
		}),
		state.Declare("hardlink", m.planHardlink, fn.Doc{
			Summary: "Make a hard link.",
			Example: "/usr/local/bin/shop:\n  file.hardlink:\n    - target: /usr/local/lib/shop/app",
		}),
		state.Declare("mknod", m.planMknod, fn.Doc{
			Summary: "Make a device or a named pipe.",
			Example: "/run/shop.fifo:\n  file.mknod:\n    - ntype: p",
		}),
		state.Declare("tidied", m.planTidied, fn.Doc{
			Summary: "Delete old or large files from a directory.",
			Example: "/var/log/shop:\n  file.tidied:\n    - age: 30\n    - age_size_only: age",
		}),
		state.Declare("pruned", m.planPruned, fn.Doc{
			Summary: "Delete a directory that is empty, or the empty ones in a tree.",
			Example: "/var/spool/shop:\n  file.pruned:\n    - ignore_errors: true",
		}),
		state.Declare("retention_schedule", m.planRetention, fn.Doc{
			Summary: "Delete from a directory the backups that no rule keeps.",
			Example: "/var/backups/shop:\n  file.retention_schedule:\n    - retain: {most_recent: 5, first_of_month: all}",
		}),
		state.Declare("cached", m.planCached, fn.Doc{
			Summary: "Keep a copy of a file in the minion's cache.",
			Example: "salt://shop/app.tar.gz:\n  file.cached",
		}),
		state.Declare("not_cached", m.planNotCached, fn.Doc{
			Summary: "Drop a file from the minion's cache.",
			Example: "salt://shop/app.tar.gz:\n  file.not_cached",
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
	if unmet.Mode != nil && files.HasModes {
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

// moveAside plans to keep what is at path under another name, which with mayCopy may be on another file system.
func (m module) moveAside(path, backupName string, force, mayCopy bool) ([]state.Step, error) {
	if !filepath.IsAbs(backupName) {
		if backupName != filepath.Base(backupName) {
			return nil, fmt.Errorf("the backupname '%s' must be an absolute path or a bare file name", backupName)
		}
		backupName = filepath.Join(filepath.Dir(path), backupName)
	}
	moved, movedErr := m.fs.Lstat(path)
	taken, err := m.fs.Lstat(backupName)
	if err = cmp.Or(movedErr, err); err != nil {
		return nil, err
	}
	if files.Within(moved.Path, taken.Path) || files.Within(taken.Path, moved.Path) {
		return nil, fmt.Errorf("%s cannot be moved to the backupname %s, as one holds the other", path, backupName)
	}
	var steps []state.Step
	if taken.Exists() {
		if !force {
			return nil, fmt.Errorf("%s cannot be moved to %s, as %s is there; set force to True to replace that", path, backupName, taken.Kind)
		}
		steps = append(steps, state.Step{Effect: files.Remove{FS: m.fs, Path: backupName}})
	}
	rename := files.Rename{FS: m.fs, From: path, To: backupName}
	move := step("move", "Moved", path+" to "+backupName, rename, nil)
	if mayCopy {
		move.Effect = files.Move{Rename: rename}
	}
	return append(steps, move), nil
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
