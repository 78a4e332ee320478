package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/wire"
)

const defaultRetryWait = 5 * time.Second

// tailoredJobSize keeps what all minions are sent of each other's arguments linear in their number.
const tailoredJobSize = 200

// A Rollout says how a Command spreads over its minions. The zero value sends it to all at once.
type Rollout struct {
	// Batch is how many minions may be at work at a time: a count ("5"), or a
	// share of those that answer a ping ("10%"). Each that ends makes room for another.
	Batch string
	// BatchWait is how long such a place stays empty.
	BatchWait time.Duration
	// FailHard sends no further batch once a job has failed. Jobs under way are still awaited.
	FailHard bool
	// Subset picks so many at random, of the minions that answer and have the function. The others get no outcome.
	Subset int
	// Retries is how many more times to try the minions that are NotConnected, RetryWait
	// apart (0 means 5 seconds). No other is tried again, as it may have run the job.
	Retries   int
	RetryWait time.Duration
	// OnJob, if set, is told of each job as it is published.
	OnJob func(Job)
	// OnPlan, if set, is told who is to get the command, before any of their outcomes.
	OnPlan func(minions []string)
	// CallsFor, if set, gives each job the calls for its own minions, in place of the command's, and no job
	// then has more than 200. A target of type IDs is taken as it is, in its order, without a ping.
	CallsFor func(minions []string) []Call
}

// Check reports what is wrong with r, if anything.
func (r Rollout) Check() error {
	if r.Subset < 0 || r.Retries < 0 || r.BatchWait < 0 || r.RetryWait < 0 {
		return errors.New("a subset, a number of retries or a wait cannot be negative")
	}
	_, err := r.places(1)
	return err
}

// places returns how many of so many minions may be at work at a time.
func (r Rollout) places(minions int) (int, error) {
	if r.Batch == "" {
		return minions, nil
	}
	if number := strings.Trim(r.Batch, "%"); number != r.Batch {
		if share, err := strconv.ParseFloat(number, 64); err == nil && share > 0 {
			return max(int(math.Min(share, 100)*float64(minions)/100), 1), nil
		}
	} else if n, err := strconv.Atoi(number); err == nil && n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("%.40q cannot be the size of a batch: give a count such as 3, or a share such as 10%%", r.Batch)
}

// Roll runs a command as rollout says, and yields one outcome for each minion as soon
// as it is known. An error, which may be ErrNoMatch, ends it. If the caller stops
// early, no further job is sent. The hooks are called on the caller's goroutine.
func (c *Client) Roll(ctx context.Context, command Command, rollout Rollout) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		r := &roller{Rollout: rollout, command: command, yield: yield}
		err := rollout.Check()
		if command.JID != "" {
			err = errors.New("a rollout may take several jobs, so its command cannot have a JID")
		}
		if err == nil {
			r.watch, err = c.newWatch()
		}
		if err == nil {
			defer r.watch.close()
			err = r.run(ctx)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Return{}, err)
		}
	}
}

var errStopped = errors.New("the caller wants no more")

// A roller carries out one Rollout.
type roller struct {
	Rollout
	command Command
	watch   *watch
	yield   func(Return, error) bool

	absent  []Return // to be tried again
	matched bool     // some minion has had an outcome other than DidNotMatch
	halted  bool     // by FailHard
}

func (r *roller) run(ctx context.Context) error {
	err := r.firstRound(ctx)
	for err == nil && len(r.absent) > 0 {
		r.Retries--
		err = r.retry(ctx)
	}
	if err == nil && !r.matched {
		return ErrNoMatch
	}
	return err
}

func (r *roller) firstRound(ctx context.Context) error {
	if r.CallsFor != nil && r.command.Target.Type == IDs && r.Subset == 0 {
		ids := strings.Split(r.command.Target.Expression, ",")
		r.plan(ids)
		return r.sendInBatches(ctx, ids, nil)
	}
	if r.Batch == "" && r.Subset == 0 && r.CallsFor == nil {
		return r.sendToAll(ctx)
	}
	ready, others, err := r.survey(ctx, r.command.Target, nil)
	if err != nil {
		return err
	}
	if r.Subset > 0 && len(ready) > 0 {
		rand.Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
		ready, others = slices.Sorted(slices.Values(ready[:min(r.Subset, len(ready))])), nil
	}
	r.plan(append(minionsOf(others), ready...))
	return r.sendInBatches(ctx, ready, others)
}

func (r *roller) plan(minions []string) {
	if r.OnPlan != nil {
		r.OnPlan(minions)
	}
}

func (r *roller) sendToAll(ctx context.Context) error {
	job, err := r.send(ctx, r.command, nil)
	if err != nil {
		return err
	}
	r.plan(slices.Concat(job.Minions, job.Missing))
	for ret, err := range r.watch.all(ctx) {
		if err != nil {
			return err
		}
		if err := r.report(ret); err != nil {
			return err
		}
	}
	return nil
}

func (r *roller) send(ctx context.Context, command Command, only []string) (Job, error) {
	job, err := r.watch.start(ctx, command, only)
	if err == nil && r.OnJob != nil {
		r.OnJob(job)
	}
	return job, err
}

// report yields outcomes, but holds back the minions that will be tried again.
func (r *roller) report(returns ...Return) error {
	for _, ret := range returns {
		r.matched = r.matched || ret.Outcome != DidNotMatch
		if ret.Outcome == NotConnected && r.Retries > 0 && !r.halted {
			r.absent = append(r.absent, ret)
		} else if !r.yield(ret, nil) {
			return errStopped
		}
	}
	return nil
}

func (r *roller) retry(ctx context.Context) error {
	absent := r.absent
	if r.absent = nil; r.halted {
		return r.report(absent...)
	}
	if _, _, err := r.watch.next(ctx, r.watch.clock+cmp.Or(r.RetryWait, defaultRetryWait)); err != nil {
		return err
	}
	ids, target := minionsOf(absent), r.command.Target // a minion that comes back must still match its grains and pillar
	if slices.Contains([]TargetType{"", Glob, IDs, Regex}, target.Type) {
		target = listOf(ids)
	}
	ready, others, err := r.survey(ctx, target, ids)
	if errors.Is(err, ErrNoMatch) { // their keys have gone meanwhile
		r.Retries = 0
		return r.report(absent...)
	} else if err != nil {
		return err
	}
	return r.sendInBatches(ctx, ready, others)
}

// survey asks who matches a target and is there to take the command. It also returns the outcomes of those who are not.
func (r *roller) survey(ctx context.Context, target Target, only []string) (ready []string, others []Return, err error) {
	question := Call{Function: "test.ping"}
	if r.Subset > 0 {
		question.Function = "sys.list_functions"
		for _, call := range r.command.Calls {
			question.Args = append(question.Args, call.Function)
		}
	}
	ask := Command{Target: target, Calls: []Call{question}, Timeout: r.command.Timeout, GatherTimeout: r.command.GatherTimeout}
	if _, err := r.watch.start(ctx, ask, only); err != nil {
		return nil, nil, err
	}
	lacking := 0
	for ret, err := range r.watch.all(ctx) {
		switch {
		case err != nil:
			return nil, nil, err
		case ret.Outcome != Returned:
			ret.JID = ""
			others = append(others, ret)
		case r.Subset > 0 && !r.canRun(wire.Texts(ret.Value)):
			lacking++
		default:
			ready = append(ready, ret.Minion)
		}
	}
	if len(ready) == 0 && lacking > 0 {
		return nil, nil, noMatch("none of those that answered has the function")
	}
	slices.Sort(ready)
	return ready, others, nil
}

func (r *roller) canRun(functions []string) bool {
	return !slices.ContainsFunc(r.command.Calls, func(call Call) bool { return !slices.Contains(functions, call.Function) })
}

// sendInBatches reports the outcomes that are known, and then works through a queue of minions.
func (r *roller) sendInBatches(ctx context.Context, queue []string, known []Return) error {
	places, _ := r.places(len(queue)) // Check has passed it
	window := window{free: places}
	err := r.report(known...)
	for err == nil && (len(queue) > 0 && !r.halted || !r.watch.idle()) {
		wake := never
		if len(queue) > 0 && !r.halted && r.watch.failure == nil {
			var n int
			if n, wake = window.take(len(queue), r.watch.clock, r.watch.idle()); n > 0 {
				err, queue = r.sendBatch(ctx, queue[:n]), queue[n:]
				continue
			}
		}
		ret, found, failure := r.watch.next(ctx, wake)
		if err = failure; found {
			window.release(r.watch.clock + r.BatchWait)
			r.halted = r.halted || r.FailHard && ret.Failed()
			err = r.report(ret)
		}
	}
	for _, id := range queue {
		if err == nil {
			err = r.report(Return{Minion: id, Outcome: Skipped, Retcode: 1})
		}
	}
	return err
}

func (r *roller) sendBatch(ctx context.Context, ids []string) error {
	command := r.command
	if r.CallsFor != nil {
		for ; len(ids) > tailoredJobSize; ids = ids[tailoredJobSize:] {
			if err := r.sendBatch(ctx, ids[:tailoredJobSize]); err != nil {
				return err
			}
		}
		command.Calls = r.CallsFor(ids)
	}
	command.Target = listOf(ids)
	_, err := r.send(ctx, command, ids)
	if !errors.Is(err, ErrNoMatch) {
		return err
	}
	for _, id := range ids { // their keys have gone since the survey
		r.watch.ready = append(r.watch.ready, Return{Minion: id, Outcome: NoResponse, Retcode: 1, keyless: true})
	}
	return nil
}

func listOf(ids []string) Target { return Target{Expression: strings.Join(ids, ","), Type: IDs} }

func minionsOf(returns []Return) []string {
	ids := make([]string, len(returns))
	for i, ret := range returns {
		ids[i] = ret.Minion
	}
	return ids
}
