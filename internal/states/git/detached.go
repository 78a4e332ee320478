package git

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type detachedArgs struct {
	remoteArgs
	Rev           string `arg:"rev,required" doc:"The remote's branch, tag or commit."`
	Remote        string `arg:"remote" default:"origin" doc:"The remote's name."`
	ForceClone    bool   `arg:"force_clone" doc:"Delete what is in the target if it is no repository."`
	ForceCheckout bool   `arg:"force_checkout" doc:"Discard local changes when checking out."`
	FetchRemote   bool   `arg:"fetch_remote" default:"true" doc:"If False, an existing clone uses what it has, and asks the remote nothing."`
	HardReset     bool   `arg:"hard_reset" doc:"The same as force_checkout."`
	Submodules    bool   `arg:"submodules" doc:"Update submodules too."`
}

func (m module) planDetached(ctx context.Context, run *state.Run, a detachedArgs) (state.Plan, error) {
	c, found, err := m.connect(ctx, run, a.remoteArgs, a.Rev, a.Remote)
	if err != nil {
		return state.Plan{}, err
	}
	t := &tracking{session: session{client: c}, latestArgs: latestArgs{
		remoteArgs: a.remoteArgs, Rev: a.Rev, Remote: a.Remote, Submodules: a.Submodules, ForceFetch: true, FetchTags: true, RefspecBranch: "*", RefspecTag: "*",
	}}
	var d drift
	if found == worktree {
		d.head = t.commit(ctx, "HEAD")
		d.url, _ = t.ask(ctx, "config", "--get", "remote."+t.Remote+".url")
		local := cmp.Or(t.commit(ctx, a.Remote+"/"+a.Rev), t.commit(ctx, a.Rev))
		if !a.FetchRemote || isCommitID(a.Rev) && strings.HasPrefix(local, strings.ToLower(a.Rev)) { // a branch such as 2024 only looks like an id
			t.goal.commit = local
		}
	}
	if d.fetch = t.goal.commit == "" && (a.FetchRemote || found != worktree); d.fetch {
		t.err = cmp.Or(t.err, t.askRemote(ctx))
	}
	if t.err != nil || d.head != "" && d.head == t.goal.commit {
		return state.Settled("%s is at %s", a.Target, a.Rev), t.err
	}
	detach := func(ctx context.Context, changes *value.Dict) error {
		args, commit := []string{"checkout", "--quiet", "--detach"}, t.goalCommit(ctx)
		if a.ForceCheckout || a.HardReset {
			args = append(args, "--force")
		}
		if t.run(ctx, append(args, commit, "--")...); t.err == nil {
			changes.Set("HEAD", oldAndNew(d.head, commit))
		}
		t.updateSubmodules(ctx)
		return t.err
	}
	if found != worktree {
		steps, err := m.emptying(a.Target, found, a.ForceClone, "force_clone", "forced clone")
		clone := cloning(c, a.remoteArgs, t.cloneOptions(), func(ctx context.Context, changes *value.Dict) error {
			changes.Clear() // Salt reports the commit alone, and nothing in a dry run
			return detach(ctx, changes)
		})
		clone.Preview = nil
		return state.Steps(append(steps, clone)...), err
	}
	what := a.Rev + " in " + a.Target
	return state.Steps(state.Opaque("Would check out "+what, nil, func(ctx context.Context) (state.Outcome, error) {
		outcome := state.Outcome{Changes: value.NewDict(1), Comment: "Checked out " + what}
		t.fetch(ctx, d)
		return outcome, detach(ctx, outcome.Changes)
	})), nil
}
