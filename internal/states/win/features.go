package win

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type featureNames struct {
	Name     string   `arg:"name,required" doc:"The feature, or several between commas, unless features is given."`
	Features []string `arg:"features" doc:"Several features instead of name."`
}

type featuresInstalledArgs struct {
	featureNames
	win.FeatureInstall
}

type featuresRemovedArgs struct {
	featureNames
	win.FeatureRemoval
}

func (m module) featureStates() []*state.Function {
	doc := fn.StateDocs("win_servermanager")
	return []*state.Function{
		state.Declare("installed", func(ctx context.Context, _ *state.Run, a featuresInstalledArgs) (state.Plan, error) {
			names, err := m.unmetFeatures(ctx, a.featureNames, true, a.Recurse)
			return featurePlan(names, true, func(ctx context.Context) (win.FeatureResult, error) {
				return m.InstallFeatures(ctx, names, a.FeatureInstall)
			}), err
		}, doc("Install roles or features of Windows Server.", "Web-Server", "installed", "recurse: true")),
		state.Declare("removed", func(ctx context.Context, _ *state.Run, a featuresRemovedArgs) (state.Plan, error) {
			names, err := m.unmetFeatures(ctx, a.featureNames, false, false)
			return featurePlan(names, false, func(ctx context.Context) (win.FeatureResult, error) {
				return m.RemoveFeatures(ctx, names, a.FeatureRemoval)
			}), err
		}, doc("Remove roles or features of Windows Server.", "Telnet-Client", "removed")),
	}
}

// unmetFeatures returns those that are not as wanted, or under recurse have one below them that is not.
func (m module) unmetFeatures(ctx context.Context, a featureNames, installed, recurse bool) (unmet []string, _ error) {
	all, err := m.Features(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]win.Feature{}
	for _, f := range all {
		byName[strings.ToLower(f.Name)] = f
	}
	var differs func(win.Feature) bool
	differs = func(f win.Feature) bool {
		for i := 0; recurse && i < len(f.SubFeatures); i++ {
			if below, ok := byName[strings.ToLower(f.SubFeatures[i])]; ok && differs(below) {
				return true
			}
		}
		return f.Installed != installed
	}
	if a.Features == nil {
		a.Features = strings.Split(a.Name, ",")
	}
	for _, name := range a.Features {
		f, known := byName[strings.ToLower(strings.TrimSpace(name))]
		if !known && installed {
			return nil, fmt.Errorf("this host has no feature '%s'; Get-WindowsFeature lists them", name)
		}
		if differs(f) {
			unmet = append(unmet, f.Name)
		}
	}
	return unmet, nil
}

func featurePlan(names []string, install bool, act func(context.Context) (win.FeatureResult, error)) state.Plan {
	if len(names) == 0 {
		return state.Settled("The features are as specified")
	}
	would, did, from, to := "Would remove ", "Removed ", "old", "new"
	if install {
		would, did, from, to = "Would install ", "Installed ", "new", "old"
	}
	preview := &value.Dict{}
	for _, name := range names {
		preview.Set(name, value.DictOf(from, name, to, ""))
	}
	list := strings.Join(names, ", ")
	return state.Steps(state.Opaque(would+list, preview, func(ctx context.Context) (state.Outcome, error) {
		result, err := act(ctx)
		outcome := state.Outcome{Changes: &value.Dict{}}
		for _, f := range result.Changed {
			outcome.Changes.Set(f.Name, value.DictOf(from, f.DisplayName, to, ""))
		}
		if err == nil {
			outcome.Comment = did + list
		}
		if result.RestartNeeded == "Yes" {
			outcome.Comment += ", which a restart completes"
		}
		return outcome, err
	}))
}
