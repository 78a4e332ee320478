// Package pkgrepo holds the states that manage package repositories.
package pkgrepo

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/pkgrepo"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ repos pkgrepo.Repos }

// New returns the module's states.
func New(repos pkgrepo.Repos) []*state.Function {
	m := module{repos}
	return []*state.Function{
		state.Declare("managed", m.planManaged, fn.Doc{
			Summary: "Keep a repository defined. With dnf, yum and zypper, further arguments such as baseurl and gpgkey become its settings.",
			Example: "vendor:\n  pkgrepo.managed:\n    - name: deb [signed-by=/etc/apt/keyrings/vendor.gpg] https://deb.example.com stable main\n" +
				"    - file: /etc/apt/sources.list.d/vendor.list\n    - key_url: https://deb.example.com/key.asc\n    - aptkey: false",
		}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Remove a repository, and with keyid its key.", Example: "epel-testing:\n  pkgrepo.absent"}),
	}
}

type args struct {
	Name string `arg:"name,required" doc:"A line of sources.list, the id of a dnf, yum or zypper repository, or apk's URL."`
	pkgrepo.Definition
}

func (a args) request(run *state.Run) pkgrepo.Request {
	return pkgrepo.Request{Job: run.Job, Saltenv: run.Saltenv, Name: a.Name, Definition: a.Definition}
}

func (m module) planManaged(ctx context.Context, run *state.Run, a args) (state.Plan, error) {
	edit, err := m.repos.Define(ctx, a.request(run))
	if err != nil || len(edit.Effects) == 0 {
		return state.Settled("The repository '%s' is as specified", a.Name), err
	}
	// It sweeps, since it brings packages that later states could not find.
	return state.Steps(state.Step{
		Would: "Would configure the repository '" + a.Name + "'", Did: "Configured the repository '" + a.Name + "'",
		Effect: edit.Effects, Changes: changes(edit), Sweeping: true,
	}), nil
}

// changes gives the settings that differ, or else just the repository's name.
func changes(edit pkgrepo.Edit) *value.Dict {
	differing := value.NewDict(0)
	for _, key := range slices.Concat(edit.After.Names(), edit.Before.Names()) {
		if from, to := edit.Before.Get(key), edit.After.Get(key); !value.Equal(from, to) {
			differing.Set(key, value.DictOf("old", from, "new", to))
		}
	}
	if edit.Before == nil || differing.Len() == 0 {
		return value.DictOf("repo", edit.Name)
	}
	return differing
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a args) (state.Plan, error) {
	edit, err := m.repos.Remove(ctx, a.request(run))
	if err != nil || len(edit.Effects) == 0 {
		return state.Settled("There is no repository '%s'", a.Name), err
	}
	changes := value.DictOf("repo", edit.Name)
	if len(a.KeyID) > 0 {
		changes.Set("keyid", a.KeyID[0])
	}
	return state.Steps(state.Step{
		Would: "Would remove the repository '" + a.Name + "'", Did: "Removed the repository '" + a.Name + "'", Effect: edit.Effects, Changes: changes,
	}), nil
}
