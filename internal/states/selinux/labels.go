package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/selinux"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

var errNoType = errors.New("give the type, as sel_type")

func (m module) fileRule(ctx context.Context, r *selinux.FileRule) (fact string, current *value.Dict, err error) {
	r.Kind = cmp.Or(r.Kind, "a")
	fact = "selinux files " + r.Kind + " " + r.Pattern
	current, err = machine.Known(m.host, fact, func() (*value.Dict, error) { return r.Find(ctx) })
	return fact, current, served.Awaiting(err)
}

func (m module) planFileRule(ctx context.Context, _ *state.Run, a selinux.FileRule) (state.Plan, error) {
	if a.Type == "" {
		return state.Plan{}, errNoType
	}
	fact, current, err := m.fileRule(ctx, &a)
	unmet := a.Unmet(current)
	if err != nil || unmet.Len() == 0 {
		return state.Settled("The rule for %s is already present", a.Pattern), err
	}
	kind, err := selinux.FileKind(a.Kind)
	changes := oldAndNew(&value.Dict{}, value.DictOf(a.Pattern, value.DictOf("filetype", kind, "sel_type", a.Type)))
	if current != nil {
		before := &value.Dict{}
		for _, part := range unmet.Names() {
			before.Set(part, current.Get(part))
		}
		changes = oldAndNew(value.DictOf(a.Pattern, before), value.DictOf(a.Pattern, unmet))
	}
	effect := m.host.Change(fact, a.Unmet(nil), a.Command(selinux.Setting(current != nil)).Do)
	return state.Steps(state.Step{Would: "Would set the rule for " + a.Pattern, Did: "Set the rule for " + a.Pattern, Effect: effect, Changes: changes}), err
}

func (m module) planNoFileRule(ctx context.Context, _ *state.Run, a selinux.FileRule) (state.Plan, error) {
	fact, current, err := m.fileRule(ctx, &a)
	if err != nil || current == nil || a.Unmet(current).Len() > 0 {
		return state.Settled("There is no such rule for %s", a.Pattern), err
	}
	return state.Steps(state.Step{
		Would:   "Would delete the rule for " + a.Pattern,
		Did:     "Deleted the rule for " + a.Pattern,
		Effect:  m.host.Change(fact, (*value.Dict)(nil), a.Command("delete").Do),
		Changes: oldAndNew(value.DictOf(a.Pattern, current), &value.Dict{}),
	}), nil
}

func (m module) planLabels(ctx context.Context, _ *state.Run, a selinux.Labelling) (state.Plan, error) {
	if info, err := m.host.FS.Lstat(a.Path); err != nil || !info.Exists() {
		return state.Plan{}, cmp.Or[error](err, state.Missing("%s does not exist", a.Path))
	}
	fact := fmt.Sprint("selinux labels ", a)
	changes, err := machine.Known(m.host, fact, func() (*value.Dict, error) {
		_, changes, err := a.Pending(ctx)
		return changes, err
	})
	if err != nil || changes.Len() == 0 {
		return state.Settled("%s is labelled as the policy says", a.Path), served.Awaiting(err)
	}
	return state.Steps(state.Step{Would: "Would relabel " + a.Path, Did: "Relabelled " + a.Path, Effect: m.host.Change(fact, &value.Dict{}, a.Command().Do), Changes: changes}), nil
}

func (m module) planPort(wanted bool) state.Planner[selinux.PortRule] {
	return func(ctx context.Context, _ *state.Run, a selinux.PortRule) (state.Plan, error) {
		rule, err := a.Resolved()
		if err != nil || wanted && a.Type == "" {
			return state.Plan{}, cmp.Or(err, errNoType)
		}
		var before *value.Dict
		var taken bool
		thing := served.Thing{Host: m.host, Server: "selinux " + rule.Type, Title: "The rule for " + rule.Protocol + "/" + rule.Port, Exists: func() (_ bool, err error) {
			before, taken, err = rule.Find(ctx)
			return before != nil, err
		}}
		change := served.Change{Changes: &value.Dict{}}
		change.Do = func(ctx context.Context) error {
			verb := "delete"
			if wanted {
				verb = selinux.Setting(taken)
			}
			if err := rule.Command(verb).Do(ctx); err != nil {
				return err
			}
			after, _, err := rule.Find(ctx)
			change.Changes.Update(oldAndNew(selinux.OrNone(before), selinux.OrNone(after)))
			return err
		}
		if wanted {
			return thing.Present(change, nil)
		}
		return thing.Absent(change)
	}
}
