package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// Salt's exit codes.
const (
	exitCompile = 1
	exitFailed  = 2
	exitPillar  = 5
)

// treeArgs choose the tree and the data that it is rendered with.
type treeArgs struct {
	Test        value.Value `arg:"test" doc:"Change nothing, and report what would change."`
	Queue       value.Value `arg:"queue,keyword" doc:"Wait for a run that is under way, instead of being refused."`
	Saltenv     string      `arg:"saltenv,keyword" doc:"The file server environment."`
	Pillarenv   string      `arg:"pillarenv,keyword" doc:"The only pillar environment to read."`
	Pillar      value.Value `arg:"pillar,keyword" doc:"Data to lay over the pillar."`
	PillarEnc   string      `arg:"pillar_enc,keyword" doc:"The renderer that decrypts that data: gpg."`
	Force       bool        `arg:"force,keyword" doc:"Go on even if the pillar has errors."`
	Concurrent  bool        `arg:"concurrent,keyword" doc:"Run beside another state run."`
	LocalConfig string      `arg:"localconfig,keyword,unsupported"`
	Extra       *value.Dict `arg:",extra"`
}

// session is one call's view of the tree, with its own options and pillar.
type session struct {
	module
	job      *fn.Job
	override *value.Dict
	tree     *compile.Tree
}

// pillarError lists what is wrong with the pillar.
type pillarError []value.Value

func (e pillarError) lines() []string {
	lines := []string{"Pillar failed to render with the following messages:"}
	for _, message := range e {
		lines = append(lines, value.Str(message))
	}
	return lines
}

func (e pillarError) Error() string { return strings.Join(e.lines(), "\n") }

// open starts a session. Its options are the caller's, under settings and the arguments.
func (m module) open(ctx context.Context, caller *fn.Job, a treeArgs, settings *value.Dict) (*session, error) {
	s := &session{module: m, job: caller.Fork()}
	opts := s.job.Opts()
	opts.Update(settings)
	if err := errors.Join(s.checkUnknown(a.Extra.Names()), s.configure(a)); err != nil {
		return nil, err
	}
	var err error
	if s.override, err = pillar.ReadOverride(ctx, s.job, m.Renderer, a.Pillar, a.PillarEnc); err != nil {
		return nil, err
	}
	if err := s.ReloadPillar(ctx, s.job); err != nil {
		return nil, err
	}
	data, err := s.job.Pillar(ctx)
	if mistakes := value.Listed(data.Get(pillar.ErrorsKey)); err != nil || len(mistakes) > 0 && !a.Force {
		return nil, cmp.Or(err, error(pillarError(mistakes)))
	}
	// Only a plain false acts: `test=0` is more likely a slip than a wish.
	if a.Test != nil {
		opts.Set("test", a.Test != false)
	} else if s.job.Grains().Get("test") == true || data.Get("test") == true {
		opts.Set("test", true)
	}
	s.tree, err = compile.NewTree(m.Files, s.render, opts)
	return s, err
}

// checkUnknown warns of arguments that have no effect. Under strict it refuses those that look like slips.
func (s *session) checkUnknown(names []string) error {
	for _, name := range names {
		if err := refuseSlipForTest(name); err != nil {
			return err
		}
		if strings.HasPrefix(name, "__") {
			continue
		}
		slip := diag.Errorf(diag.Argument, diag.Pos{}, "the argument '%s' has no effect", name).Suggest(name, bind.SignatureOf[applyArgs]().Names())
		if slip.Hint != "" && value.Truthy(s.job.Opts().Get("strict")) {
			return slip
		}
		s.job.Log.Warn(slip.Error())
	}
	return nil
}

func (s *session) configure(a treeArgs) error {
	if word, ok := a.Test.(string); ok && word != "" {
		if _, isText := args.Value(word).(string); isText { // it would make a dry run of `state.apply web db`
			return diag.Errorf(diag.Argument, diag.Pos{}, "nothing was run, because test is True or False, and was given '%s'", word).
				WithHint("join several SLS names with commas: web,db")
		}
	}
	opts := s.job.Opts()
	if a.Saltenv != "" {
		if value.Truthy(opts.Get("lock_saltenv")) && a.Saltenv != opts.Text("saltenv") {
			return diag.Errorf(diag.Argument, diag.Pos{}, "lock_saltenv is enabled, saltenv cannot be changed")
		}
		opts.Set("saltenv", a.Saltenv)
	}
	if value.Truthy(opts.Get("pillarenv_from_saltenv")) {
		a.Pillarenv = cmp.Or(a.Pillarenv, a.Saltenv)
	}
	if a.Pillarenv != "" {
		opts.Set("pillarenv", a.Pillarenv)
	}
	return nil
}

// refuseSlipForTest keeps a misspelt request for a dry run from becoming a real one.
func refuseSlipForTest(name string) error {
	if diag.Nearest(name, []string{"test"}) == "" {
		return nil
	}
	return diag.Errorf(diag.Argument, diag.Pos{}, "nothing was run, because '%s' is not an argument", name).WithHint("did you mean 'test'?")
}

// ReloadPillar implements runner.Reloader.
func (s *session) ReloadPillar(ctx context.Context, job *fn.Job) error {
	data, err := s.Data.FreshPillar(ctx, job, s.override)
	if err == nil {
		job.SetPillar(data)
	}
	return err
}

// ReloadGrains implements runner.Reloader.
func (s *session) ReloadGrains(ctx context.Context, job *fn.Job) error {
	grains, err := s.Data.FreshGrains(ctx, job)
	if err == nil {
		job.SetGrains(grains)
	}
	return err
}

func (s *session) render(ctx context.Context, source *diag.Source, saltenv, sls string) (value.Value, error) {
	s.job.Log.Debug("Rendering", "file", source.Name, "saltenv", saltenv)
	return s.Renderer.Data(ctx, s.job, render.Request{Source: source, Saltenv: saltenv, SLS: sls})
}

// saltenv returns the environment for files that are asked for by name, and makes it the option's value.
func (s *session) saltenv() string {
	env := s.job.Opts().Get("saltenv")
	if env == nil {
		env = "base"
		s.job.Opts().Set("saltenv", env)
	}
	return value.Str(env)
}

func (s *session) load(ctx context.Context, mods names) (*compile.High, error) {
	refs := make([]top.Ref, len(mods))
	for i, name := range mods {
		refs[i] = top.Ref{Env: s.saltenv(), Name: name}
	}
	return s.tree.Load(ctx, refs)
}

// matches returns what the top files and master_tops give this minion.
func (s *session) matches(ctx context.Context) ([]top.Ref, error) {
	data, err := s.job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	opts := s.job.Opts()
	refs, topErr := s.tree.Top(ctx, target.Minion{ID: opts.Text("id"), Grains: s.job.Grains(), Pillar: data})
	tops, err := s.Data.ExternalTops(ctx, s.job)
	var external []top.Ref
	for env, list := range tops.All() {
		for _, name := range value.Listed(list) {
			external = append(external, top.Ref{Env: value.Str(env), Name: value.Str(name)})
		}
	}
	if value.Truthy(opts.Get("master_tops_first")) {
		refs, external = external, refs
	}
	return top.Grouped(top.Unique(slices.Concat(refs, external))), errors.Join(topErr, err)
}

// sync copies the tree's plug-ins, and reports whether that gave the session new grains and pillar.
func (s *session) sync(ctx context.Context, envs, kinds []string) (refreshed bool, err error) {
	changed, err := s.Data.Sync(ctx, envs, kinds, nil, nil)
	if err != nil || len(changed["grains"]) == 0 {
		return false, err
	}
	if err := s.ReloadGrains(ctx, s.job); err != nil {
		return false, err
	}
	return true, s.ReloadPillar(ctx, s.job)
}

// syncedMatches is matches for a highstate, which first brings the plug-ins of its environments up to date.
func (s *session) syncedMatches(ctx context.Context) ([]top.Ref, error) {
	refs, err := s.matches(ctx)
	if err != nil || len(refs) == 0 || !value.Truthy(s.job.Opts().Get("autoload_dynamic_modules")) {
		return refs, err
	}
	var envs []string
	for _, ref := range refs {
		envs = append(envs, ref.Env)
	}
	if refreshed, err := s.sync(ctx, slices.Compact(envs), []string{"all"}); err != nil || !refreshed {
		return refs, err
	}
	return s.matches(ctx)
}

func (s *session) resolve(high *compile.High) error {
	var disabled []string
	for _, kind := range value.Listed(s.job.Opts().Get("disabled_requisites")) {
		disabled = append(disabled, value.Str(kind))
	}
	return high.Resolve(disabled)
}

// refuse gives mistakes in the tree or the pillar as Salt does: a list, and an exit code.
func (m module) refuse(job *fn.Job, err error) (value.Value, error) {
	if mistakes, ok := errors.AsType[pillarError](err); ok {
		job.SetRetcode(exitPillar)
		return m.Secrets.Value(value.Strings(mistakes.lines())), nil
	}
	job.SetRetcode(exitCompile)
	messages := value.NewList()
	for _, each := range diag.Split(err) {
		messages.Append(m.Secrets.Text(each.Error()))
	}
	return messages, nil
}

// names is a list, or text with commas between the names.
type names []string

func (n *names) UnmarshalValue(v value.Value) error {
	if _, isMapping := v.(*value.Dict); isMapping {
		return errors.New("must be names with commas between them, not a mapping")
	}
	for _, name := range target.IDs(v) {
		*n = append(*n, strings.TrimSpace(name))
	}
	return nil
}
