package win

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type updatesArgs struct {
	Name    string   `arg:"name,required" doc:"An update's GUID, its KB number or a part of its title, unless updates is given."`
	Updates []string `arg:"updates" doc:"Several updates instead of name."`
}

type uptodateArgs struct {
	win.Named
	win.UpdateFilter
	SkipHidden    bool `arg:"skip_hidden,keyword" doc:"Leave out hidden updates."`
	SkipMandatory bool `arg:"skip_mandatory,keyword" doc:"Leave out mandatory updates."`
	SkipReboot    bool `arg:"skip_reboot,keyword" default:"true" doc:"Leave out updates that await a restart."`
}

func (m module) updateStates() []*state.Function {
	doc := fn.StateDocs("wua")
	return []*state.Function{
		state.Declare("installed", m.planUpdates(true), doc("Install updates.", "KB5005565", "installed")),
		state.Declare("removed", m.planUpdates(false), doc("Remove updates.", "KB5005565", "removed")),
		state.Declare("uptodate", m.planUptodate, doc("Install the updates on offer.", "patched", "uptodate", "severities: [Critical]")),
	}
}

func (m module) planUpdates(install bool) state.Planner[updatesArgs] {
	return func(ctx context.Context, _ *state.Run, a updatesArgs) (state.Plan, error) {
		if a.Updates == nil {
			a.Updates = []string{a.Name}
		}
		all, err := m.Updates(ctx)
		unknown := slices.DeleteFunc(slices.Clone(a.Updates), func(name string) bool {
			return slices.ContainsFunc(all, func(u win.Update) bool { return u.Is(name) })
		})
		plan := m.updatePlan(install, slices.DeleteFunc(all, func(u win.Update) bool { return u.Installed == install || !slices.ContainsFunc(a.Updates, u.Is) }))
		for i := 0; install && err == nil && i < len(unknown); i++ { // no failure, as a later update may have replaced it
			plan.Warnings = append(plan.Warnings, "Windows Update does not offer "+unknown[i]+" to this host")
		}
		return plan, err
	}
}

func (m module) planUptodate(ctx context.Context, _ *state.Run, a uptodateArgs) (state.Plan, error) {
	all, err := m.Updates(ctx)
	return m.updatePlan(true, slices.DeleteFunc(all, func(u win.Update) bool {
		return u.Installed || !a.Admits(u) || a.SkipHidden && u.Hidden || a.SkipMandatory && u.Mandatory || a.SkipReboot && u.NeedsReboot
	})), err
}

func (m module) updatePlan(install bool, updates []win.Update) state.Plan {
	if len(updates) == 0 {
		return state.Settled("No update needs to change")
	}
	verb, done := "remove", "removed"
	if install {
		verb, done = "install", "installed"
	}
	described := &value.Dict{}
	for _, u := range updates {
		described.Set(u.GUID, value.DictOf("Title", u.Title, "KBs", value.Strings(u.KBs)))
	}
	return state.Steps(state.Opaque(fmt.Sprintf("Would %s %d updates", verb, len(updates)), value.DictOf(done, described), func(ctx context.Context) (state.Outcome, error) {
		results, err := m.ChangeUpdates(ctx, updates, install)
		changed, restart := &value.Dict{}, ""
		for _, r := range results {
			if failure := r.Failure(); failure != nil {
				err = errors.Join(err, failure)
				continue
			}
			if changed.Set(r.GUID, described.Get(r.GUID)); r.RebootRequired {
				restart = ", which a restart completes"
			}
		}
		if changed.Len() == 0 {
			return state.Outcome{}, err
		}
		return state.Outcome{Changes: value.DictOf(done, changed), Comment: fmt.Sprintf("%d updates were %s%s", changed.Len(), done, restart)}, err
	}))
}
