package git

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type clonedArgs struct {
	remoteArgs
	Branch string `arg:"branch" doc:"The branch to be on."`
}

func (m module) planCloned(ctx context.Context, run *state.Run, a clonedArgs) (state.Plan, error) {
	c, found, err := m.connect(ctx, run, a.remoteArgs, a.Branch)
	switch {
	case err != nil:
		return state.Plan{}, err
	case found == vacant && a.Branch == "":
		return state.Steps(cloning(c, a.remoteArgs, nil, nil)), nil
	case found == vacant:
		return state.Steps(cloning(c, a.remoteArgs, []string{"--branch", a.Branch}, nil)), nil
	case found != worktree:
		return state.Plan{}, fmt.Errorf("%s is neither empty nor a clone", a.Target)
	}
	current, err := c.Branch(ctx)
	if err != nil || a.Branch == "" || a.Branch == current {
		return state.Settled("%s is a clone already", a.Target), err
	}
	if current == "" { // the branch may be a tag, which clone leaves detached
		head, headErr := c.Commit(ctx, "HEAD")
		if tagged, err := c.Commit(ctx, "refs/tags/"+a.Branch); err != nil || headErr != nil || tagged == head {
			return state.Settled("%s is at the tag %s", a.Target, a.Branch), cmp.Or(headErr, err)
		}
	}
	changes, what := value.DictOf("branch", oldAndNew(cmp.Or(current, "HEAD"), a.Branch)), a.Target+" to "+a.Branch
	return state.Steps(acting("Would switch "+what, "Switched "+what, changes, changes, func(ctx context.Context) error {
		_, err := c.Run(ctx, "checkout", "--quiet", a.Branch, "--")
		return err
	})), nil
}
