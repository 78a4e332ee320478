// Package gitpillar is the runner git_pillar.
package gitpillar

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

type updateArgs struct {
	Branch string      `arg:"branch" doc:"Changes nothing: all of a remote's branches are fetched."`
	Repo   value.Value `arg:"repo" doc:"Only the remote with this name or URL."`
}

// New returns the runner's functions.
func New(compiler func() (*pillar.Compiler, error)) []*fn.Function {
	update := func(ctx context.Context, _ *fn.Job, a updateArgs) (*value.Dict, error) {
		c, err := compiler()
		if err != nil {
			return nil, err
		}
		remotes, changes := git.Named(c.Remotes(), target.IDs(a.Repo)), value.NewDict(0)
		if len(remotes) == 0 {
			return nil, errors.New("ext_pillar has no such git remote")
		}
		for _, remote := range remotes {
			changed, failure := git.UpdateAll(ctx, []*git.Remote{remote})
			changes.Set(remote.Label(), changed)
			err = errors.Join(err, failure)
		}
		return changes, err
	}
	return []*fn.Function{fn.Acting("update", update, fn.RunnerDocs("git_pillar")("Fetch git_pillar's remotes now, and report which changed.", "update"))}
}
