// Package git is the execution module that runs the git program. It also holds
// the client that the git states use.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(h Host) []*fn.Function {
	doc := fn.Docs("git")
	return []*fn.Function{
		fn.Acting("version", h.version, doc("Return git's version.", "version")),
		fn.Acting("current_branch", h.currentBranch, doc("Name the branch that is checked out, or HEAD.", "current_branch /srv/shop")),
		fn.Acting("revision", h.revision, doc("Return the id that a revision names.", "revision /srv/shop short=True")),
		fn.Acting("describe", h.describe, doc("Name a revision by the nearest tag.", "describe /srv/shop")),
		fn.Acting("ls_remote", h.lsRemote, doc("Return a remote's references.", "ls_remote remote=https://git.example.com/shop.git")),
		fn.Acting("clone", h.clone, doc("Clone a repository.", "clone /srv/shop https://git.example.com/shop.git")),
		fn.Acting("checkout", h.checkout, doc("Check out a revision.", "checkout /srv/shop v1.2")),
		fn.Acting("pull", h.verb("pull"), doc("Run git pull.", "pull /srv/shop opts=--ff-only")),
		fn.Acting("reset", h.verb("reset"), doc("Run git reset.", "reset /srv/shop opts='--hard origin/main'")),
		fn.Acting("config_get", h.configGet, doc("Return a configuration key's value, or None.", "config_get user.email cwd=/srv/shop")),
		fn.Acting("config_set", h.configSet, doc("Set a configuration key, and return its values.", "config_set user.email ops@example.com global=True")),
	}
}

// words is an argument that holds options for git: a command line, or a list.
type words []string

// UnmarshalValue implements bind.Unmarshaler.
func (w *words) UnmarshalValue(v value.Value) (err error) {
	if line, ok := v.(string); ok {
		*w, err = proc.Split(line)
		return err
	}
	for _, item := range value.Listed(v) {
		*w = append(*w, value.Str(item))
	}
	return nil
}

type cwdArg struct {
	Cwd string `arg:"cwd,required" doc:"Absolute path of the repository."`
}

type callArgs struct {
	UserArgs
	IgnoreRetcode bool `arg:"ignore_retcode" doc:"Makes no difference: a failure is returned, and not logged."`
}

type optionArgs struct {
	Opts    words `arg:"opts" doc:"Options for the git command."`
	GitOpts words `arg:"git_opts" doc:"Options for git itself."`
}

func (h Host) run(ctx context.Context, dir string, a callArgs, args ...string) (string, error) {
	c, err := h.Client(ctx, dir, a.UserArgs)
	if err != nil {
		return "", err
	}
	return c.Run(ctx, args...)
}

type versionArgs struct {
	VersionInfo bool `arg:"versioninfo,unsupported" doc:"Return a list of numbers."`
}

func (h Host) version(ctx context.Context, _ *fn.Job, _ versionArgs) (string, error) {
	output, err := h.run(ctx, "/", callArgs{}, "version")
	return strings.TrimPrefix(output, "git version "), err
}

type repoArgs struct {
	cwdArg
	callArgs
}

func (h Host) currentBranch(ctx context.Context, _ *fn.Job, a repoArgs) (string, error) {
	return h.run(ctx, a.Cwd, a.callArgs, "rev-parse", "--abbrev-ref", "HEAD")
}

type revArgs struct {
	cwdArg
	Rev string `arg:"rev" default:"HEAD" doc:"The revision."`
}

type revisionArgs struct {
	revArgs
	Short bool `arg:"short" doc:"Abbreviate the id."`
	callArgs
}

func (h Host) revision(ctx context.Context, _ *fn.Job, a revisionArgs) (string, error) {
	if err := NoOptions(a.Rev); err != nil {
		return "", err
	}
	form := "--verify"
	if a.Short {
		form = "--short"
	}
	return h.run(ctx, a.Cwd, a.callArgs, "rev-parse", form, a.Rev)
}

type describeArgs struct {
	revArgs
	callArgs
}

func (h Host) describe(ctx context.Context, _ *fn.Job, a describeArgs) (string, error) {
	return h.run(ctx, a.Cwd, a.callArgs, "describe", "--always", "--", a.Rev)
}

type checkoutArgs struct {
	cwdArg
	Rev   string `arg:"rev" doc:"The revision; needless if opts makes a branch."`
	Force bool   `arg:"force" doc:"Discard local changes."`
	optionArgs
	callArgs
}

func (h Host) checkout(ctx context.Context, _ *fn.Job, a checkoutArgs) (string, error) {
	if err := NoOptions(a.Rev); err != nil {
		return "", err
	}
	if a.Force {
		a.Opts = append(a.Opts, "--force")
	}
	return h.run(ctx, a.Cwd, a.callArgs, slices.Concat(a.GitOpts, words{"checkout"}, a.Opts, strings.Fields(a.Rev))...)
}

type dialArgs struct {
	optionArgs
	callArgs
	AuthArgs
	Saltenv string `arg:"saltenv" default:"base" doc:"Environment of an identity on the file server."`
}

func (h Host) dial(ctx context.Context, job *fn.Job, dir, remote string, a dialArgs, verb string, operands ...string) (string, error) {
	c, err := h.Client(ctx, dir, a.UserArgs)
	if err == nil {
		err = h.SignIn(ctx, job, &c, a.Saltenv, remote, a.AuthArgs)
	}
	if err != nil {
		return "", err
	}
	return c.Dial(ctx, slices.Concat(a.GitOpts, words{verb}, a.Opts, operands)...)
}

type verbArgs struct {
	cwdArg
	dialArgs
}

func (h Host) verb(name string) fn.Body[verbArgs, string] {
	return func(ctx context.Context, job *fn.Job, a verbArgs) (string, error) {
		return h.dial(ctx, job, a.Cwd, "", a.dialArgs, name)
	}
}

type lsRemoteArgs struct {
	Cwd    string   `arg:"cwd" default:"/" doc:"The repository, if remote is a name."`
	Remote string   `arg:"remote" default:"origin" doc:"A remote's name or URL."`
	Ref    []string `arg:"ref" doc:"A pattern for the references."`
	dialArgs
}

func (h Host) lsRemote(ctx context.Context, job *fn.Job, a lsRemoteArgs) (*value.Dict, error) {
	listing, err := h.dial(ctx, job, a.Cwd, a.Remote, a.dialArgs, "ls-remote", append([]string{"--", a.Remote}, a.Ref...)...)
	refs, found := ParseRefs(listing), value.NewDict(0)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		found.Set(name, refs[name])
	}
	return found, err
}

type cloneArgs struct {
	Cwd  string `arg:"cwd,required" doc:"Absolute path of the clone, or with name, of the directory that is to hold it."`
	URL  string `arg:"url,required" doc:"The repository."`
	Name string `arg:"name" doc:"The clone's name inside cwd."`
	dialArgs
}

func (h Host) clone(ctx context.Context, job *fn.Job, a cloneArgs) (bool, error) {
	if !filepath.IsAbs(a.Cwd) {
		return false, fmt.Errorf("'%s' is not an absolute path", a.Cwd)
	}
	_, err := h.dial(ctx, job, "/", a.URL, a.dialArgs, "clone", "--", a.URL, filepath.Join(a.Cwd, a.Name))
	return true, err
}

type configGetArgs struct {
	Key string `arg:"key,required" doc:"The key."`
	Cwd string `arg:"cwd" doc:"The repository."`
	callArgs
	Scope
	All bool `arg:"all,keyword" doc:"Return a list of all its values."`
}

func (h Host) configGet(ctx context.Context, _ *fn.Job, a configGetArgs) (value.Value, error) {
	config, err := h.Configuration(ctx, a.Cwd, a.Scope, a.UserArgs)
	if err != nil {
		return nil, err
	}
	switch values, err := config.Values(ctx, a.Key); {
	case values == nil:
		return nil, err
	case a.All:
		return value.Strings(values), nil
	default:
		return values[len(values)-1], nil
	}
}

// Setting holds the arguments that give a configuration key's values.
type Setting struct {
	Value    *string     `arg:"value" doc:"The one value."`
	Multivar value.Value `arg:"multivar" doc:"Several values: a list, or text with commas between them."`
}

// Values returns the values, of which there is at least one.
func (s Setting) Values() (values []string, _ error) {
	if text, isText := s.Multivar.(string); isText {
		values = strings.Split(text, ",")
	} else {
		for _, item := range value.Listed(s.Multivar) {
			values = append(values, value.Str(item))
		}
	}
	switch {
	case (s.Value == nil) == (values == nil):
		return nil, errors.New("give one of value and multivar")
	case s.Value != nil:
		return []string{*s.Value}, nil
	}
	return values, nil
}

type configSetArgs struct {
	Key string `arg:"key,required" doc:"The key."`
	Setting
	Cwd string `arg:"cwd" doc:"The repository."`
	callArgs
	Scope
	Add bool `arg:"add,keyword" doc:"Keep the values that the key has."`
}

func (h Host) configSet(ctx context.Context, _ *fn.Job, a configSetArgs) ([]string, error) {
	values, valuesErr := a.Values()
	config, err := h.Configuration(ctx, a.Cwd, a.Scope, a.UserArgs)
	if err = cmp.Or(valuesErr, err); err == nil && a.Add {
		var held []string
		held, err = config.Values(ctx, a.Key)
		values = append(held, values...)
	}
	if err != nil {
		return nil, err
	}
	return values, config.Set(ctx, a.Key, values)
}
