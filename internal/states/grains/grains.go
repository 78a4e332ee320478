// Package grains holds the states that manage the grains in a minion's grains file.
package grains

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/grains"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	host    *machine.View
	changed grains.Changed
}

// New returns the module's states.
func New(host *machine.View, changed grains.Changed) []*state.Function {
	m := module{host, changed}
	return []*state.Function{
		state.Declare("exists", m.planExists, fn.Doc{Summary: "Fail unless a grain exists.", Example: "site:\n  grains.exists"}),
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Give a grain a value.", Example: "site:rack:\n  grains.present:\n    - value: 4"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Set a grain to None, or delete it.", Example: "site:\n  grains.absent:\n    - destructive: true"}),
		state.Declare("list_present", m.planListPresent, fn.Doc{Summary: "Have items in a grain that is a list, or is missing.", Example: "roles:\n  grains.list_present:\n    - value: [web, cache]"}),
		state.Declare("list_absent", m.planListAbsent, fn.Doc{Summary: "Keep items out of a grain that is a list.", Example: "roles:\n  grains.list_absent:\n    - value: cache"}),
		state.Declare("append", m.planAppend, fn.Doc{Summary: "Add to a grain that exists.", Example: "roles:\n  grains.append:\n    - value: cache"}),
	}
}

func (m module) grains(run *state.Run) *value.Dict {
	if assumed, ok := machine.Assumed[*value.Dict](m.host, "grains"); ok {
		return assumed
	}
	return run.Job.Grains()
}

// revise plans a revision. changes is given the top-level grain as it will be.
func (m module) revise(run *state.Run, r grains.Revision, preview *value.Dict, changes func(grain *value.Dict) *value.Dict) (state.Plan, error) {
	grain, err := r.Grain(m.grains(run))
	if err != nil {
		return state.Plan{}, err
	}
	after := m.grains(run).Clone()
	if after.Update(grain); r.Destructive && grain.Has(r.Path) {
		after.Delete(r.Path)
	}
	return state.Steps(state.Step{
		Would: "Would change the grain " + r.Path, Did: "Changed the grain " + r.Path, Changes: changes(grain), Preview: preview,
		Effect: m.host.Change("grains", after, func(ctx context.Context) error { return m.save(ctx, run.Job, r, grain) }),
	}), nil
}

// save leaves the job and grain sharing one object, and edits a list in place. So, as in Salt,
// a list in one state's changes also shows what later states did to it.
func (m module) save(ctx context.Context, job *fn.Job, r grains.Revision, grain *value.Dict) error {
	before := job.Grains().Clone()
	if err := r.Save(ctx, job, grain, m.changed); err != nil || r.Destructive {
		return err
	}
	old, _ := value.Traverse(before, r.Path, r.Delimiter)
	held, wasList := old.(*value.List)
	if list, isList := r.Value.(*value.List); wasList && isList {
		top := grain.Names()[0]
		held.Items = slices.Clone(list.Items)
		grain.Set(top, before.Get(top))
	}
	job.Grains().Update(grain)
	return nil
}

func always(changes *value.Dict) func(*value.Dict) *value.Dict {
	return func(*value.Dict) *value.Dict { return changes }
}

type pathArgs struct {
	Name      string `arg:"name,required" doc:"The grain, or a path into it such as site:rack."`
	Delimiter string `arg:"delimiter,keyword" default:":" doc:"What separates the keys of a path."`
}

func (m module) lookup(run *state.Run, a pathArgs) (value.Value, bool) {
	return value.Traverse(m.grains(run), a.Name, a.Delimiter)
}

func (a pathArgs) holding(items []value.Value) grains.Revision {
	return grains.Revision{Path: a.Name, Delimiter: a.Delimiter, Value: value.NewList(items...), Force: true}
}

func (a pathArgs) notAList(v value.Value) error {
	return fmt.Errorf("the grain %s holds %s, not a list", a.Name, value.Describe(v))
}

func (m module) planExists(_ context.Context, run *state.Run, a pathArgs) (state.Plan, error) {
	if _, ok := m.lookup(run, a); !ok {
		return state.Plan{}, state.Missing("the grain %s does not exist", a.Name)
	}
	return state.Settled("The grain %s exists", a.Name), nil
}

type forceArg struct {
	Force bool `arg:"force" doc:"Replace a list or mapping, or a plain value with one."`
}

type presentArgs struct {
	pathArgs
	Value value.Value `arg:"value,required" doc:"The value."`
	forceArg
}

func (m module) planPresent(_ context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	have, exists := m.lookup(run, a.pathArgs)
	if exists && value.Equal(have, a.Value) {
		return state.Settled("The grain %s has this value", a.Name), nil
	}
	preview := value.DictOf("new", a.Name)
	if exists {
		preview = value.DictOf("changed", value.DictOf(a.Name, a.Value))
	}
	return m.revise(run, grains.Revision{Path: a.Name, Delimiter: a.Delimiter, Value: a.Value, Force: a.Force}, preview, (*value.Dict).Copy)
}

type absentArgs struct {
	pathArgs
	Destructive bool `arg:"destructive" doc:"Delete the key too."`
	forceArg
}

func (m module) planAbsent(_ context.Context, run *state.Run, a absentArgs) (state.Plan, error) {
	if have, exists := m.lookup(run, a.pathArgs); !exists || have == nil && !a.Destructive {
		return state.Settled("The grain %s has no value", a.Name), nil
	}
	changes := value.DictOf("grain", a.Name, "value", nil)
	if a.Destructive {
		changes = value.DictOf("deleted", a.Name)
	}
	return m.revise(run, grains.Revision{Path: a.Name, Delimiter: a.Delimiter, Force: a.Force, Destructive: a.Destructive}, nil, always(changes))
}

type itemsArgs struct {
	pathArgs
	Value value.Value `arg:"value,required" doc:"An item, or a list of items."`
}

// list returns a grain's items. One that is missing or empty has none.
func (m module) list(run *state.Run, a pathArgs) ([]value.Value, error) {
	have, _ := m.lookup(run, a)
	items, ok := value.Sequence(have)
	if !ok && value.Truthy(have) {
		return nil, a.notAList(have)
	}
	return items, nil
}

func (m module) planListPresent(_ context.Context, run *state.Run, a itemsArgs) (state.Plan, error) {
	have, err := m.list(run, a.pathArgs)
	want := value.AppendMissing(have, value.Listed(a.Value))
	if err != nil || len(want) == len(have) {
		return state.Settled("The grain %s holds %s", a.Name, value.Str(a.Value)), err
	}
	return m.revise(run, a.holding(want), value.DictOf("new", value.NewList(want...)), func(grain *value.Dict) *value.Dict {
		return value.DictOf("new", grain)
	})
}

func (m module) planListAbsent(_ context.Context, run *state.Run, a itemsArgs) (state.Plan, error) {
	have, err := m.list(run, a.pathArgs)
	unwanted := slices.DeleteFunc(slices.Clone(value.Listed(a.Value)), func(item value.Value) bool { return !value.Contains(have, item) })
	if len(unwanted) == 0 {
		return state.Settled("The grain %s does not hold %s", a.Name, value.Str(a.Value)), err
	}
	want := slices.DeleteFunc(slices.Clone(have), func(item value.Value) bool { return value.Contains(unwanted, item) })
	return m.revise(run, a.holding(want), nil, always(value.DictOf("deleted", value.NewList(unwanted...))))
}

type appendArgs struct {
	itemsArgs
	Convert bool `arg:"convert" doc:"First make a list of a grain that is not one."`
}

func (m module) planAppend(_ context.Context, run *state.Run, a appendArgs) (state.Plan, error) {
	have, exists := m.lookup(run, a.pathArgs)
	_, isList := value.Sequence(have)
	want := value.AppendMissing(value.Listed(have), value.Listed(a.Value))
	switch {
	case !exists:
		return state.Plan{}, state.Missing("the grain %s does not exist; grains.list_present would create it", a.Name)
	case !isList && !a.Convert:
		return state.Plan{}, fmt.Errorf("%w; set convert to True to make it one", a.notAList(have))
	case isList && len(want) == len(value.Listed(have)):
		return state.Settled("The grain %s holds %s", a.Name, value.Str(a.Value)), nil
	}
	return m.revise(run, a.holding(want), nil, always(value.DictOf("added", a.Value)))
}
