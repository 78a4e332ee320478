package libraries

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type pipUptodateArgs struct {
	Name string `arg:"name,required" doc:"Only a label."`
	libraries.PipEnv
}

func (s States) planPipUptodate(ctx context.Context, run *state.Run, a pipUptodateArgs) (state.Plan, error) {
	w := s.pipWork(run, libraries.PipInstall{PipEnv: a.PipEnv, Upgrade: true})
	outdated, err := w.Outdated(ctx, libraries.PipIndex{}, "")
	for _, key := range slices.Sorted(maps.Keys(outdated)) {
		if r := libraries.ParseRequirement(outdated[key].Name); w.lacks(r, outdated) {
			w.unmet = append(w.unmet, r)
		}
	}
	if err != nil || len(w.unmet) == 0 {
		return state.Settled("All the packages are up to date"), err
	}
	w.installed, err = w.List(ctx, "")
	return state.Steps(w.step(w.describeVersions)), err
}

func (w *pipWork) describeVersions(after libraries.Projects) *value.Dict {
	changes := &value.Dict{}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if before := w.installed[key].Version; before != after[key].Version {
			changes.Set(after[key].Name, value.DictOf("old", before, "new", after[key].Version))
		}
	}
	return changes
}
