// Package sshauth holds the ssh_auth states, which manage the keys that may log in as a user.
package sshauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/ssh"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	host    *machine.View
	sources *source.Fetcher
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB, sources *source.Fetcher) []*state.Function {
	m := module{&machine.View{FS: view, Accounts: db}, sources}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Let a key log in as a user.", Example: "ci-key:\n  ssh_auth.present:\n    - user: deploy\n    - source: salt://keys/ci.pub"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Stop a key from logging in as a user.", Example: "old-key:\n  ssh_auth.absent:\n    - user: deploy\n    - source: salt://keys/old.pub"}),
		state.Declare("manage", m.planManage, fn.Doc{Summary: "Let these keys, and no others, log in as a user.", Example: "deploy-keys:\n  ssh_auth.manage:\n    - user: deploy\n    - ssh_keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ci]"}),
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
func (m module) keys(ctx context.Context, run *state.Run, a keyArgs) (keys []ssh.Key, label string, err error) {
	options := strings.Join(a.Options, ",")
	if a.Source == "" {
		k, err := ssh.NewKey(a.Name, a.Enc, a.Comment, a.Options)
		return []ssh.Key{k}, k.Data, err
	}
	text, err := m.sources.Read(ctx, run.Job, source.Ref{URL: a.Source, Saltenv: run.Saltenv, SkipVerify: true})
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		err = state.Missing("%v", err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if k, ok := ssh.ParseKey(line); ok {
			k.Options = cmp.Or(k.Options, options)
			keys = append(keys, k)
		}
	}
	if err == nil && keys == nil {
		err = fmt.Errorf("%s holds no public key in OpenSSH's format", a.Source)
	}
	return keys, a.Name, err
}

func (m module) planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	keys, label, err := m.keys(ctx, run, a.keyArgs)
	if err != nil {
		return state.Plan{}, err
	}
	f, err := ssh.ReadAuthorizedKeys(ctx, m.host, a.User, a.Config)
	if f == nil || err != nil {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the user '%s' does not exist", a.User))
	}
	added, updated, err := f.Set(keys...)
	switch {
	case err != nil:
		return state.Plan{}, err
	case updated:
		return state.Steps(state.Step{Effect: f.Save(), Would: "Would update the key in " + f.Path, Did: "Updated the key in " + f.Path, Changes: value.DictOf(label, "Updated")}), nil
	case added:
		return state.Steps(state.Step{Effect: f.Save(), Would: "Would add the key to " + f.Path, Did: "Added the key to " + f.Path, Changes: value.DictOf(label, "New")}), nil
	}
	return state.Settled("The key is in %s", f.Path), nil
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a keyArgs) (state.Plan, error) {
	keys, label, err := m.keys(ctx, run, a)
	if err != nil {
		return state.Plan{}, err
	}
	f, err := ssh.ReadAuthorizedKeys(ctx, m.host, a.User, a.Config)
	if err != nil {
		return state.Plan{}, err
	}
	if f == nil {
		return state.Settled("There is no user %s", a.User), nil
	}
	if !f.Remove(keys...) {
		return state.Settled("The key is not in %s", f.Path), nil
	}
	return state.Steps(state.Step{Effect: f.Save(), Would: "Would remove the key from " + f.Path, Did: "Removed the key from " + f.Path, Changes: value.DictOf(label, "Removed")}), nil
}

type manageArgs struct {
	presentArgs
	Keys []string `arg:"ssh_keys,required,keyword" doc:"Each key's base64 text or whole line; name is only a label."`
}

// all returns the keys in ssh_keys and in source.
func (m module) all(ctx context.Context, run *state.Run, a manageArgs) (keys []ssh.Key, err error) {
	if a.Source != "" {
		keys, _, err = m.keys(ctx, run, a.keyArgs)
	}
	for _, text := range a.Keys {
		key, keyErr := ssh.NewKey(text, a.Enc, a.Comment, a.Options)
		keys, err = append(keys, key), cmp.Or(err, keyErr)
	}
	return keys, err
}

func (m module) planManage(ctx context.Context, run *state.Run, a manageArgs) (state.Plan, error) {
	keys, keysErr := m.all(ctx, run, a)
	f, err := ssh.ReadAuthorizedKeys(ctx, m.host, a.User, a.Config)
	if err = cmp.Or(keysErr, err); f == nil || err != nil {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the user '%s' does not exist", a.User))
	}
	changes, preview := &value.Dict{}, &value.Dict{} // as in Salt, a dry run reports only the keys that come
	for _, line := range slices.Clone(f.Lines) {
		if held, ok := ssh.ParseKey(line); ok && !slices.ContainsFunc(keys, func(k ssh.Key) bool { return k.Data == held.Data }) && f.Remove(held) {
			changes.Set(held.Data, "Key removed")
		}
	}
	for _, key := range keys {
		switch added, updated, err := f.Set(key); {
		case err != nil:
			return state.Plan{}, err
		case updated:
			preview.Set(key.Data, "Updated")
		case added:
			preview.Set(key.Data, "New")
		}
	}
	changes.Update(preview)
	if len(f.Save()) == 0 {
		return state.Settled("%s holds just these keys", f.Path), nil
	}
	return state.Steps(state.Step{Effect: f.Save(), Would: "Would change the keys in " + f.Path, Did: "Changed the keys in " + f.Path, Changes: changes, Preview: preview}), nil
}
