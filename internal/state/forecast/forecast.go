// Package forecast makes a dry run into something that a later run can be held to.
//
// All its digests are keyed with a secret that never leaves the minion, so none
// of them lets a reader test a guess at a password in a file or a command.
package forecast

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// Options are what a forecast needs besides the runner.
type Options struct {
	Key   []byte
	Files fileserver.Client
	// NewFiles adds the text of each file that would be created, which a dry run does not show.
	NewFiles bool
	// LearnSecrets is called before the results are masked, as templates may have decrypted more.
	LearnSecrets func()
}

// Make runs chunks with r, whose job must be a dry run, and describes what a real run would do:
//
//	seal     a digest of all that follows, and of the order of the states
//	sls      by SLS name, a digest of its states' arguments
//	sources  a digest of the salt:// files of the states whose effects may not show what they take from them
//	pillar   a digest of the pillar if such a state may read it, and otherwise ""
//	states   the results of the states that would change something or fail, each with
//	         __plan__: {key, at, declared, effects, unpredicted}
//
// Only the seal binds. The other digests are there to say what differs.
func Make(ctx context.Context, r runner.Runner, chunks []*compile.Chunk, o Options) (*value.Dict, error) {
	pillar, err := r.Job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	f := &forecaster{Options: o, seal: newDigest(o.Key), sources: newDigest(o.Key), seen: map[string]int{}, bySLS: map[string]digest{}}
	pillarSum := newDigest(o.Key).add(value.Repr(pillar)).sum() // before a template can change it
	f.begin()
	r.Observer = runner.Observer{Assuming: f.assuming, Ended: func(e runner.Ending) {
		function, _ := r.States.Find(e.Chunk.Module + "." + e.Chunk.Function)
		f.ended(ctx, e.Result, function != nil && function.Foreign != nil)
	}}
	if _, err := r.Run(ctx, chunks); err != nil || ctx.Err() != nil || f.err != nil {
		return nil, errors.Join(err, ctx.Err(), f.err)
	}
	if !f.readsPillar {
		pillarSum = ""
	}
	o.LearnSecrets()
	states := f.unsettled.Value(r.Secrets)
	for i, key := range states.Names() {
		states.Dict(key).Set("__plan__", f.marks[i])
	}
	bySLS := value.NewDict(len(f.bySLS))
	for _, name := range f.slsNames {
		bySLS.Set(name, f.bySLS[name].short())
	}
	return value.DictOf(
		"seal", f.seal.add(pillarSum, f.sources.sum()).sum(), "sls", bySLS, "sources", f.sources.short(),
		"pillar", pillarSum[:min(len(pillarSum), shortLength)], "states", states), nil
}

// A forecaster follows one dry run, in which states run one at a time.
type forecaster struct {
	Options
	turn
	err error

	seal, sources digest
	readsPillar   bool
	seen          map[string]int // how many states have had each ID and function, as `names` gives several
	slsNames      []string
	bySLS         map[string]digest
	unsettled     runner.Results
	marks         []*value.Dict // one for each of unsettled
}

// turn is what is known of the state that is running.
type turn struct {
	effects digest
	steps   int
	opaque  bool
	created []files.Write
}

func (f *forecaster) begin() { f.turn = turn{effects: newDigest(f.Key)} }

func (f *forecaster) assuming(step state.Step) {
	f.steps++
	f.opaque = f.opaque || step.Effect == nil && step.Report != nil
	f.effects.add(step.Would)
	err := describe(f.effects, step, func(w files.Write) { f.created = append(f.created, w) })
	f.err = errors.Join(f.err, err)
}

func (f *forecaster) ended(ctx context.Context, result *runner.Result, foreign bool) {
	defer f.begin()
	chunk := result.Chunk
	unpredicted := f.opaque || result.Status == runner.Pending && (f.steps == 0 || foreign)
	// Only the effects of the module file are sure to hold all that they take from a source.
	if unpredicted || result.Skipped() || result.Status == runner.Failed || f.steps > 0 && chunk.Module != "file" {
		sources, err := sumSources(ctx, f.Options, chunk)
		f.err = errors.Join(f.err, err)
		f.sources.add(sources)
		f.effects.add(sources)
		f.readsPillar = f.readsPillar || foreign || mayReadPillar(chunk)
	}
	key, declared := f.keyOf(chunk), f.declare(chunk)
	shown := *result
	if shown.Changes = result.Changes.Clone(); chunk.Module == "cmd" {
		shown.Changes.Delete("pid") // of a stateful command's own dry run
	}
	f.effects.add(value.Repr(result.Status.Value()), value.Repr(shown.Changes))
	f.seal.add(key, declared.sum(), f.effects.sum())
	if result.Status == runner.Succeeded && result.Changes.Len() == 0 {
		return
	}
	if f.NewFiles {
		shown.Changes = withNewFiles(&shown, f.created)
	}
	f.unsettled = append(f.unsettled, &shown)
	f.marks = append(f.marks, value.DictOf(
		"key", key, "at", placeOf(chunk), "declared", declared.short(), "effects", f.effects.short(), "unpredicted", unpredicted))
}

// keyOf names a state in a way that survives a change to its arguments.
func (f *forecaster) keyOf(chunk *compile.Chunk) string {
	name := strings.Join([]string{chunk.SLS, chunk.ID, chunk.Module, chunk.Function}, "\x00")
	f.seen[name]++
	return newDigest(f.Key).add(name, strconv.Itoa(f.seen[name])).short()
}

// declare sums a state's arguments, and adds them to the digest of its SLS.
func (f *forecaster) declare(chunk *compile.Chunk) digest {
	args := chunk.Args.Clone()
	args.Delete("order") // a number that moves with every state added before it; the seal has the order itself
	declared := newDigest(f.Key).add(chunk.Saltenv, chunk.ID, chunk.Module, chunk.Function, value.Repr(args))
	if _, known := f.bySLS[chunk.SLS]; !known {
		f.slsNames, f.bySLS[chunk.SLS] = append(f.slsNames, chunk.SLS), newDigest(f.Key)
	}
	f.bySLS[chunk.SLS].add(declared.sum())
	return declared
}

func placeOf(chunk *compile.Chunk) string {
	if chunk.Pos.Source == nil {
		return chunk.SLS
	}
	return chunk.Pos.String()
}

// withNewFiles returns a result's changes, with a diff for each file that it would create.
func withNewFiles(result *runner.Result, created []files.Write) *value.Dict {
	args, diffs := result.Chunk.Args, value.NewDict(len(created))
	if len(created) == 0 || args.Get("show_changes") == false || args.Get("show_diff") == false {
		return result.Changes
	}
	for _, w := range created {
		if diff, err := files.Diff(files.Content{}, w.Content); err == nil && diff != "" { // it was read a moment ago, for its digest
			diffs.Set(w.Path, diff)
		}
	}
	changes := result.Changes.Clone()
	if diffs.Len() > 0 {
		changes.Set("contents", diffs)
	}
	return changes
}
