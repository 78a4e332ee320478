// Package sshauth holds the ssh_auth states, which manage the keys that may log in as a user.
package sshauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	fs      *files.FS
	db      *accounts.DB
	sources *source.Fetcher
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB, sources *source.Fetcher) []*state.Function {
	m := module{view, db, sources}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Let a key log in as a user.", Example: "ci-key:\n  ssh_auth.present:\n    - user: deploy\n    - source: salt://keys/ci.pub"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Stop a key from logging in as a user.", Example: "old-key:\n  ssh_auth.absent:\n    - user: deploy\n    - source: salt://keys/old.pub"}),
	}
}

type keyArgs struct {
	Name                string   `arg:"name,required" doc:"The key's base64 text, or a whole line of authorized_keys."`
	User                string   `arg:"user,required" doc:"Whose file it is."`
	Enc                 string   `arg:"enc" default:"ssh-rsa" doc:"The key's type."`
	Comment             string   `arg:"comment" doc:"Text after the key."`
	Source              string   `arg:"source" doc:"A file of keys, instead of name."`
	Options             []string `arg:"options" doc:"Restrictions, such as no-pty."`
	Config              string   `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home; %u and %h stand for the user and the home."`
	FingerprintHashType string   `arg:"fingerprint_hash_type" doc:"Makes no difference: keys are compared whole."`
}

type presentArgs struct {
	keyArgs
	Extra *value.Dict `arg:",extra"`
}

// keys returns the keys that a state names, and what to call them in its changes.
func (m module) keys(ctx context.Context, run *state.Run, a keyArgs) (keys []key, label string, err error) {
	options := strings.Join(a.Options, ",")
	if a.Source == "" {
		k, whole := parseKey(a.Name)
		if !whole {
			k = key{}
			k.data, k.comment = cutField(a.Name)
			k.kind, err = fullKind(a.Enc)
		}
		k.options, k.comment = cmp.Or(k.options, options), cmp.Or(k.comment, strings.TrimSpace(a.Comment))
		return []key{k}, k.data, err
	}
	text, err := m.sources.Read(ctx, run.Job, source.Ref{URL: a.Source, Saltenv: run.Saltenv, SkipVerify: true})
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		err = state.Missing("%v", err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if k, ok := parseKey(line); ok {
			k.options = cmp.Or(k.options, options)
			keys = append(keys, k)
		}
	}
	if err == nil && keys == nil {
		err = fmt.Errorf("%s holds no public key in OpenSSH's format", a.Source)
	}
	return keys, a.Name, err
}

// keyFile is a user's authorized_keys.
type keyFile struct {
	files.Info
	owner *accounts.User
	lines []string
}

// read returns nil if there is no such user.
func (m module) read(ctx context.Context, a keyArgs) (*keyFile, error) {
	owner, err := m.db.User(ctx, a.User)
	if owner == nil {
		return nil, err
	}
	path := strings.NewReplacer("%%", "%", "%u", owner.Name, "%h", owner.Home).Replace(a.Config)
	if !filepath.IsAbs(path) {
		path = filepath.Join(owner.Home, path)
	}
	f := &keyFile{owner: owner}
	if f.Info, err = m.fs.Stat(path); err != nil || !f.Exists() {
		return f, err
	}
	text, err := file.ReadText(m.fs, f.Info)
	for line := range strings.Lines(text) {
		f.lines = append(f.lines, strings.TrimSuffix(line, "\n"))
	}
	return f, err
}

// writeSteps saves the file. A new one, and its directory, are the user's and private.
func (m module) writeSteps(f *keyFile, last state.Step) state.Plan {
	write := files.Write{FS: m.fs, Path: f.Path, Content: files.Text(file.AppendLines("", f.lines...))}
	var steps []state.Step
	if !f.Exists() {
		private := func(mode files.Mode) files.Attrs {
			return files.Attrs{UID: &f.owner.UID, GID: &f.owner.GID, Mode: &mode}
		}
		steps = append(steps, state.Step{Effect: files.MakeDir{FS: m.fs, Path: filepath.Dir(f.Path), Attrs: private(0o700)}})
		write.Attrs = private(0o600)
	}
	last.Effect = write
	return state.Steps(append(steps, last)...)
}

func (m module) planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	keys, label, err := m.keys(ctx, run, a.keyArgs)
	if err != nil {
		return state.Plan{}, err
	}
	f, err := m.read(ctx, a.keyArgs)
	if f == nil || err != nil {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the user '%s' does not exist", a.User))
	}
	var added, updated bool
	for _, wanted := range keys {
		if err := wanted.validate(); err != nil {
			return state.Plan{}, err
		}
		found := false
		for i, line := range f.lines {
			if have, ok := parseKey(line); ok && have.data == wanted.data {
				if found = true; have != wanted {
					f.lines[i], updated = wanted.String(), true
				}
			}
		}
		if !found {
			f.lines, added = append(f.lines, wanted.String()), true
		}
	}
	switch {
	case updated:
		return m.writeSteps(f, state.Step{Would: "Would update the key in " + f.Path, Did: "Updated the key in " + f.Path, Changes: value.DictOf(label, "Updated")}), nil
	case added:
		return m.writeSteps(f, state.Step{Would: "Would add the key to " + f.Path, Did: "Added the key to " + f.Path, Changes: value.DictOf(label, "New")}), nil
	}
	return state.Settled("The key is in %s", f.Path), nil
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a keyArgs) (state.Plan, error) {
	keys, label, err := m.keys(ctx, run, a)
	if err != nil {
		return state.Plan{}, err
	}
	f, err := m.read(ctx, a)
	if err != nil {
		return state.Plan{}, err
	}
	if f == nil {
		return state.Settled("There is no user %s", a.User), nil
	}
	count := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		have, ok := parseKey(line)
		return ok && slices.ContainsFunc(keys, func(k key) bool { return k.data == have.data })
	})
	if len(f.lines) == count {
		return state.Settled("The key is not in %s", f.Path), nil
	}
	return m.writeSteps(f, state.Step{Would: "Would remove the key from " + f.Path, Did: "Removed the key from " + f.Path, Changes: value.DictOf(label, "Removed")}), nil
}
