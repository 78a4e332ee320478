package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// runArgs are those of every function that runs states.
type runArgs struct {
	treeArgs
	Exclude     value.Value `arg:"exclude" doc:"SLS names to leave out, or a list of {sls: glob} and {id: name}."`
	Strict      *bool       `arg:"strict,keyword" doc:"Refuse the run over a misspelt argument, instead of warning."`
	Mock        bool        `arg:"mock,keyword" doc:"Walk the states in order without calling them."`
	Terse       bool        `arg:"terse,keyword" doc:"Leave out the states that succeeded without changes."`
	Cache       bool        `arg:"cache,keyword,unsupported"`
	SyncMods    value.Value `arg:"sync_mods,keyword" doc:"Kinds of the tree's own Python to copy first, or all."`
	StateEvents *bool       `arg:"state_events,keyword" doc:"Fire an event on the master as each state ends."`

	settings *value.Dict // options for this run alone
	onlyID   string
	// rehearse, when set, comes before the run, and can call it off with an error.
	rehearse func(*session, runner.Runner, []*compile.Chunk) error
}

// errNoStates is a highstate that has nothing for this minion.
var errNoStates = errors.New("No Top file or master_tops data matches found.") //nolint:revive,staticcheck // scripts search for these words

// run runs the states that load gives.
func (m module) run(ctx context.Context, job *fn.Job, a runArgs, load func(*session) (*compile.High, error)) (value.Value, error) {
	release, err := takeTurn(ctx, job, a.treeArgs)
	if err != nil {
		return m.refuse(job, err)
	}
	defer release()
	if a.Strict != nil {
		a.settings = a.settings.Clone()
		a.settings.Set("strict", *a.Strict)
	}
	s, err := m.open(ctx, job, a.treeArgs, a.settings)
	if _, ofPillar := errors.AsType[pillarError](err); ofPillar {
		return m.refuse(job, err)
	} else if err != nil {
		return nil, err
	}
	results, err := s.execute(ctx, a, load)
	if errors.Is(err, errNoStates) {
		job.SetRetcode(exitFailed)
		return noStates(s), nil
	} else if err != nil {
		return m.refuse(job, err)
	}
	if job.SetRetcode(0); !results.OK() || len(results) == 0 {
		job.SetRetcode(exitFailed)
	}
	if a.Terse || job.Opts().Get("state_data") == "terse" {
		results = slices.DeleteFunc(results, func(r *runner.Result) bool { return r.Status == runner.Succeeded && r.Changes.Len() == 0 })
	}
	return results.Value(m.Secrets), nil
}

func (s *session) execute(ctx context.Context, a runArgs, load func(*session) (*compile.High, error)) (runner.Results, error) {
	if a.SyncMods == true {
		a.SyncMods = "all"
	}
	if value.Truthy(a.SyncMods) {
		env := cmp.Or(s.job.Opts().Text("saltenv"), "base")
		if _, err := s.sync(ctx, []string{env}, target.IDs(a.SyncMods)); err != nil {
			return nil, err
		}
	}
	defer s.learnPlaintexts()
	high, err := load(s)
	s.learnPlaintexts()
	if err != nil {
		return nil, err
	}
	if text, ok := a.Exclude.(string); ok {
		a.Exclude = value.Strings(strings.Split(text, ","))
	}
	high.Exclude(value.Listed(a.Exclude)...)
	if err := s.resolve(high); err != nil {
		return nil, err
	}
	chunks := high.Chunks()
	if a.onlyID != "" && !slices.ContainsFunc(chunks, func(c *compile.Chunk) bool { return c.ID == a.onlyID }) {
		return nil, fmt.Errorf("No matches for ID '%s' found in those SLS files", a.onlyID) //nolint:staticcheck // scripts search for these words
	}
	opts := s.job.Opts()
	dry := value.Truthy(opts.Get("test")) && a.rehearse == nil // a rehearsal may go on to a real run
	if err := s.Judge(ctx, policy.Hearing{Minion: opts.Text("id"), Grains: s.job.Grains(), Test: dry, Chunks: chunks}); err != nil {
		return nil, err
	}
	allEvents := value.Truthy(s.job.Opts().Get("state_events"))
	if a.StateEvents != nil {
		allEvents = *a.StateEvents
	}
	steward := newSteward(ctx, s.job, allEvents)
	defer steward.close()
	r := runner.Runner{Job: s.job, Observer: steward.observer(), States: s.States, Host: s.Host, Reloader: s, Secrets: s.Secrets, Mock: a.Mock, OnlyID: a.onlyID}
	if a.rehearse != nil {
		if err := a.rehearse(s, r, high.Chunks()); err != nil { // chunks of its own, as a run changes them
			return nil, err
		}
	}
	return r.Run(ctx, chunks)
}

// learnPlaintexts has what gpg decrypted on this host masked; the pillar brings its own secrets.
func (s *session) learnPlaintexts() {
	for _, text := range s.Renderer.Plaintexts() {
		s.Secrets.Add(text)
	}
}

func noStates(s *session) value.Value {
	opts := s.job.Opts()
	comment := fmt.Sprintf("%s\nhint: give '%s' some states in %s, or name SLS files to apply", errNoStates, opts.Text("id"), opts.Text("state_top"))
	return value.DictOf("no_|-states_|-states_|-None",
		value.DictOf("result", false, "comment", comment, "name", "No States", "changes", &value.Dict{}, "__run_num__", 0))
}

type applyArgs struct {
	Mods names `arg:"mods" doc:"SLS names; without any, the highstate."`
	highstateArgs
}

func (m module) apply(ctx context.Context, job *fn.Job, a applyArgs) (value.Value, error) {
	if len(a.Mods) == 0 {
		return m.highstate(ctx, job, a.highstateArgs)
	}
	if len(a.Whitelist) > 0 {
		job.Log.Warn("whitelist has no effect when SLS files are named")
	}
	return m.sls(ctx, job, slsArgs{a.Mods, a.runArgs})
}

func (m module) dryApply(ctx context.Context, job *fn.Job, a applyArgs) (value.Value, error) {
	a.Test = true
	return m.apply(ctx, job, a)
}

type highstateArgs struct {
	runArgs
	Whitelist names `arg:"whitelist,keyword" doc:"Of the top file's SLS names, apply only these."`
}

func (m module) highstate(ctx context.Context, job *fn.Job, a highstateArgs) (value.Value, error) {
	if err := refuseDisabled(job, names{"highstate"}); err != nil {
		return value.DictOf("name", "state.highstate", "result", false, "comment", err.Error()), nil
	}
	return m.run(ctx, job, a.runArgs, func(s *session) (*compile.High, error) {
		refs, err := s.syncedMatches(ctx)
		if err != nil {
			return nil, err
		}
		if len(a.Whitelist) > 0 {
			refs = slices.DeleteFunc(refs, func(ref top.Ref) bool { return !slices.Contains(a.Whitelist, ref.Name) })
		}
		high, err := s.tree.Load(ctx, refs)
		if err == nil && high.Empty() {
			err = errNoStates
		}
		return high, err
	})
}

type topArgs struct {
	File string `arg:"topfn,required" doc:"The top file's path on the file server."`
	highstateArgs
}

func (m module) top(ctx context.Context, job *fn.Job, a topArgs) (value.Value, error) {
	a.settings = value.DictOf("state_top", a.File)
	return m.highstate(ctx, job, a.highstateArgs)
}

type slsArgs struct {
	Mods names `arg:"mods,required" doc:"SLS names, or globs of them."`
	runArgs
}

func (m module) sls(ctx context.Context, job *fn.Job, a slsArgs) (value.Value, error) {
	if err := refuseDisabled(job, a.Mods); err != nil {
		return m.refuse(job, err)
	}
	return m.run(ctx, job, a.runArgs, func(s *session) (*compile.High, error) { return s.load(ctx, a.Mods) })
}

type slsIDArgs struct {
	ID string `arg:"id_,required" doc:"The ID to apply."`
	slsArgs
}

func (m module) slsID(ctx context.Context, job *fn.Job, a slsIDArgs) (value.Value, error) {
	a.onlyID = a.ID
	return m.sls(ctx, job, a.slsArgs)
}

type highArgs struct {
	Data *value.Dict `arg:"data,required" doc:"The data."`
	runArgs
}

func (m module) high(ctx context.Context, job *fn.Job, a highArgs) (value.Value, error) {
	return m.run(ctx, job, a.runArgs, func(s *session) (*compile.High, error) {
		return s.tree.LoadData(ctx, a.Data.Copy(), s.saltenv(), diag.Pos{})
	})
}

// singleArgs declares none of the arguments, such as force and exclude, that states have too.
type singleArgs struct {
	Function   string      `arg:"fun,required" doc:"The state function, such as pkg.installed."`
	Name       string      `arg:"name,required" doc:"The state's name."`
	Test       value.Value `arg:"test" doc:"Change nothing, and report what would change."`
	Queue      value.Value `arg:"queue" doc:"Wait for a run that is under way, instead of being refused."`
	Saltenv    string      `arg:"saltenv,keyword" doc:"The file server environment."`
	Pillarenv  string      `arg:"pillarenv,keyword" doc:"The only pillar environment to read."`
	Pillar     value.Value `arg:"pillar,keyword" doc:"Data to lay over the pillar."`
	PillarEnc  string      `arg:"pillar_enc,keyword" doc:"The renderer that decrypts that data: gpg."`
	Concurrent bool        `arg:"concurrent,keyword" doc:"Run beside another state run."`
	Mock       bool        `arg:"mock,keyword" doc:"Do not call the state."`
	Arguments  *value.Dict `arg:",extra"`
}

func (m module) single(ctx context.Context, job *fn.Job, a singleArgs) (value.Value, error) {
	f, err := m.States.Lookup(a.Function)
	if err != nil {
		return m.refuse(job, err)
	}
	for _, name := range a.Arguments.Names() {
		if !f.Signature().Has(name) {
			if err := refuseSlipForTest(name); err != nil {
				return nil, err
			}
		}
	}
	tree := treeArgs{
		Test: a.Test, Queue: a.Queue, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv,
		Pillar: a.Pillar, PillarEnc: a.PillarEnc, Concurrent: a.Concurrent, Force: true, // one state may be the cure for a broken pillar
	}
	return m.high(ctx, job, highArgs{oneState(a.Name, a.Function, a.Arguments), runArgs{treeArgs: tree, Mock: a.Mock}})
}

func oneState(id, function string, arguments *value.Dict) *value.Dict {
	return value.DictOf(id, value.DictOf(function, value.NewList(arguments)))
}

func (m module) low(ctx context.Context, job *fn.Job, a highArgs) (value.Value, error) {
	arguments := a.Data.Clone()
	if arguments.Text("state") == "" || arguments.Text("fun") == "" || arguments.Text("name") == "" {
		return m.refuse(job, errors.New("low data needs the keys state, fun and name"))
	}
	id, given := arguments.Delete("__id__")
	if !given {
		id = arguments.Get("name")
	}
	a.Data = oneState(value.Str(id), arguments.Text("state")+"."+arguments.Text("fun"), arguments)
	results, err := m.high(ctx, job, a)
	if only, ok := value.Sole(results); ok {
		results = only.Value
	}
	return results, err
}

type templateArgs struct {
	Template string `arg:"tem,required" doc:"The file, or the text."`
	runArgs
}

func (m module) template(ctx context.Context, job *fn.Job, a templateArgs) (value.Value, error) {
	name := strings.TrimSuffix(a.Template, ".sls") + ".sls"
	data, err := os.ReadFile(name)
	if err != nil {
		return m.refuse(job, err)
	}
	return m.runText(ctx, job, a.runArgs, name, data)
}

func (m module) templateText(ctx context.Context, job *fn.Job, a templateArgs) (value.Value, error) {
	return m.runText(ctx, job, a.runArgs, "<template>", []byte(a.Template))
}

func (m module) runText(ctx context.Context, job *fn.Job, a runArgs, name string, text []byte) (value.Value, error) {
	return m.run(ctx, job, a, func(s *session) (*compile.High, error) {
		source, err := diag.NewSource(name, text)
		if err != nil {
			return nil, err
		}
		data, err := s.render(ctx, source, s.saltenv(), "")
		if err != nil {
			return nil, err
		}
		return s.tree.LoadData(ctx, data, s.saltenv(), diag.Pos{Source: source})
	})
}
