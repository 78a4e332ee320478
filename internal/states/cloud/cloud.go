// Package cloud holds the states that create and destroy machines, through the program brine-cloud.
package cloud

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/cloud/program"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's states.
func New() []*state.Function {
	doc := fn.StateDocs("cloud")
	return []*state.Function{
		state.Declare("present", planPresent, doc("Create a machine that does not exist.", "web1", "present", "cloud_provider: my-ec2", "image: ami-12345678", "size: t3.micro")),
		state.Declare("profile", planProfile, doc("Create a machine that does not exist, from a profile.", "web1", "profile", "profile: small")),
		state.Declare("absent", planAbsent, doc("Destroy a machine, and remove its key.", "web1", "absent")),
	}
}

// An order is about one machine.
type order struct {
	dir  string
	data *value.Dict
}

// newOrder lays the pillar's `cloud`, and then opts, over the file `cloud`.
func newOrder(ctx context.Context, run *state.Run, name string, opts *value.Dict, more ...value.Value) (order, error) {
	pillar, err := run.Job.Pillar(ctx)
	config := &value.Dict{}
	for _, section := range []string{"providers", "profiles"} {
		config.Set(section, pillar.Dict("cloud").Dict(section).Copy())
	}
	config.Merge(opts.Copy(), false)
	return order{run.Job.Opts().Text("config_dir"), value.DictOf(append(more, "names", name, "config", config)...)}, err
}

func (o order) ask(ctx context.Context, do string) (*value.Dict, error) {
	data := o.data.Clone()
	data.Set("do", do)
	result, err := program.Ask(ctx, o.dir, data)
	if errors.Is(err, program.ErrMissing) {
		return nil, state.Missing("%v", err)
	}
	return result, err
}

func (o order) step(do, would, did string, preview *value.Dict) state.Plan {
	return state.Steps(state.Opaque(would, preview, func(ctx context.Context) (state.Outcome, error) {
		result, err := o.ask(ctx, do)
		if err != nil {
			return state.Outcome{Changes: result}, err
		}
		return state.Outcome{Changes: result, Comment: did}, nil
	}))
}

func (o order) planCreation(ctx context.Context, name string) (state.Plan, error) {
	found, err := o.ask(ctx, "plan_create")
	switch {
	case err != nil:
		return state.Plan{}, err
	case found.Text(name) == "present":
		return state.Settled("Already present instance %s", name), nil
	case found.Text(name) == "unfinished":
		return o.step("create", "Instance "+name+" needs to be finished", "Finished instance "+name, value.DictOf(name, "to be finished")), nil
	}
	return o.step("create", "Instance "+name+" needs to be created", "Created instance "+name, value.DictOf(name, "to be created")), nil
}

type presentArgs struct {
	Name     string      `arg:"name,required" doc:"The machine."`
	Provider string      `arg:"cloud_provider,required" doc:"The provider."`
	Opts     *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
	Options  *value.Dict `arg:",extra" doc:"What a profile would say."`
}

func planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	o, err := newOrder(ctx, run, a.Name, a.Opts, "provider", a.Provider, "options", a.Options.Clone())
	if err != nil {
		return state.Plan{}, err
	}
	return o.planCreation(ctx, a.Name)
}

type profileArgs struct {
	Name    string      `arg:"name,required" doc:"The machine."`
	Profile string      `arg:"profile,required" doc:"The profile."`
	Opts    *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
	Options *value.Dict `arg:",extra" doc:"Options laid over the profile."`
}

func planProfile(ctx context.Context, run *state.Run, a profileArgs) (state.Plan, error) {
	o, err := newOrder(ctx, run, a.Name, a.Opts, "profile", a.Profile, "options", a.Options.Clone())
	if err != nil {
		return state.Plan{}, err
	}
	return o.planCreation(ctx, a.Name)
}

type absentArgs struct {
	Name string `arg:"name,required" doc:"The machine."`
}

func planAbsent(ctx context.Context, run *state.Run, a absentArgs) (state.Plan, error) {
	o, err := newOrder(ctx, run, a.Name, nil)
	if err != nil {
		return state.Plan{}, err
	}
	found, err := o.ask(ctx, "plan_destroy")
	if err != nil || found.Len() == 0 {
		return state.Settled("Already absent instance %s", a.Name), err
	}
	return o.step("destroy", "Instance "+a.Name+" needs to be destroyed", "Destroyed instance "+a.Name, value.DictOf("to be destroyed", found)), nil
}
