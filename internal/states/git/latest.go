package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type latestArgs struct {
	remoteArgs
	Rev           string      `arg:"rev" default:"HEAD" doc:"The remote's branch, tag or commit."`
	Branch        string      `arg:"branch" doc:"The local branch to put it on; by default the current one."`
	UpdateHead    bool        `arg:"update_head" default:"true" doc:"If False, fetch the revision but leave the checkout as it is."`
	ForceCheckout bool        `arg:"force_checkout" doc:"Discard local changes when switching branches."`
	ForceClone    bool        `arg:"force_clone" doc:"Delete what is in the target if it is no repository."`
	ForceFetch    bool        `arg:"force_fetch" doc:"Accept branches that the remote has rewritten."`
	ForceReset    value.Value `arg:"force_reset" default:"false" doc:"True to discard local changes and commits; remote-changes to do so only when the revision has moved."`
	Submodules    bool        `arg:"submodules" doc:"Update submodules too."`
	Bare          bool        `arg:"bare" doc:"Keep a clone without a working tree."`
	Mirror        bool        `arg:"mirror" doc:"Keep a bare clone of all the remote's references."`
	Remote        string      `arg:"remote" default:"origin" doc:"The remote's name."`
	FetchTags     bool        `arg:"fetch_tags" default:"true" doc:"Fetch all tags."`
	SyncTags      bool        `arg:"sync_tags" default:"true" doc:"Delete tags that the remote lacks."`
	Depth         int         `arg:"depth" doc:"How many commits to clone; rev must then be a branch or tag."`
	RefspecBranch string      `arg:"refspec_branch" default:"*" doc:"A glob of the branches to fetch."`
	RefspecTag    string      `arg:"refspec_tag" default:"*" doc:"A glob of the tags to fetch."`
}

// goal is the revision that a state names, as the remote has it.
type goal struct {
	commit string // perhaps abbreviated; "" for an empty remote
	branch string // the remote's branch, if it is one
	tag    string
}

func isCommitID(text string) bool {
	return len(text) >= 4 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

func resolve(refs git.Refs, rev, url string) (goal, error) {
	switch tag := "refs/tags/" + rev; {
	case rev == "HEAD":
		return goal{commit: refs["HEAD"], branch: strings.TrimPrefix(refs["ref: HEAD"], "refs/heads/")}, nil
	case refs["refs/heads/"+rev] != "":
		return goal{commit: refs["refs/heads/"+rev], branch: rev}, nil
	case refs[tag] != "":
		return goal{commit: cmp.Or(refs[tag+"^{}"], refs[tag]), tag: rev}, nil
	case isCommitID(rev):
		return goal{commit: strings.ToLower(rev)}, nil
	}
	return goal{}, fmt.Errorf("%s has no branch or tag '%s'", git.Redact(url), rev)
}

// session runs git commands until one fails, so that a sequence reads as one.
type session struct {
	client git.Client
	err    error
}

func (s *session) run(ctx context.Context, args ...string) {
	if s.err == nil {
		_, s.err = s.client.Run(ctx, args...)
	}
}

func (s *session) dial(ctx context.Context, args ...string) (output string) {
	if s.err == nil {
		output, s.err = s.client.Dial(ctx, args...)
	}
	return output
}

func (s *session) ask(ctx context.Context, args ...string) (answer string, yes bool) {
	if s.err == nil {
		answer, yes, s.err = s.client.Ask(ctx, args...)
	}
	return answer, yes
}

func (s *session) commit(ctx context.Context, rev string) (commit string) {
	if s.err == nil && rev != "" {
		commit, s.err = s.client.Commit(ctx, rev)
	}
	return commit
}

// tracking brings one clone to its goal.
type tracking struct {
	latestArgs
	session
	theirs git.Refs
	goal   goal
}

func (t *tracking) askRemote(ctx context.Context) error {
	listing, err := t.client.In("/").Dial(ctx, "ls-remote", "--symref", "--", t.Name)
	if err == nil {
		t.theirs = git.ParseRefs(listing)
		t.goal, err = resolve(t.theirs, t.Rev, t.Name)
	}
	return err
}

func (m module) planLatest(ctx context.Context, run *state.Run, a latestArgs) (state.Plan, error) {
	if a.Bare = a.Bare || a.Mirror; a.Bare && a.Rev != "HEAD" {
		return state.Plan{}, errors.New("a bare clone or a mirror has no rev")
	}
	if _, isBool := a.ForceReset.(bool); !isBool && a.ForceReset != nil && a.ForceReset != "remote-changes" {
		return state.Plan{}, errors.New("force_reset must be True, False or remote-changes")
	}
	c, found, err := m.connect(ctx, run, a.remoteArgs, a.Rev, a.Branch, a.Remote)
	t := &tracking{latestArgs: a, session: session{client: c}}
	if err == nil {
		err = t.askRemote(ctx)
	}
	switch {
	case err != nil:
		return state.Plan{}, err
	case found == worktree && !a.Bare || found == bareRepository && a.Bare:
		return t.planUpdate(ctx)
	case a.Depth > 0 && a.Rev != "HEAD" && t.goal.branch == "" && t.goal.tag == "":
		return state.Plan{}, errors.New("with depth, rev must be a branch or a tag")
	}
	steps, err := m.emptying(a.Target, found, a.ForceClone, "force_clone", "forced clone")
	return state.Steps(append(steps, cloning(c, a.remoteArgs, t.cloneOptions(), t.afterCloning))...), err
}

func (t *tracking) cloneOptions() []string {
	options := []string{"--origin", t.Remote}
	if t.Mirror {
		options = []string{"--mirror"}
	} else if t.Bare {
		options = []string{"--bare"}
	}
	if t.Depth > 0 {
		options = append(options, "--depth", strconv.Itoa(t.Depth))
		if t.Rev != "HEAD" {
			options = append(options, "--branch", t.Rev)
		}
	}
	return options
}

func (t *tracking) afterCloning(ctx context.Context, changes *value.Dict) error {
	if !t.Bare && t.goal.commit != "" {
		commit := t.goalCommit(ctx)
		if t.Branch != "" {
			t.run(ctx, "checkout", "--quiet", "--no-track", "-B", t.Branch, commit, "--")
		}
		t.run(ctx, "reset", "--quiet", "--hard", commit, "--")
		t.follow(ctx)
		t.updateSubmodules(ctx)
	}
	if head := t.commit(ctx, "HEAD"); head != "" {
		changes.Set("revision", oldAndNew("", head))
	}
	return t.err
}

// goalCommit returns the goal's full id, once it should have arrived.
func (t *tracking) goalCommit(ctx context.Context) string {
	commit := t.commit(ctx, t.goal.commit)
	if commit == "" && t.err == nil {
		t.err = fmt.Errorf("the revision '%s' is in no branch or tag that was fetched from %s", t.Rev, git.Redact(t.Name))
	}
	return commit
}

func (t *tracking) updateSubmodules(ctx context.Context) {
	if t.Submodules {
		t.dial(ctx, "submodule", "update", "--init", "--recursive")
	}
}

func (t *tracking) branch(ctx context.Context) string {
	ref, _ := t.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

// strayed returns the current branch if its upstream is not the goal's branch. A tag or a commit is to have none.
func (t *tracking) strayed(ctx context.Context) string {
	branch := t.branch(ctx)
	if branch == "" || t.goal.commit == "" {
		return ""
	}
	remote, _ := t.ask(ctx, "config", "--get", "branch."+branch+".remote")
	upstream, _ := t.ask(ctx, "config", "--get", "branch."+branch+".merge")
	if strings.TrimPrefix(upstream, "refs/heads/") == t.goal.branch && (upstream == "" || remote == t.Remote) {
		return ""
	}
	return branch
}

func (t *tracking) follow(ctx context.Context) {
	switch branch := t.strayed(ctx); {
	case branch == "":
	case t.goal.branch == "":
		t.run(ctx, "branch", "--unset-upstream")
	default:
		t.run(ctx, "config", "branch."+branch+".remote", t.Remote)
		t.run(ctx, "config", "branch."+branch+".merge", "refs/heads/"+t.goal.branch)
	}
}
