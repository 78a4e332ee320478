package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// drift is how an existing clone differs from its remote.
type drift struct {
	head, url                     string
	newTags, staleTags            []string
	fetch, dirty, switches, moves bool
}

func (t *tracking) measure(ctx context.Context) (d drift) {
	listing, _ := t.ask(ctx, "show-ref")
	ours := git.ParseRefs(listing)
	d.head = t.commit(ctx, "HEAD")
	d.url, _ = t.ask(ctx, "config", "--get", "remote."+t.Remote+".url")
	for _, ref := range slices.Sorted(maps.Keys(t.theirs)) {
		tag, isTag := strings.CutPrefix(ref, "refs/tags/")
		switch {
		case isTag && t.FetchTags && t.Depth == 0 && ours[ref] == "" && !strings.HasSuffix(tag, "^{}") && pyre.Fnmatch(t.RefspecTag, tag):
			d.newTags, d.fetch = append(d.newTags, tag), true
		case t.copies(ref) && ours[ref] != t.theirs[ref]:
			d.fetch = true
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(ours)) {
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag && t.SyncTags && t.theirs[ref] == "" {
			d.staleTags = append(d.staleTags, tag)
		}
	}
	if t.Bare || t.goal.commit == "" {
		return d
	}
	d.fetch = d.fetch || d.url == "" || t.commit(ctx, t.goal.commit) == ""
	if t.UpdateHead {
		edits, _ := t.ask(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty")
		d.dirty, d.switches, d.moves = edits != "", t.Branch != "" && t.Branch != t.branch(ctx), !strings.HasPrefix(d.head, t.goal.commit)
	}
	return d
}

// copies reports whether a line of the remote's listing is a reference that the clone keeps under the same name.
func (t *tracking) copies(ref string) bool {
	if t.Mirror {
		return strings.HasPrefix(ref, "refs/") && !strings.HasSuffix(ref, "^{}")
	}
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	return t.Bare && isBranch && pyre.Fnmatch(t.RefspecBranch, branch)
}

func (t *tracking) mayReset(d drift) bool {
	return t.ForceReset == true || t.ForceReset == "remote-changes" && d.moves
}

// rewinds reports whether going from one commit to another, which are both here, drops commits.
func (t *tracking) rewinds(ctx context.Context, from, to string) bool {
	if from == "" || to == "" {
		return false
	}
	_, forward := t.ask(ctx, "merge-base", "--is-ancestor", from, to)
	return !forward
}

func (t *tracking) wouldLose(what string) error {
	return fmt.Errorf("%s has %s that going to '%s' would discard; set force_reset to True to allow that", t.Target, what, t.Rev)
}

func (t *tracking) planUpdate(ctx context.Context) (state.Plan, error) {
	d := t.measure(ctx)
	rewinds := d.moves && !d.switches && t.rewinds(ctx, d.head, t.commit(ctx, t.goal.commit))
	discards := d.dirty && t.mayReset(d)
	strayed := t.UpdateHead && !t.Bare && t.strayed(ctx) != ""
	switch {
	case t.err != nil:
		return state.Plan{}, t.err
	case d.dirty && d.moves && !t.mayReset(d) && (!d.switches || !t.ForceCheckout):
		return state.Plan{}, t.wouldLose("uncommitted changes")
	case rewinds && !t.mayReset(d):
		return state.Plan{}, t.wouldLose("commits")
	case d.url == t.Name && !d.fetch && !d.moves && !d.switches && !discards && !strayed && d.staleTags == nil:
		if d.dirty {
			return state.Settled("%s is up to date, but has uncommitted changes; set force_reset to True to discard them", t.Target), nil
		}
		return state.Settled("%s is up to date", t.Target), nil
	}
	preview := drift{staleTags: d.staleTags}.tagChanges() // Salt learns of new tags only by fetching
	if d.moves {
		preview.Set("revision", oldAndNew(d.head, t.goal.commit))
	}
	if discards || rewinds {
		preview.Set("forced update", true)
	}
	return state.Steps(state.Opaque("Would update "+t.Target, preview, func(ctx context.Context) (state.Outcome, error) {
		if t.fetch(ctx, d); t.err != nil {
			return state.Outcome{}, t.err
		}
		changes := d.tagChanges()
		if t.UpdateHead && !t.Bare && t.goal.commit != "" && t.move(ctx, d) {
			changes.Set("forced update", true)
		}
		head, err := t.client.Commit(ctx, "HEAD")
		if err == nil && head != d.head {
			changes.Set("revision", oldAndNew(d.head, head))
		}
		return state.Outcome{Changes: changes, Comment: "Updated " + t.Target}, cmp.Or(t.err, err)
	})), nil
}

func (d drift) tagChanges() *value.Dict {
	changes := value.NewDict(0)
	if d.newTags != nil {
		changes.Set("new_tags", value.NewSet(value.Strings(d.newTags).Items...))
	}
	if d.staleTags != nil {
		changes.Set("deleted_tags", value.Strings(d.staleTags))
	}
	return changes
}

// fetch brings the remote's address, branches and tags up to date.
func (t *tracking) fetch(ctx context.Context, d drift) {
	if d.url == "" {
		t.run(ctx, "remote", "add", "--", t.Remote, t.Name)
	} else if d.url != t.Name {
		t.run(ctx, "remote", "set-url", "--", t.Remote, t.Name)
	}
	if d.staleTags != nil {
		t.run(ctx, append([]string{"tag", "--delete", "--"}, d.staleTags...)...)
	}
	if !d.fetch && !d.moves {
		return
	}
	args := []string{"fetch", "--no-tags", t.Remote}
	if t.ForceFetch || !t.FetchTags && !t.Bare { // without tags Salt fetches as the clone is configured to, which forces
		args = append(args, "--force")
	}
	branches, into := t.RefspecBranch, "refs/remotes/"+t.Remote+"/"
	if t.Bare {
		into = "refs/heads/"
	} else if t.Depth > 0 {
		branches = t.goal.branch // any other would bring its whole history
	}
	if t.Mirror {
		t.pruneClashes(ctx, into, "*")
		args = append(args, "+refs/*:refs/*")
	} else if branches != "" {
		t.pruneClashes(ctx, into, branches)
		args = append(args, "refs/heads/"+branches+":"+into+branches)
	}
	if t.FetchTags && t.Depth == 0 && !t.Mirror {
		args = append(args, "+refs/tags/"+t.RefspecTag+":refs/tags/"+t.RefspecTag)
	} else if t.goal.tag != "" {
		args = append(args, "+refs/tags/"+t.goal.tag+":refs/tags/"+t.goal.tag)
	}
	if t.dial(ctx, args...); t.err != nil && strings.Contains(t.err.Error(), "[rejected]") {
		t.err = fmt.Errorf("the remote has rewritten its history; set force_fetch to True to accept that: %w", t.err)
	}
}

// move takes the checkout to the goal, and reports whether anything was discarded for that.
func (t *tracking) move(ctx context.Context, d drift) (forced bool) {
	commit := t.goalCommit(ctx)
	if d.switches {
		args := []string{"checkout", "--quiet"}
		if t.ForceCheckout || t.mayReset(d) {
			args = append(args, "--force")
		}
		if t.commit(ctx, "refs/heads/"+t.Branch) == "" {
			args = append(args, "--no-track", "-b", t.Branch, commit)
		} else {
			args = append(args, t.Branch)
		}
		t.run(ctx, append(args, "--")...)
	}
	rewinds := t.rewinds(ctx, t.commit(ctx, "HEAD"), commit)
	switch {
	case t.err != nil:
	case t.mayReset(d):
		t.run(ctx, "reset", "--quiet", "--hard", commit, "--")
		forced = t.err == nil && (rewinds || d.dirty)
	case rewinds:
		t.err = t.wouldLose("commits")
	default:
		t.run(ctx, "merge", "--quiet", "--ff-only", commit)
	}
	t.follow(ctx)
	t.updateSubmodules(ctx)
	return forced
}
