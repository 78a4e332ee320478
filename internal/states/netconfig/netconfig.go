// Package netconfig holds the states for the configuration of a napalm proxy's device.
package netconfig

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/net"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	device     *napalm.Device
	sources    *source.Fetcher
	fileStates func() []*state.Function
}

// New returns the module's states.
func New(d *napalm.Device, sources *source.Fetcher, fileStates func() []*state.Function) []*state.Function {
	m, doc := module{d, sources, fileStates}, fn.StateDocs("netconfig")
	return []*state.Function{
		state.Declare("managed", m.planManaged, doc("Have a template's lines in the configuration.", "ntp", "managed", "template_name: salt://ntp.jinja")),
		state.Declare("saved", m.planSaved, doc("Keep the configuration in a file on the proxy's host.", "/var/backups/r1.cfg", "saved", "makedirs: true")),
		state.Declare("commit_confirmed", m.planCallOff(d.Confirm, "confirm", "confirmed"), doc("Keep a commit that would be reverted.", "'20260102030405060708'", "commit_confirmed")),
		state.Declare("commit_cancelled", m.planCallOff(d.Cancel, "cancel", "cancelled"), doc("Call off a timed commit.", "'20260102030405060708'", "commit_cancelled")),
	}
}

type managedArgs struct {
	Name string `arg:"name,required" doc:"Only names the state."`
	net.Template
	net.Loading
	// Salt takes these, and uses them for nothing.
	User  value.Value `arg:"template_user" doc:"Not needed."`
	Group value.Value `arg:"template_group" doc:"Not needed."`
	Mode  value.Value `arg:"template_mode" doc:"Not needed."`
}

// overrule lets the options and the pillar outrank arguments, as in Salt: state.apply pillar='{revert_in: 5}'.
func (a *managedArgs) overrule(ctx context.Context, job *fn.Job) error {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return err
	}
	both := pillar.Clone()
	both.Update(job.Opts())
	var over net.Loading
	if err := bind.Decode(both, &over); err != nil {
		return err
	}
	replaceIf(both.Has("debug"), &a.Debug, over.Debug)
	replaceIf(both.Has("commit"), &a.Commit, over.Commit)
	replaceIf(both.Has("replace"), &a.Replace, over.Replace)
	replaceIf(both.Has("commit_in"), &a.CommitIn, over.CommitIn)
	replaceIf(both.Has("commit_at"), &a.CommitAt, over.CommitAt)
	replaceIf(both.Has("revert_in"), &a.RevertIn, over.RevertIn)
	replaceIf(both.Has("revert_at"), &a.RevertAt, over.RevertAt)
	return nil
}

func replaceIf[T any](given bool, field *T, v T) {
	if given {
		*field = v
	}
}

func (m module) planManaged(ctx context.Context, run *state.Run, a managedArgs) (state.Plan, error) {
	if err := errors.Join(a.RefuseSlips(), a.overrule(ctx, run.Job), a.Check()); err != nil {
		return state.Plan{}, err
	}
	text, err := a.Render(ctx, run.Job, m.sources, run.Saltenv)
	if err != nil {
		return state.Plan{}, err
	}
	trial := a.Loading
	trial.Test = true
	foreseen := trial.Load(ctx, run.Job, m.device, text)
	switch {
	case !value.Truthy(foreseen.Get("result")):
		return state.Plan{}, state.Verdict(inFull(foreseen))
	case foreseen.Text("diff") == "":
		foreseen.Set("comment", "Already configured.")
		return state.Settled("%s", inFull(foreseen)), nil
	case a.Test: // the state's own argument
		return state.Settled("%s", inFull(foreseen)), nil
	}
	return state.Steps(state.Opaque(inFull(foreseen), &value.Dict{}, func(ctx context.Context) (state.Outcome, error) {
		return outcome(a.Load(ctx, run.Job, m.device, text))
	})), nil
}

// inFull is a load's comment, with its diff and its text.
func inFull(loaded *value.Dict) string {
	comment := loaded.Text("comment")
	if diff := loaded.Text("diff"); diff != "" {
		comment += "\n\nConfiguration diff:\n\n" + diff
	}
	if text := loaded.Text("loaded_config"); text != "" {
		comment += "\n\nLoaded config:\n\n" + text
	}
	return comment
}

// outcome reports what a failure left behind too.
func outcome(loaded *value.Dict) (state.Outcome, error) {
	changes := &value.Dict{}
	for _, key := range []string{"diff", "commit_id", "loaded_config"} {
		if loaded.Text("diff") != "" && loaded.Text(key) != "" {
			changes.Set(key, loaded.Get(key))
		}
	}
	switch {
	case !value.Truthy(loaded.Get("result")):
		return state.Outcome{Changes: changes}, state.Verdict(inFull(loaded))
	case changes.Len() == 0:
		return state.Outcome{Changes: changes, Comment: inFull(loaded)}, nil
	}
	return state.Outcome{Changes: changes, Comment: "Configuration changed!\n" + loaded.Text("comment")}, nil
}

type savedArgs struct {
	Name     string      `arg:"name,required" doc:"The file."`
	Source   string      `arg:"source" default:"running" doc:"running or startup."`
	CheckCmd value.Value `arg:"check_cmd" doc:"As for file.managed."`
	Others   *value.Dict `arg:",extra" doc:"Other arguments of file.managed."`
}

func (m module) planSaved(ctx context.Context, run *state.Run, a savedArgs) (state.Plan, error) {
	if err := device.OneOf("source", a.Source, "running", "startup"); err != nil {
		return state.Plan{}, err
	}
	configs, err := m.device.Get(ctx, "config", value.DictOf("retrieve", a.Source))
	if err != nil {
		return state.Plan{}, err
	}
	a.Others.Update(value.DictOf("name", a.Name, "contents", configs.(*value.Dict).Get(a.Source), "check_cmd", a.CheckCmd))
	states := m.fileStates()
	managed := states[slices.IndexFunc(states, func(f *state.Function) bool { return f.Name == "managed" })]
	return managed.Plan(ctx, run, bind.Args{Keywords: a.Others, Pos: run.Pos})
}

type commitArgs struct {
	ID string `arg:"name,required" doc:"The commit_id that the load returned."`
}

func (m module) planCallOff(act func(context.Context, string) error, verb, done string) state.Planner[commitArgs] {
	return func(_ context.Context, _ *state.Run, a commitArgs) (state.Plan, error) {
		if err := m.device.Awaits(a.ID); err != nil {
			return state.Plan{}, err
		}
		changes := value.DictOf(a.ID, done)
		return state.Steps(state.Opaque("It would "+verb+" commit #"+a.ID, changes, func(ctx context.Context) (state.Outcome, error) {
			if err := act(ctx, a.ID); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: changes, Comment: "Commit #" + a.ID + " " + done + "."}, nil
		})), nil
	}
}
